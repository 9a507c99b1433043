package local

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/worktree"
)

// maxLeftOut is how many ignored files are named in a worker's exit.
const maxLeftOut = 100

// editing is a work.Task that is under way.
type editing struct {
	work.Task
	slot   *worktree.Slot
	log    *joblog.Log
	result work.Edited

	services *services
}

// edit prepares a worktree for each task, runs their one worker, and commits what
// it leaves. The worktrees are saved whatever goes wrong in between.
func (e *Executor) edit(ctx context.Context, job work.Edit, emit func(work.Event) error) ([]work.Edited, error) {
	tasks := make([]*editing, len(job.Tasks))
	for i, task := range job.Tasks {
		tasks[i] = &editing{Task: task, result: work.Edited{Session: job.Agent.Resume}}
	}
	err := inParallel(tasks, func(t *editing) error { return e.prepare(ctx, t) })
	if err == nil {
		err = e.runWorker(ctx, job, tasks, emit)
	}
	err = errors.Join(err, inParallel(tasks, e.save))
	results := make([]work.Edited, len(tasks))
	for i, t := range tasks {
		results[i] = t.result
	}
	return results, err
}

func inParallel(tasks []*editing, do func(*editing) error) error {
	var group errgroup.Group
	for _, t := range tasks {
		group.Go(func() error {
			if err := do(t); err != nil {
				return fmt.Errorf("step %s: %w", t.Step, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// prepare gives a task its log, and a worktree that is assigned to it.
func (e *Executor) prepare(ctx context.Context, t *editing) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			t.result.Interrupted = true
			err = nil
		}
		t.result.Failure, err = e.unprepared(err)
	}()
	t.log, err = e.openLog(t.Log)
	if err != nil {
		return err
	}
	t.slot, err = e.acquire(ctx, t.Base, t.PreferSlot)
	if err != nil {
		return err
	}
	t.result.Slot = t.slot.Number()
	err = t.slot.Reset(ctx, t.Start)
	if err != nil && !t.isToMend(err) {
		return err
	}
	if err := t.slot.SetHead(t.Base); err != nil {
		return err
	}
	t.services, err = e.startServices(ctx, t.Purpose, t.slot, t.log)
	if err != nil && !t.isToMend(err) {
		return err
	}
	return t.slot.Assign(worktree.Assignment{Run: e.opts.Run, Branch: t.Branch, Message: t.Message, Parents: t.Parents})
}

// isToMend reports whether it may be the step's earlier work that breaks set-up or a
// service. Then the worker is to mend that.
func (t *editing) isToMend(err error) bool {
	_, isCommands := errors.AsType[*work.Failure](err)
	return isCommands && t.Start != t.Base
}

// runWorker runs the worker on the tasks that have a worktree, and reports its exit.
func (e *Executor) runWorker(ctx context.Context, job work.Edit, all []*editing, emit func(work.Event) error) error {
	var tasks []*editing
	for _, t := range all {
		if t.result.Failure == nil && !t.result.Interrupted {
			tasks = append(tasks, t)
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	e.modes.begin()
	if job.Command != "" {
		e.runCommand(ctx, job.Command, tasks[0])
	} else if err := e.runAgent(ctx, job, tasks, emit); err != nil {
		return err
	}
	var exited []work.Exited
	for _, t := range tasks {
		if t.result.Exit != nil {
			t.result.Exit.Hint += t.services.hint()
			exited = append(exited, work.Exited{Step: t.Step, Exit: *t.result.Exit, Session: t.result.Session})
		}
	}
	if len(exited) > 0 {
		if err := emit(work.Event{Exited: exited}); err != nil {
			return err
		}
	}
	if warning := e.checkoutWarning(tasks[0].Step); warning != "" {
		return emit(work.Event{Warning: warning})
	}
	return nil
}

// save commits what the worker left, and gives up the task's worktree and log.
func (e *Executor) save(t *editing) error {
	var err error
	if t.slot != nil {
		t.services.stop()
		err = t.snapshot()
		exit := t.result.Exit
		if err == nil && t.WillBeChecked && exit != nil && exit.Error == "" && exit.Question == "" {
			e.kept.keep(t.result.Snapshot, t.slot)
		} else {
			t.slot.Release()
		}
	}
	if t.log != nil {
		err = errors.Join(err, t.log.Close())
	}
	return err
}

func (t *editing) snapshot() error {
	if !t.slot.Assigned() {
		return nil
	}
	snapshot, err := t.slot.Snapshot()
	if err != nil {
		return err
	}
	t.result.Snapshot = snapshot.Commit
	if !snapshot.FoundHead {
		t.result.Head = snapshot.Head
	}
	if snapshot.Saved != "" {
		t.log.Printf("ralph: %s", snapshot.Saved)
	}
	exit := t.result.Exit
	if exit == nil {
		return nil
	}
	exit.LeftOut = snapshot.LeftOut[:min(len(snapshot.LeftOut), maxLeftOut)]
	if snapshot.Fault != "" {
		exit.Error = snapshot.Fault
		exit.Spoilt = true
	}
	return nil
}
