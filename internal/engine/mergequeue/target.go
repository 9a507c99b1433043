package mergequeue

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// This file follows a target that others move during the run.

// targetToBuildOn returns the target's newest commit if the run can use it.
// Otherwise it returns the one that the run already has, and notes in the run's
// row why nothing can land.
func (m *merge) targetToBuildOn() (string, error) {
	m.run.WhyNotLanded = m.request.LandBlocked
	if m.request.NoLand || m.run.WhyNotLanded != "" {
		return m.run.Landed, nil
	}
	target, err := m.TargetOf(m.run).Head(context.TODO())
	switch {
	case err != nil || target == m.run.Landed:
		return target, err
	case target == "":
		m.run.WhyNotLanded = fmt.Sprintf("there is no local branch %s: make it with `git branch %s %s`",
			m.run.Target, text.Quote(m.run.Target), text.ShortCommit(m.run.Landed))
	case target == m.ended.RejectedTarget.Commit:
		m.run.WhyNotLanded = m.ended.RejectedTarget.Reason
	default:
		return m.followMovedTarget(target)
	}
	return m.run.Landed, nil
}

// followMovedTarget is targetToBuildOn for a target that someone has moved. The
// run goes on top of it if it still holds all that has landed, in whatever commits.
func (m *merge) followMovedTarget(target string) (string, error) {
	holdsLanded, holdsTip, err := m.inspectTarget(target)
	if err != nil {
		return "", err
	}
	movedBack, err := m.Repo.IsAncestor(target, m.run.Landed)
	if err != nil {
		return "", err
	}
	from := text.ShortCommit(m.run.Landed)
	to := text.ShortCommit(target)
	switch {
	case holdsTip && m.run.Tip != m.run.Landed:
		// We landed it just before a crash, or the user has merged it.
		if err := m.markLanded(); err != nil {
			return "", err
		}
		return m.targetToBuildOn()
	case !holdsLanded:
		m.run.WhyNotLanded = fmt.Sprintf("%s was rewritten from %s to %s during the run, "+
			"and steps that had landed are gone: put them back, or run the plan again",
			m.run.Target, from, to)
		return m.run.Landed, nil
	case movedBack && !m.request.CatchUp:
		// An uncontained worker may have done it, and a landing would hide the loss.
		m.run.WhyNotLanded = fmt.Sprintf("%s was rewritten from %s back to %s during the run: "+
			"look at the commits that it has lost, and then resume", m.run.Target, from, to)
		return m.run.Landed, nil
	case !m.hasWorkToCome():
		return target, nil
	}
	return target, m.log(store.KindWarning,
		"something else has moved %s from %s to %s: the run's work is checked again on top of that",
		m.run.Target, from, to)
}

// inspectTarget reports whether a commit of the target holds the work that has
// landed, and whether it holds all the work of the run's tip.
func (m *merge) inspectTarget(target string) (holdsLanded, holdsTip bool, err error) {
	holdsTip, err = m.Repo.IsAncestor(m.run.Tip, target)
	if err != nil || holdsTip {
		return holdsTip, holdsTip, err
	}
	var steps []sched.Step
	for _, s := range slices.Concat(m.complete, m.batch) {
		steps = append(steps, *s)
	}
	found, err := rerun.Trace(m.Repo, m.run, steps, target)
	if err != nil {
		return false, false, err
	}
	isGone := func(s sched.Step) bool { return s.FirstCommit() != "" && s.Stage != sched.Merged && !found.Holds(s.ID) }
	return !slices.ContainsFunc(steps, isGone), found.Whole && len(m.unlanded()) > 0, nil
}

// checkTargetIsAt returns ErrMoved if a stack that was built for this commit of
// the target could no longer land.
func (m *merge) checkTargetIsAt(commit string) error {
	if m.request.NoLand || m.run.WhyNotLanded != "" {
		return nil
	}
	now, err := m.TargetOf(m.run).Head(context.TODO())
	if err == nil && now != commit {
		return worktree.ErrMoved
	}
	return err
}
