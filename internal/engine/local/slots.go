package local

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/worktree"
)

// keptSlots holds worktrees between a worker's snapshot and its checks, so that
// the next worker does not take them first. Past the limit, the oldest goes back
// to the pool.
type keptSlots struct {
	limit int
	mu    sync.Mutex
	kept  []keptSlot
}

type keptSlot struct {
	snapshot string
	slot     *worktree.Slot
}

func (k *keptSlots) keep(snapshot string, slot *worktree.Slot) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept = append(k.kept, keptSlot{snapshot: snapshot, slot: slot})
	if len(k.kept) > k.limit {
		k.kept[0].slot.Release()
		k.kept = k.kept[1:]
	}
}

// take returns the worktree that is kept for a snapshot, or nil.
func (k *keptSlots) take(snapshot string) *worktree.Slot {
	k.mu.Lock()
	defer k.mu.Unlock()
	at := slices.IndexFunc(k.kept, func(kept keptSlot) bool { return kept.snapshot == snapshot })
	if at < 0 {
		return nil
	}
	slot := k.kept[at].slot
	k.kept = slices.Delete(k.kept, at, at+1)
	return slot
}

// ReleaseKept says that no check of a snapshot is to come, so that the worktree
// which was kept for it may go to another step.
func (e *Executor) ReleaseKept(snapshot string) {
	if slot := e.kept.take(snapshot); slot != nil {
		slot.Release()
	}
}

// acquire leases one of the workers' worktrees for a commit: the one that is kept
// for it, or else the preferred one if that is free.
func (e *Executor) acquire(ctx context.Context, commit string, prefer int) (*worktree.Slot, error) {
	if slot := e.kept.take(commit); slot != nil {
		return slot, nil
	}
	return e.workers.Acquire(ctx, commit, prefer)
}

// unprepared tells the commit's own failures from the machine's errors, among those of
// getting a worktree or a clone ready: set-up has failed, or git cannot check the commit out.
func (e *Executor) unprepared(err error) (*work.Failure, error) {
	if failure, ok := errors.AsType[*work.Failure](err); ok {
		return failure, nil
	}
	if refused, ok := errors.AsType[worktree.RefusedError](err); ok {
		return &work.Failure{Summary: "git cannot check it out", Output: e.Mask(refused.Error())}, nil
	}
	return nil, err
}

// runSetup runs the set-up commands. One that fails is returned as a *work.Failure.
func (e *Executor) runSetup(ctx context.Context, in worktree.Workplace, commit string) (err error) {
	log, err := e.openLog(e.opts.SetupLog)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := log.Close(); err == nil {
			err = closeErr
		}
	}()
	for _, command := range e.opts.Setup {
		result, err := e.runner.Site(runner.Purpose{Base: commit}, in).Shell(ctx, command, e.opts.CheckTimeout, log)
		if err != nil {
			return err
		}
		if !result.Passed() {
			return e.commandFailure("set-up command", command, result)
		}
	}
	return nil
}
