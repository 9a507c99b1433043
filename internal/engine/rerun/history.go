// Package rerun works out what earlier runs of a plan have done, so that a new
// run does nothing twice. It also lets only one run of a plan go on at a time.
package rerun

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxHistory is how many earlier runs of a plan are searched for landed steps.
const maxHistory = 20

// ErrRunning is returned for a plan that another process is running.
var ErrRunning = errors.New("running already")

// History holds the earlier runs of a new run's plan, and the plan's lock.
type History struct {
	repo *worktree.Repo
	db   *store.Store
	// next is the run that is about to start.
	next store.Run
	// runs holds the earlier runs, newest first.
	runs []store.Run
	lock *lock.Lock
}

// Open returns the history of a run that is about to start. A run with no
// Source has an empty one.
func Open(repo *worktree.Repo, db *store.Store, next store.Run) (*History, error) {
	h := &History{repo: repo, db: db, next: next}
	if next.Source == "" {
		return h, nil
	}
	var err error
	h.lock, err = lock.Try(planLockPath(db, next))
	if errors.Is(err, lock.ErrHeld) {
		return nil, errPlanRunning
	}
	if err != nil {
		return nil, err
	}
	if err := h.load(); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *History) load() error {
	runs, err := h.db.RunsOfPlan(h.next)
	if err != nil || len(runs) == 0 {
		return err
	}
	h.runs = runs[:min(len(runs), maxHistory)]
	latest := runs[0]
	if h.db.Live(latest.ID) {
		return errPlanRunning
	}
	if latest.Landing != "" {
		return h.repo.RepairLanding(stored.Landing(h.db, latest))
	}
	return nil
}

// Close releases the plan's lock. Call it when the new run has stopped.
func (h *History) Close() { h.lock.Release() }

// Latest returns the newest of the earlier runs.
func (h *History) Latest() (run store.Run, found bool) {
	if len(h.runs) == 0 {
		return store.Run{}, false
	}
	return h.runs[0], true
}

// CanGoOn reports whether an earlier run is unfinished, and the target still
// holds of its work just what the run believes.
func (h *History) CanGoOn(run store.Run) (bool, error) {
	unfinished := []store.RunState{store.RunRunning, store.RunInterrupted, store.RunWaiting}
	// A complete step never goes back to its worker, so only a new run can mend it.
	unfit := []queue.BlockKind{queue.TipUnfit, queue.TargetUnfit}
	if !slices.Contains(unfinished, run.State) || slices.Contains(unfit, queue.BlockKind(run.Block)) {
		return false, nil
	}
	if len(h.repo.Damaged(h.next.Base, []string{run.Tip})) > 0 {
		return false, nil
	}
	steps, err := stored.Steps(h.db, run.ID)
	if err != nil {
		return false, err
	}
	found, err := Trace(h.repo, run, steps, h.next.Base)
	if err != nil {
		return false, err
	}
	undoneCommits, err := h.undoneInOlderRuns(run)
	if err != nil {
		return false, err
	}
	for _, s := range steps {
		fate, committed := found.fates[s.ID]
		copied := s.Stage == sched.Merged && fate.Holder != "" && fate.Holder != s.Commit
		lost := committed && s.Stage != sched.Merged && fate.Holder == ""
		newlyReverted := fate.RevertedBy != cmp.Or(s.Earlier, &sched.EarlierLanding{}).RevertedBy
		if copied || lost || newlyReverted || undoneCommits[s.FirstCommit()] {
			return false, nil
		}
	}
	landed, err := LandedElsewhere(h.repo, h.db, run, steps, h.next.Base)
	return landed == "", err
}
