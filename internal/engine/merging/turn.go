package merging

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// This file has runs take turns at a target. Without turns, a run with quick checks would
// move the target under every check of a slow one.

// entryPoll is how often a run that waits looks whether another has decided its entries.
const entryPoll = 25 * time.Millisecond

// startUp is how long a call may take to reach the queue, and still be waited for.
const startUp = 5 * time.Second

var errDecided = errors.New("another run has decided the entries")

// takeTurn enters the batch in the target's queue, and merges it unless another run does.
// A run that lands nothing needs no turn.
func (m *merge) takeTurn(ctx context.Context) error {
	if m.request.NoLand {
		var waiting []queue.Entry
		for _, s := range m.request.Batch {
			waiting = append(waiting, m.own(s.ID).Entry)
		}
		return m.runQueue(ctx, waiting)
	}
	if err := m.enterQueue(); err != nil {
		return err
	}
	turn, err := m.awaitTurn(ctx)
	if errors.Is(err, errDecided) {
		return nil
	}
	if err != nil {
		return err
	}
	defer turn.Release()

	if err := m.settleOwnLanding(ctx); err != nil {
		return m.blockOn(err)
	}
	if err := m.settleLandings(ctx); err != nil {
		return m.blockOn(err)
	}
	if err := m.takeVerdicts(ctx); err != nil {
		return err
	}
	if err := m.awaitCallers(ctx); err != nil {
		return err
	}
	waiting, err := m.gather()
	if err != nil || len(waiting) == 0 && len(m.request.Batch) > 0 {
		return err
	}
	return m.runQueue(ctx, waiting)
}

// awaitCallers gives the calls that have just been made a moment to join the batch.
func (m *merge) awaitCallers(ctx context.Context) error {
	if rows, err := m.ownRows(); len(rows) == 0 || !m.sharesBatches() || err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < startUp; {
		coming, err := m.DB.IsCallComing(m.run.Repo, m.run.Target, time.Now().Add(-startUp))
		if !coming || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(entryPoll):
		}
	}
	return nil
}

func (m *merge) turnLock() string { return m.DB.NamedLock("merge", m.run.Repo, m.run.Target) }

// awaitTurn waits until no other run is merging for the target, or until one has decided the whole batch.
func (m *merge) awaitTurn(ctx context.Context) (*lock.Lock, error) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if m.sharesBatches() {
		watcher.Go(func() { stop(m.awaitVerdicts(ctx)) })
	}

	if lock.Held(m.turnLock()) {
		err := m.log(store.KindMerge, "waiting for its turn: another run is merging for %s", m.run.Target)
		if err != nil {
			return nil, err
		}
	}
	// A run holds this lock while it waits, so that the one whose turn it is cannot go twice in a row.
	next, err := lock.Wait(ctx, m.DB.NamedLock("next-merge", m.run.Repo, m.run.Target))
	if err != nil {
		return nil, err
	}
	defer next.Release()
	return lock.Wait(ctx, m.turnLock())
}

// awaitVerdicts returns errDecided once each of the run's entries has a verdict.
func (m *merge) awaitVerdicts(ctx context.Context) error {
	isOpen := func(row store.Entry) bool { return row.State != store.EntryLanded && row.State != store.EntryRefused }
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(entryPoll):
		}
		rows, err := m.ownRows()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(rows, isOpen) {
			return errDecided
		}
	}
}

// leaveQueue takes in the verdicts of the run's entries, and withdraws the rest. It waits for one that is landing.
func (m *merge) leaveQueue(ctx context.Context) error {
	isLanding := func(row store.Entry) bool { return row.State == store.EntryPassed }
	for {
		if err := m.DB.Write(func(tx *store.Tx) error { return tx.WithdrawEntries(m.run.ID) }); err != nil {
			return err
		}
		rows, err := m.ownRows()
		if err != nil || len(rows) == 0 {
			return err
		}
		if !slices.ContainsFunc(rows, isLanding) {
			return m.takeVerdicts(ctx)
		}
		turn, err := lock.Try(m.turnLock())
		if errors.Is(err, lock.ErrHeld) {
			time.Sleep(entryPoll)
			continue
		}
		if err == nil {
			err = m.settleLandings(ctx)
			turn.Release()
		}
		if err != nil {
			return m.blockOn(err)
		}
		if stored.Progress(m.run).Block.Kind == queue.Outage {
			m.run = stored.WithBlock(m.run, queue.Block{}) // the target has answered after all
		}
	}
}

// blockOn stops the run from merging if the target cannot say what has arrived. Any other error is returned.
func (m *merge) blockOn(err error) error {
	block, isBlocked := obstruction(err)
	if !isBlocked || m.request.Job == "" {
		return err
	}
	block.Kind = queue.Outage
	m.run = stored.WithBlock(m.run, block)
	return nil
}
