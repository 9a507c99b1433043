package local

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = worktree.Environ()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

// newExecutor returns an executor for a new repository, whose set-up makes the cache m.
func newExecutor(t *testing.T) (e *Executor, head string) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	sh(t, dir, `git init -q -b main; git config user.name Test; git config user.email test@example.com
		echo m/ >.gitignore; git add -A; git commit -qm first`)
	repo, err := worktree.Open(dir)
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

// exitCodes runs a check, and returns the exit code of each suite's one command.
func exitCodes(t *testing.T, e *Executor, job work.Check) (codes []int) {
	t.Helper()
	job.Log = "check.log"
	checked, err := e.check(t.Context(), job)
	if err != nil || checked.Unprepared != nil {
		t.Fatal(err, checked.Unprepared)
	}
	for _, suite := range checked.Suites {
		codes = append(codes, suite.Commands[0].ExitCode)
	}
	return codes
}

func TestAnAcceptanceSeesWhatTheGateMadeAndNothingOfAnother(t *testing.T) {
	e, head := newExecutor(t)
	const places = `for f in made m/lib/made .git/made "$TMPDIR/made" "$XDG_CACHE_HOME/made"; do `
	acceptance := work.Suite{Commands: []string{places + `test -e "$f-by-gate" && test ! -e "$f" || exit 1; touch "$f"; done`}}
	gate := work.Suite{IsGate: true, Commands: []string{places + `test ! -e "$f-by-gate" || exit 1; touch "$f-by-gate"; done`}}
	for range 2 {
		job := work.Check{Commit: head, CleanRoom: true, Suites: []work.Suite{gate, acceptance, acceptance, acceptance}}
		if codes := exitCodes(t, e, job); !slices.Equal(codes, []int{0, 0, 0, 0}) {
			t.Errorf("the suites exited %v", codes)
		}
	}
}

func TestTwelveProofsShareOneSetup(t *testing.T) {
	e, head := newExecutor(t)
	proof := work.Suite{Commands: []string{"test ! -e m/lib/made && touch m/lib/made && exit 7"}}
	for range 12 {
		job := work.Check{Commit: head, CleanRoom: true, Reuse: true, Suites: []work.Suite{proof}}
		if codes := exitCodes(t, e, job); !slices.Equal(codes, []int{7}) {
			t.Errorf("the proof exited %v", codes)
		}
	}
	log, err := os.ReadFile(filepath.Join(e.opts.LogDir, "setup.log"))
	if setups := strings.Count(string(log), "$ mkdir"); err != nil || setups != 1 {
		t.Errorf("set-up ran %d times: %v", setups, err)
	}
}

func TestACommitThatCannotBeCheckedOutIsAFailure(t *testing.T) {
	for name, script := range map[string]string{
		"a long name": `add "$(printf %0300d 1)" x`,
		"a filter that fails": `git config filter.broken.smudge false; git config filter.broken.clean cat
			git config filter.broken.required true; add .gitattributes 'secret filter=broken'; add secret x`,
	} {
		t.Run(name, func(t *testing.T) {
			e, head := newExecutor(t)
			bad := sh(t, e.opts.Repo.Top, `export GIT_INDEX_FILE=.git/other; git read-tree main
				add() { git update-index --add --cacheinfo "100644,$(echo "$2" | git hash-object -w --stdin),$1"; }
				`+script+"\ngit commit-tree -p main -m bad $(git write-tree)")
			suites := []work.Suite{{Commands: []string{`test "$(ls)" = m`}}}
			// The first round meets new folders, and the second recycled ones.
			for range 2 {
				for _, cleanRoom := range []bool{true, false} {
					job := work.Check{Commit: bad, CleanRoom: cleanRoom, Suites: suites, Log: "check.log"}
					if checked, err := e.check(t.Context(), job); err != nil || checked.Unprepared == nil {
						t.Fatalf("in the clean room: %v; got %+v and the error %v", cleanRoom, checked, err)
					}
					job.Commit = head
					if codes := exitCodes(t, e, job); !slices.Equal(codes, []int{0}) {
						t.Errorf("the next check exited %v", codes)
					}
				}
			}
			for _, base := range []string{head, bad} {
				task := work.Task{Purpose: work.Purpose{Base: base}, Start: bad, Log: "step.log"}
				edited, err := e.edit(t.Context(), work.Edit{Command: "true", Tasks: []work.Task{task}}, nil)
				if err != nil || edited[0].Failure == nil {
					t.Errorf("a worker got %+v and the error %v", edited, err)
				}
			}
			if _, err := e.Workers().Merge(t.Context(), bad, head); err != nil {
				t.Errorf("a merge on top of it: %v", err)
			}
		})
	}
}
