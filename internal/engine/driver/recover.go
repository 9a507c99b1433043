package driver

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// This file brings git and the store together again after a driver that died.

// RecoverRun saves the worktrees that were in use, and settles a landing that
// was under way. It returns the run and its steps as they are after that.
func (e *Engine) RecoverRun(ctx context.Context, run store.Run) (store.Run, []sched.Step, error) {
	if e.fleet != nil {
		e.fleet.Resume(run.Base)
	}
	if run.State == store.RunRunning {
		e.Repo.AwaitOrphans(ctx, e.ID)
	}
	if err := e.Repo.UnlockBranches(stored.BranchPrefix(e.ID)); err != nil {
		return run, nil, err
	}
	if err := e.dropDamagedBranches(run); err != nil {
		return run, nil, err
	}
	if err := e.Machine.Workers().Rescue(ctx, e.ID); err != nil {
		return run, nil, err
	}
	run, err := e.merger.Recover(ctx, run)
	if err != nil {
		return run, nil, err
	}
	if len(e.Repo.Damaged(run.Base, []string{run.Tip})) > 0 {
		return run, nil, fmt.Errorf("the repository no longer has the commits of run %s: run the plan again", e.ID)
	}
	steps, err := stored.Steps(e.DB, e.ID)
	return run, steps, err
}

// dropDamagedBranches removes what `git gc --prune=now` has broken while it was being written.
func (e *Engine) dropDamagedBranches(run store.Run) error {
	if _, err := e.Repo.Tree(run.Base); err != nil {
		return nil // then nothing can be told of any branch
	}
	dropped, err := e.Repo.DropDamagedBranches(stored.BranchPrefix(e.ID), run.Base)
	if len(dropped) == 0 || err != nil {
		return err
	}
	// A worktree's HEAD or index may name the same objects.
	if _, err := e.Machine.Workers().Remove(); err != nil {
		return err
	}
	return stored.Log(e.DB, e.ID, store.KindWarning, "git has lost objects of "+text.List(dropped, 5)+
		", as `git gc --prune=now` does to work that is being saved: that work is done again")
}

// lostWork returns the steps whose saved work git no longer has whole.
func (d *Driver) lostWork() []string {
	steps := slices.DeleteFunc(d.state.Steps(), func(s sched.Step) bool { return s.IsSettled() })
	return sched.IDs(rerun.WithLostWork(d.Repo, d.row.Base, steps))
}

// RecoverAttempts tells the state machine what each unfinished attempt has left.
func (d *Driver) RecoverAttempts() error {
	recovered := sched.Recovered{Lost: d.lostWork()}
	for _, s := range d.state.Steps() {
		if s.Stage != sched.Working && s.Stage != sched.Saving {
			continue
		}
		if d.fleet != nil && s.Next.Existing == nil {
			recovered.StillRunning = append(recovered.StillRunning, s.ID)
			continue
		}
		result, err := d.recoverAttempt(s)
		if err != nil {
			return fmt.Errorf("step %s: %w", s.ID, err)
		}
		recovered.Results = append(recovered.Results, result)
	}
	return d.applyOne(recovered)
}

// recoverAttempt reads an attempt's branch. The work on it is whole only if the
// worker's exit was stored. Otherwise the attempt counts as interrupted.
func (d *Driver) recoverAttempt(s sched.Step) (result sched.AttemptResult, err error) {
	result.Step = s.ID
	result.Branch = stored.AttemptBranch(d.ID, s)
	result.Slot = s.Attempt.Slot
	result.Session = s.Attempt.Session
	result.Snapshot, err = d.Repo.Branch(result.Branch)
	if err != nil {
		return result, err
	}
	if s.Stage != sched.Saving || result.Snapshot == "" {
		result.Interrupted = true
		err = d.inspectResult(s, &result)
		return result, err
	}
	fault, err := d.Repo.FaultOf(result.Snapshot)
	if err != nil {
		return result, err
	}
	result.Exit = new(*s.Attempt.Exit)
	if fault != "" {
		result.Exit.Error = fault
		result.Exit.Spoilt = true
	}
	err = d.inspectResult(s, &result)
	return result, err
}
