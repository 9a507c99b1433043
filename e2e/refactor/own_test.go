package refactor

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// suite counts its runs. It stands still while there is a note "stop".
const suite = `echo >>"$SCRATCH/suites"
while [ -e "$SCRATCH/stop" ]; do touch "$SCRATCH/stopped"; sleep 0.02; done
if [ -e broken ]; then echo 'app.c:3:1: error: it is broken'; exit 1; fi
! { test -e left && test -e right; }
`

// team returns a repository whose committed gate is suite.
func team(t *testing.T, keys ...string) *testkit.Repo {
	t.Parallel()
	config := strings.Join(append(keys, `gate = "sh suite"`, "check_retries = 0\n"), "\n")
	return testkit.New(t, "shared", "0\n", "suite", suite, ".ralph/squad.toml", config)
}

// agent returns a new worktree on a branch of its own, in which the script's work is committed.
func agent(r *testkit.Repo, name, script string) *testkit.Repo {
	w := *r
	w.Dir = filepath.Join(filepath.Dir(r.Dir), name)
	r.Git("worktree", "add", "--quiet", "-b", name, w.Dir, "main")
	commit(&w, name, script)
	return &w
}

func commit(w *testkit.Repo, message, script string) {
	w.Sh(fmt.Sprintf(`%s; git add -A; git commit -qm '%s' --author='Author <author@example.com>'`, script, message))
}

// stopChecks has the next suite stand still, and returns the function that lets it go on.
func stopChecks(r *testkit.Repo) (release func()) {
	r.Sh(`rm -f "$SCRATCH/stopped"; touch "$SCRATCH/stop"`)
	return func() { r.Sh(`rm "$SCRATCH/stop"`) }
}

func TestAWorktreeLandsItsOwnWork(t *testing.T) {
	r := team(t, `copy = "local.env"`, `setup = "grep -q main local.env"`)
	r.Write("local.env", "main")
	one, two, three := agent(r, "one", "echo 1 >shared"), agent(r, "two", "echo 2 >shared"), agent(r, "three", "touch broken")

	r.Ralph("gate").Want(2, "is on main")
	one.Ralph("gate", "HEAD").Want(2, "`ralph squad gate` with no branch")
	one.Write("shared", "edited")
	one.Ralph("gate").Want(2, "uncommitted edits to shared")
	one.Sh("git checkout -q shared; git switch -q --detach; echo mine >local.env")
	first := one.Ralph("gate", "--json").Want(0, "does not track local.env").JSON().Outcomes("landed")
	testkit.Equal(t, "the main checkout", r.Read("shared"), "1\n")
	testkit.Equal(t, "the run that a second call joins", one.Ralph("gate", "--json").Want(0).JSON().Run, first.Run)
	r.Ralph("gate", "one", "--json").Want(0).JSON().Outcomes("unchanged")
	testkit.Equal(t, "suite runs", r.Count("suites"), 1)

	two.Ralph("gate").Want(1, "conflicts with "+first.Steps[0].ID+" in shared", "`git merge main`")
	// The gate is the target's, whatever this worktree has in its place.
	three.Sh(`git update-index --skip-worktree .ralph/squad.toml; echo 'gate = "true"' >.ralph/squad.toml`)
	refused := three.Ralph("gate", "--json").Want(1).JSON()
	testkit.Contains(t, "the reason", refused.Steps[0].Reason, "sh suite", "app.c:3:1: error: it is broken")
	suites := r.Count("suites")
	three.Ralph("gate").Want(1, refused.Run, "it is broken")
	testkit.Equal(t, "suite runs after a second call", r.Count("suites"), suites)

	two.Sh("git merge -q main || echo 12 >shared; git commit -qam Merge")
	two.Ralph("gate").Want(0)
	testkit.Equal(t, "the latest run of a worktree", three.Ralph("status", "--json").JSON().Run, refused.Run)
	testkit.Equal(t, "our branches", r.Git("branch", "--list", "ralph/*"), "")
}

func TestEachWorktreeRetriesItsOwnRun(t *testing.T) {
	r := team(t)
	one, two := agent(r, "one", "touch one broken"), agent(r, "two", "touch two broken")
	one.Ralph("gate", "HEAD", "--into=main").Want(1)
	two.Ralph("status").Want(2, "this worktree has no run")
	second := two.Ralph("gate", "HEAD", "--into=main", "--json").Want(1).JSON()
	commit(one, "Mend", "rm broken")
	one.Ralph("retry", "HEAD", "--json").Want(0).JSON().Outcomes("landed")
	// HEAD stays that of the run's own worktree.
	one.Ralph("retry", "HEAD", "--run", second.Run, "--json").Want(1).JSON().Outcomes("failed")
	testkit.Equal(t, "the files", r.Sh("ls | xargs"), "README.md one shared suite")
}

func TestTheWorkOutlivesItsCaller(t *testing.T) {
	r := team(t)
	w := agent(r, "feat", "touch one")
	release := stopChecks(r)
	caller := w.Start("gate")
	r.AwaitNote("stopped")
	testkit.Equal(t, "the kill", caller.Cmd.Process.Kill(), nil)
	caller.Wait()
	queued := w.Ralph("gate", "--no-wait", "--json").Want(0, "joining run").JSON()
	testkit.Equal(t, "the state", queued.State, "running")

	commit(w, "Later", "touch later")
	r.Git("worktree", "remove", w.Dir)
	release()
	r.Ralph("watch", queued.Run).Want(0, "feat has moved", "landed")
	testkit.Equal(t, "the files", r.Sh("ls | xargs"), "README.md one shared suite")
	testkit.Equal(t, "suite runs", r.Count("suites"), 1)
}

func TestCallersShareABatchAndGetTheirOwnVerdicts(t *testing.T) {
	r := team(t)
	var agents []*testkit.Repo
	for _, name := range []string{"first", "left", "broken", "right", "good"} {
		agents = append(agents, agent(r, name, "touch "+name))
	}
	release := stopChecks(r)
	var callers []*testkit.Process
	for i, w := range agents {
		caller := w.Start("gate")
		callers = append(callers, caller)
		r.AwaitNote("stopped")
		r.Await("its place in the queue", func() bool {
			return i == 0 || caller.Ended() || strings.Contains(caller.Output(), "waiting for its turn")
		})
	}
	release()
	callers[2].Wait().Want(1, "it is broken")
	callers[3].Wait().Want(1, "not merged with left", "`git merge main`")
	for _, i := range []int{0, 1, 4} {
		told := callers[i].Wait().Want(0)
		testkit.Equal(t, "told of a failure:\n"+told.Stdout, strings.Contains(told.Stdout, "it is broken"), false)
	}
	testkit.Equal(t, "the files", r.Sh("ls | xargs"), "README.md first good left shared suite")
}

func TestACallFollowsTheTargetsChecks(t *testing.T) {
	r := team(t)
	w := agent(r, "feat", "touch one")
	release := stopChecks(r)
	caller := w.Start("gate")
	r.AwaitNote("stopped")
	r.Commit("Tighten", ".ralph/squad.toml", "gate = 'test ! -e one'\n")
	release()
	caller.Wait().Want(1, "test ! -e one")

	r.Commit("Break", ".ralph/squad.toml", "gate = 'false'\n")
	w.Ralph("gate").Want(2, "already red on main")
}

func TestACallersOwnSecretIsHeld(t *testing.T) {
	r := team(t, `copy = ".env"`)
	r.Write(".git/info/exclude", ".env\n", ".env", "API_TOKEN=Zq81mainKd02hLx77vPa\n")
	w := agent(r, "feat", "echo API_TOKEN=Yb63mineRw95tJc40nEu >.env; cp .env settings")
	w.Ralph("gate").Want(3, "in doubt (secret)")
	testkit.Equal(t, "it has landed", r.Exists("settings"), false)
}

func TestSquash(t *testing.T) {
	r := team(t, "squash = true")
	w := agent(r, "feat", "echo 1 >shared")
	commit(w, "Second", "echo 2 >shared; touch gone")
	w.Sh("touch helped; git add .; git commit -qm Help -m 'Signed-off-by: Test <test@example.com>'")
	r.Commit("Meanwhile", "later", "")
	w.Ralph("gate").Want(0)
	testkit.Contains(t, "the message", r.Git("log", "-1", "--format=%B"), "feat\n", "Second")
	testkit.Contains(t, "the trailers", r.Git("log", "-1", "--format=%(trailers)"), "Co-authored-by: Test", "Signed-off-by: Test")

	commit(w, "Third", "echo 3 >shared; rm gone")
	w.Ralph("gate").Want(0)
	suites := r.Count("suites")
	r.Ralph("gate", "feat", "--json").Want(0).JSON().Outcomes("unchanged")
	testkit.Equal(t, "suite runs for what is squashed already", r.Count("suites"), suites)
	testkit.Equal(t, "the history", r.Git("log", "--format=%an %s"), "Author Third\nAuthor feat\nTest Meanwhile\nTest Start")
	testkit.Equal(t, "the files", r.Sh("ls | xargs; cat shared"), "README.md helped later shared suite\n3")
}

func TestABranchWhoseWorkWasRevertedIsHeld(t *testing.T) {
	r := team(t, `on_doubt = "warn"`)
	for name, landAndRevert := range map[string]string{
		"merged":    "git merge -q --no-ff --no-edit merged; git revert -m 1 --no-edit HEAD",
		"forwarded": "git merge -q --ff-only forwarded; git revert --no-edit HEAD",
		"by-hand":   "git merge -q --no-ff --no-edit by-hand; git rm -q by-hand; git commit -qm 'Take it out'",
	} {
		w := agent(r, name, "touch "+name)
		r.Sh(landAndRevert)
		commit(w, "Mend", "touch fix-of-"+name)
		revert := r.Git("rev-parse", "HEAD")
		held := w.Ralph("gate", "--json").Want(3).JSON().Steps[0]
		testkit.Equal(t, name+" is held", held.Held, true)
		testkit.Contains(t, "the doubt", held.Doubts[0].Text, revert[:7])
	}
	// A branch that only started from work that is reverted later has nothing to do with that.
	r.Commit("Another's", "other", "")
	w := agent(r, "bystander", "touch bystander")
	r.Git("revert", "--no-edit", "HEAD")
	w.Ralph("gate").Want(0)
}

func TestTheReportSaysWhatElseLands(t *testing.T) {
	r := team(t)
	w := agent(r, "below", "touch below")
	w.Git("switch", "--quiet", "--create", "above")
	commit(w, "Above", "touch above")
	w.Ralph("gate").Want(0, "above also holds unmerged commits of below")
}
