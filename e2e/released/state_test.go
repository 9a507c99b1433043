package released

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// doneOnce checks that the worker of each name ran once, and that its work is on main once.
func doneOnce(r *testkit.Repo, names ...string) {
	r.T.Helper()
	for _, name := range names {
		testkit.Equal(r.T, "calls of the worker "+name, r.Count(name+".calls"), 1)
		testkit.Equal(r.T, "the file "+name+" on main", r.Git("show", "main:"+name), name)
	}
	testkit.Equal(r.T, "the checkout's changes", r.Git("status", "--porcelain"), "")
}

// leaves returns each value in a JSON document, as its path and the value.
func leaves(t *testing.T, document string) []string {
	t.Helper()
	var found []string
	walkJSON(t, document, func(path string, value any) {
		found = append(found, fmt.Sprintf("%s = %#v", path, value))
	})
	return found
}

// sameValues checks that today's JSON has each value that the release's had.
func sameValues(t *testing.T, what, released, today string) {
	t.Helper()
	have := leaves(t, today)
	for _, leaf := range leaves(t, released) {
		if !slices.Contains(have, leaf) {
			t.Errorf("%s no longer has %s", what, leaf)
		}
	}
}

// checkViews checks that today's program prints of the stored runs what the release did.
func (f *fixture) checkViews(r *testkit.Repo) {
	t := r.T
	for _, v := range f.Views {
		what := strings.Join(v.Args, " ")
		today := ralph(r, v.Args...).Want(0).Stdout
		if slices.Contains(v.Args, "--json") {
			sameValues(t, what, v.Stdout, today)
		} else {
			testkit.Equal(t, what, today, v.Stdout)
		}
	}
}

func TestStoredRunsReadAsTheyDid(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	f.checkViews(r)
	ralph(r, "status", f.IDs["waiting"]).Want(0, "Which colour?")
	ralph(r, "logs", "--run", f.IDs["finished"], "2.1").Want(0, "made notes")
	ralph(r, "logs", "--run", f.IDs["finished"], "--merge").Want(0, "cp deps.txt deps/lib")
	ralph(r, "report", f.IDs["failed"]).Want(0, "Good", "Bad", "Later")
	ralph(r, "watch", "--plain", f.IDs["failed"]).Want(1, "[1.2]")
}

func TestAFinishedPlanIsNotDoneAgain(t *testing.T) {
	t.Parallel()
	r, _ := restore(t)
	before := r.Git("rev-parse", "main")
	run := ralph(r, "run", "--json", planPath(r, "finished")).Want(0).JSON()
	testkit.Equal(t, "up to date", run.UpToDate, true)
	testkit.Equal(t, "main", r.Git("rev-parse", "main"), before)

	r.Write(planPath(r, "finished"), r.Read(planPath(r, "finished"))+"- Add more. `run: sh work.sh more`\n")
	ralph(r, "run", planPath(r, "finished")).Want(0)
	doneOnce(r, "left", "middle", "right", "notes", "more")
}

func TestAFailedRunIsRetried(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	r.Write(r.Note("mended"), "")
	ralph(r, "retry", "--json", "--run", f.IDs["failed"], "1.2").Want(0).JSON().Outcomes("landed landed landed")
	doneOnce(r, "good", "later")
}

func TestAFailedPlanIsRunAgain(t *testing.T) {
	t.Parallel()
	r, _ := restore(t)
	r.Write(r.Note("mended"), "")
	ralph(r, "run", planPath(r, "failed")).Want(0)
	doneOnce(r, "good", "later")
}

func TestAWaitingRunIsAnsweredAndApproved(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	id := f.IDs["waiting"]
	ralph(r, "answer", "--json", "--run", id, "1.1", "blue").Want(3).JSON().Outcomes("landed waiting")
	ralph(r, "approve", "--json", "--run", id, "1.2").Want(0).JSON().Outcomes("landed landed")
	testkit.Equal(t, "the door", r.Git("show", "main:door"), "blue")
	doneOnce(r, "signed")
}

func TestUnlandedWorkLands(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	ralph(r, "land", "--json", f.IDs["unlanded"]).Want(0).JSON().Outcomes("landed")
	doneOnce(r, "ready")
}

// halfIsSaved checks for the file that the killed worker had written, which was only in its worktree.
func halfIsSaved(r *testkit.Repo) {
	r.T.Helper()
	if r.Git("log", "--all", "--format=%H", "--", "half") == "" {
		r.T.Error("the killed worker's file is on no ref")
	}
}

func TestAKilledRunIsResumed(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	r.Write(r.Note("go"), "")
	ralph(r, "resume", "--json", f.IDs["killed"]).Want(0).JSON().Outcomes("landed landed")
	doneOnce(r, "first", "slow")
	halfIsSaved(r)
}

func TestAKilledPlanIsRunAgain(t *testing.T) {
	t.Parallel()
	r, _ := restore(t)
	r.Write(r.Note("go"), "")
	ralph(r, "run", planPath(r, "killed")).Want(0)
	doneOnce(r, "first", "slow")
	halfIsSaved(r)
}

func TestTheStoredPoolIsCleaned(t *testing.T) {
	t.Parallel()
	r, _ := restore(t)
	worktrees := func() int { return strings.Count(r.Git("worktree", "list", "--porcelain"), "worktree /") }
	if worktrees() < 3 {
		t.Fatal("the fixture lacks its pool")
	}
	ralph(r, "clean").Want(0)
	testkit.Equal(t, "the worktrees, with the checkout", worktrees(), 1)
	halfIsSaved(r)
}

func TestStoredTasksAreServed(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	s := serve(r, "--allow-commands")
	completed := s.request(http.MethodGet, "/tasks/"+f.IDs["task-completed"], "")
	sameValues(t, "the completed task", r.Read(r.Note("task-completed.json")), completed)

	var waiting task
	must(t, json.Unmarshal([]byte(s.request(http.MethodGet, "/tasks/"+f.IDs["task-waiting"], "")), &waiting))
	testkit.Equal(t, "the waiting task", waiting.Status.State, "TASK_STATE_INPUT_REQUIRED")

	repeated := s.send("second", "", "Paint the wall. `accept: grep green wall`")
	testkit.Equal(t, "the task of a repeated message", repeated.ID, waiting.ID)

	answered := s.send("third", waiting.ID, "green")
	testkit.Equal(t, "the answered task", answered.Status.State, "TASK_STATE_COMPLETED")
	s.stop()
	testkit.Equal(t, "the wall", r.Git("show", "main:wall"), "green")
	doneOnce(r, "served")
}
