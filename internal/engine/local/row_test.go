package local

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

func TestASuiteInARowDoesNotFindWhatAnotherAddedToACache(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	create := exec.Command("sh", "-ec", `git init -q -b main; echo m/ >.gitignore; git add -A
git -c user.name=Test -c user.email=test@example.com commit -qm first`)
	create.Dir = t.TempDir()
	create.Env = worktree.Environ()
	if output, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	repo, err := worktree.Open(create.Dir)
	if err != nil {
		t.Fatal(err)
	}
	e, _, err := New(Options{
		Settings: work.Settings{Run: "run", Cache: []string{"m"}, Setup: []string{"mkdir -p m/lib"}, CheckTimeout: time.Minute},
		Repo:     repo,
		StateDir: t.TempDir(),
		LogDir:   t.TempDir(),
		SetupLog: "setup.log",
	})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()

	var suites []work.Suite
	for _, command := range []string{"true", "touch m/lib/x", "test -d m", "test -e m/lib/x"} {
		suite := work.Suite{Commands: []string{command}}
		e.light.learn(suite, 0, worktree.Leftovers{})
		suites = append(suites, suite)
	}
	if len(e.light.row(suites)) != len(suites) {
		t.Fatal("the suites make no row")
	}

	head, err := repo.Branch("main")
	if err != nil {
		t.Fatal(err)
	}
	checked, err := e.check(t.Context(), work.Check{Commit: head, Suites: suites, CleanRoom: true, Log: "check.log"})
	if err != nil {
		t.Fatal(err)
	}
	if checked.Failure == nil {
		t.Fatal("the last suite passed on the second one's file")
	}
	if checked.Failure.Command != "test -e m/lib/x" {
		t.Errorf("the wrong command failed: %s", checked.Failure.Summary)
	}
}
