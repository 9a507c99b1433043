package merging

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/store"
)

// This file looks at a target that others move during the run.

func (m *merge) look(ctx context.Context) (queue.Event, error) {
	head, err := m.TargetOf(m.run).Head(ctx)
	if block, isBlocked := obstruction(err); isBlocked {
		return queue.Blocked{Block: block}, nil
	}
	looked := queue.Looked{Head: head}
	if err != nil || head == "" || head == m.run.Landed || head == m.ended.Standing.Commit {
		return looked, err
	}
	looked.HoldsLanded, looked.HoldsTip, err = m.inspectTarget(head)
	if err != nil {
		return nil, err
	}
	looked.MovedBack, err = m.Repo.IsAncestor(head, m.run.Landed)
	if err == nil && looked.HoldsLanded && !looked.MovedBack && m.ChecksHaveChanged(m.run.Base, head) {
		m.ended.NewChecksAt = head
		return nil, errNewChecks
	}
	return looked, err
}

// obstruction returns the block that an error of the target stands for, if any.
func obstruction(err error) (_ queue.Block, isBlocked bool) {
	blocked, isBlocked := errors.AsType[*target.BlockedError](err)
	if !isBlocked {
		return queue.Block{}, false
	}
	if blocked.Unsure {
		return queue.Block{Kind: queue.Outage, Reason: blocked.Reason}, true
	}
	return queue.Block{Kind: queue.Obstructed, Reason: blocked.Reason}, true
}

// inspectTarget reports whether a commit of the target holds the work that has
// landed, and whether it holds all the work of the run's tip.
func (m *merge) inspectTarget(head string) (holdsLanded, holdsTip bool, err error) {
	holdsTip, err = m.Repo.IsAncestor(m.run.Tip, head)
	if err != nil || holdsTip {
		return holdsTip, holdsTip, err
	}
	steps := m.completeSteps()
	for _, s := range m.request.Batch {
		if !s.Stage.Complete() {
			steps = append(steps, s)
		}
	}
	found, err := rerun.Trace(m.Repo, m.run, steps, head)
	if err != nil {
		return false, false, err
	}
	isGone := func(s sched.Step) bool { return s.FirstCommit() != "" && s.Stage != sched.Merged && !found.Holds(s.ID) }
	return !slices.ContainsFunc(steps, isGone), found.Whole && len(m.unlanded()) > 0, nil
}

// announceMove says that the work goes on top of others' commits. For branches that is the usual thing.
func (m *merge) announceMove(move queue.Follow) error {
	kind := store.KindWarning
	if m.sharesBatches() {
		kind = store.KindMerge
	}
	return m.log(kind, "something else has moved %s from %s to %s: the run's work is checked again on top of that",
		m.run.Target, text.ShortCommit(move.From), text.ShortCommit(move.To))
}

// hasMoved reports whether a stack that was built for a commit of the target could no longer land.
func (m *merge) hasMoved(ctx context.Context, from string) (bool, error) {
	head, err := m.TargetOf(m.run).Head(ctx)
	if _, isBlocked := obstruction(err); isBlocked {
		return false, nil // landing will say so
	}
	return err == nil && head != from, err
}
