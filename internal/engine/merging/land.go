package merging

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/store"
)

// land moves the target to the run's tip.
func (m *merge) land(ctx context.Context, asked queue.Land) (queue.Event, error) {
	if asked.Shared {
		return m.landShared(ctx, asked)
	}
	if block, err := m.checkTipAgain(ctx); block.IsSet() || err != nil {
		return queue.Blocked{Block: block}, err
	}
	// The intent must outlast a power cut, or the steps could land twice.
	m.run.Landing = asked.To
	if err := m.DB.WriteDurably(func(tx *store.Tx) error { return tx.SaveRun(m.run) }); err != nil {
		return nil, err
	}
	err := m.TargetOf(m.run).Move(ctx, asked.From, asked.To)
	block, isBlocked := obstruction(err)
	switch {
	case err == nil:
		return queue.Landed{}, m.markLanded()
	case isBlocked && block.StopsMerging():
		// The tip must stay as it is until the target says whether it has arrived.
		return queue.Blocked{Block: block}, nil
	case isBlocked:
		m.run.Landing = ""
		return queue.Blocked{Block: block}, m.log(store.KindMerge, "not landed: %s", block.Reason)
	case errors.Is(err, target.ErrMoved):
		m.run.Landing = ""
		return queue.Moved{}, nil
	}
	return nil, err
}

// markLanded stores that the target holds the run's tip.
func (m *merge) markLanded() error {
	steps := m.unlanded()
	landed := m.run
	landed.Landed = m.run.Tip
	landed.Landing = ""
	news := fmt.Sprintf("landed %s on %s, now %s",
		text.Count(len(steps), "step"), landed.Target, text.ShortCommit(landed.Tip))
	err := m.DB.Write(func(tx *store.Tx) error {
		errs := []error{tx.SaveRun(landed), tx.MarkLanded(landed.ID)}
		if len(steps) > 0 {
			errs = append(errs, tx.AddMessage(store.Message{Run: landed.ID, Kind: store.KindLanded, Text: news}))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return err
	}
	for _, s := range steps {
		s.Stage = sched.Landed
	}
	m.run = landed
	m.emit(sched.TipLanded{Job: m.request.Job, Progress: stored.Progress(landed)})
	return nil
}

// hasArrived repairs a move of a run's that may have been cut short, and reports whether the target has its commit.
func (g *Merger) hasArrived(ctx context.Context, mover store.Run, from, to string) (bool, error) {
	branch := g.TargetOf(mover)
	if err := branch.Repair(ctx, from, to); err != nil {
		return false, err
	}
	head, err := branch.Head(ctx)
	if err != nil || head == "" {
		return false, err
	}
	return g.Repo.IsAncestor(to, head)
}

// settleOwnLanding finds out what became of a landing of the run's tip whose end is not known.
func (m *merge) settleOwnLanding(ctx context.Context) error {
	if m.run.Landing == "" {
		return nil
	}
	arrived, err := m.hasArrived(ctx, m.run, m.run.Landed, m.run.Landing)
	if err != nil {
		return err
	}
	m.run.Landing = ""
	if arrived {
		return m.markLanded()
	}
	return nil
}

// Recover settles what a driver that died has left in the queue: a landing that was cut
// short, and entries that another run has landed meanwhile. It returns the run.
func (g *Merger) Recover(ctx context.Context, run store.Run) (store.Run, error) {
	steps, err := stored.Steps(g.DB, run.ID)
	if err != nil {
		return run, err
	}
	request := sched.StartMerge{Progress: stored.Progress(run)}
	for _, s := range steps {
		if s.Stage.Complete() {
			request.Complete = append(request.Complete, s)
		} else if s.Stage == sched.Queued {
			request.Batch = append(request.Batch, s)
		}
	}
	m := g.newMerge(run, request, func(sched.Event) {})
	if err := m.settleOwnLanding(ctx); err != nil {
		return run, err
	}
	m.kept, err = g.Repo.Branch(m.checkingBranch())
	err = errors.Join(err, m.dropKept(), m.leaveQueue(ctx))
	return m.run, err
}
