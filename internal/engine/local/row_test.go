package local

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// newExecutor returns an executor for a new repository, whose set-up makes the cache m.
func newExecutor(t *testing.T) (e *Executor, head string) {
	t.Helper()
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
	e, _, err = New(Options{
		Settings: work.Settings{Run: "run", Cache: []string{"m"}, Setup: []string{"mkdir -p m/lib"}, CheckTimeout: time.Minute},
		Repo:     repo,
		StateDir: t.TempDir(),
		LogDir:   t.TempDir(),
		SetupLog: "setup.log",
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	head, err = repo.Branch("main")
	if err != nil {
		t.Fatal(err)
	}
	return e, head
}

func TestASuiteInARowDoesNotFindWhatAnotherAddedToACache(t *testing.T) {
	e, head := newExecutor(t)
	var suites []work.Suite
	for _, command := range []string{"true", "touch m/lib/x", "test -d m", "test -e m/lib/x"} {
		suite := work.Suite{Commands: []string{command}}
		e.light.learn(suite, 0, worktree.Leftovers{})
		suites = append(suites, suite)
	}
	if len(e.light.row(suites)) != len(suites) {
		t.Fatal("the suites make no row")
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

func TestAnIndependentJobKeepsOnlyResultsThatNoOtherSuiteBroughtAbout(t *testing.T) {
	e, head := newExecutor(t)
	for name, first := range map[string]string{
		"a file":                 "touch made",
		"an addition to a cache": "touch m/lib/made",
		"a temporary file":       `touch "$TMPDIR/made"`,
	} {
		suites := []work.Suite{
			{Commands: []string{first + "; false"}},
			{Commands: []string{`test -e made || test -e m/lib/made || test -e "$TMPDIR/made"`}},
		}
		job := work.Check{Commit: head, Suites: suites, CleanRoom: true, Independent: true, Log: "check.log"}
		checked, err := e.check(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		if checked.Failure != nil || checked.Suites[0].Failure == nil {
			t.Errorf("%s: the failure is not the first suite's own: %+v", name, checked)
		}
		if len(checked.Suites[1].Commands) > 0 || checked.Light {
			t.Errorf("%s: the second suite has a result: %+v", name, checked)
		}
	}
}
