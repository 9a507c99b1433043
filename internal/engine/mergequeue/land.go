package mergequeue

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// land moves the target to the run's tip, or notes in the run's row why not.
func (m *merge) land() error {
	if m.run.WhyNotLanded == "" && len(m.run.Red) > 0 {
		m.run.WhyNotLanded = "the gate is still red: " + text.List(m.run.Red, 3)
	}
	if m.request.NoLand || m.run.WhyNotLanded != "" || m.run.Tip == m.run.Landed {
		return nil
	}
	// The intent must outlast a power cut, or the steps could land twice.
	m.run.Landing = m.run.Tip
	if err := m.DB.WriteDurably(func(tx *store.Tx) error { return tx.SaveRun(m.run) }); err != nil {
		return err
	}
	err := m.TargetOf(m.run).Move(context.TODO(), m.run.Landed, m.run.Landing)
	blocked, isBlocked := errors.AsType[*worktree.BlockedError](err)
	switch {
	case err == nil:
		return m.markLanded()
	case isBlocked:
		m.run.Landing = ""
		m.run.WhyNotLanded = blocked.Reason
		return m.log(store.KindMerge, "not landed: %s", blocked.Reason)
	case errors.Is(err, worktree.ErrMoved):
		m.run.Landing = ""
	}
	return err
}

func (m *merge) markLanded() error {
	landed := m.unlanded()
	for _, s := range landed {
		s.Stage = sched.Landed
	}
	var err error
	m.run, err = m.storeLanding(m.run, len(landed))
	if err == nil {
		m.emit(sched.TipLanded{Job: m.request.Job, Progress: stored.Progress(m.run)})
	}
	return err
}

// storeLanding stores that the target holds the run's tip, and returns the run.
func (q *Queue) storeLanding(run store.Run, steps int) (store.Run, error) {
	landed := run
	landed.Landed = run.Tip
	landed.Landing = ""
	news := fmt.Sprintf("landed %s on %s, now %s", text.Count(steps, "step"), run.Target, text.ShortCommit(run.Tip))
	err := q.DB.Write(func(tx *store.Tx) error {
		return errors.Join(
			tx.SaveRun(landed),
			tx.MarkLanded(run.ID),
			tx.AddMessage(store.Message{Run: run.ID, Kind: store.KindLanded, Text: news}),
		)
	})
	if err != nil {
		return run, err
	}
	return landed, nil
}

// RecoverLanding settles a landing that a crash cut short: it is stored as done
// if the target has the run's tip, and is undone otherwise. It returns the run.
func (q *Queue) RecoverLanding(run store.Run) (store.Run, error) {
	if run.Landing == "" {
		return run, nil
	}
	if err := q.TargetOf(run).Repair(context.TODO(), run.Landed, run.Landing); err != nil {
		return run, err
	}
	run.Landing = ""
	target, err := q.TargetOf(run).Head(context.TODO())
	if err != nil || target == "" {
		return run, err
	}
	arrived, err := q.Repo.IsAncestor(run.Tip, target)
	if err != nil || !arrived {
		return run, err
	}
	tasks, err := q.DB.Tasks(run.ID)
	if err != nil {
		return run, err
	}
	steps := 0
	for _, task := range tasks {
		if task.Outcome == store.OutcomeReady {
			steps++
		}
	}
	return q.storeLanding(run, steps)
}
