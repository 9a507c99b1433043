package squad

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// candidate is a merge's copy of a step.
type candidate struct {
	step plan.Step
	task store.Task
	// source is the commit of a branch that is merged with its history.
	source string
	// fixed is set if an agent has worked on that branch.
	fixed bool
	// given is set for a step that was done before the run: ticked, or carried.
	given   bool
	carried carried
}

func candidates(steps []*step) []*candidate {
	all := make([]*candidate, len(steps))
	for i, s := range steps {
		all[i] = &candidate{step: s.Step, task: s.task, source: s.notes.Source, given: s.given()}
		all[i].fixed = s.notes.Source != "" && s.notes.Ready == nil
		if s.notes.Carried != nil {
			all[i].carried = *s.notes.Carried
			all[i].task.Commit = s.notes.Carried.Commit
		}
	}
	return all
}

func (c *candidate) completed() bool { return c.task.State == store.Completed }

// binding returns the steps whose checks a tree that holds all of them must
// pass. Those of a step stop binding once one that depends on it has changed
// the tree, since later work may rightly undo them.
func binding(all []*candidate) []*candidate {
	byID := make(map[string]*candidate, len(all))
	for _, c := range all {
		byID[c.step.ID] = c
	}
	released := map[*candidate]bool{}
	var release func(c *candidate, onlyGiven bool)
	release = func(c *candidate, onlyGiven bool) {
		for _, id := range c.step.After {
			if below := byID[id]; below != nil && !released[below] && (below.given || !onlyGiven) {
				released[below] = true
				release(below, onlyGiven)
			}
		}
	}
	// What an earlier run landed is older than this run's work, whatever the plan says.
	for _, given := range []bool{false, true} {
		for _, c := range all {
			if c.given == given && c.task.Commit != "" {
				release(c, given)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return released[c] || c.step.Done || c.carried.Waived })
}

// layer is a candidate on top of others.
type layer struct {
	*candidate
	// commit holds the layer and all below it. It is that of the layer below
	// unless changed is set.
	commit  string
	changed bool
	refusal *refusal
}

func top(base string, stack []layer) string {
	if len(stack) == 0 {
		return base
	}
	return stack[len(stack)-1].commit
}

func countGiven(stack []layer) (n int) {
	for _, l := range stack {
		if l.given {
			n++
		}
	}
	return n
}

// stack puts the batch on base, one commit a step, without a checkout. It skips
// the steps in refused, and adds those that do not merge.
func (m *merge) stack(ctx context.Context, base string, batch []*candidate, refused map[string]refusal) (stack []layer, err error) {
	for _, c := range batch {
		if _, out := refused[c.step.ID]; out {
			continue
		}
		key := [2]string{top(base, stack), c.step.ID}
		l, known := m.layers[key]
		if !known {
			if l, err = m.layer(ctx, key[0], c); err != nil {
				return nil, err
			}
			m.layers[key] = l
		}
		if l.candidate = c; l.refusal != nil {
			refused[c.step.ID] = *l.refusal
		} else {
			stack = append(stack, l)
		}
	}
	return stack, nil
}

// layer puts one step on a commit.
func (m *merge) layer(ctx context.Context, below string, c *candidate) (layer, error) {
	w := m.driver.workshop
	l := layer{candidate: c, commit: below}
	if c.given || len(c.task.Files) == 0 && c.source == "" {
		return l, nil
	}
	merged, err := m.mergeWork(ctx, below, c)
	switch {
	case errors.Is(err, worktree.ErrUnmergeable):
		l.refusal = &refusal{failure: &check.Failure{Summary: err.Error()}}
		return l, nil
	case err != nil:
		return l, err
	case len(merged.Conflicts) > 0:
		l.refusal = &refusal{conflicts: merged.Conflicts}
		return l, nil
	}
	parents := []string{below}
	if c.source != "" {
		included, err := w.repo.IsAncestor(c.source, below)
		if err != nil {
			return l, err
		}
		if !included {
			parents = append(parents, c.source)
		}
	}
	if tree, err := w.repo.Tree(below); err != nil || tree == merged.Tree && len(parents) == 1 {
		return l, err
	}
	l.changed = true
	if c.fixed && len(parents) > 1 {
		l.commit, err = m.commitFixed(ctx, c, below, merged.Tree)
	} else {
		l.commit, err = w.repo.Commit(merged.Tree, m.commitMessage(c, c.step.Title, c.task.Files), parents...)
	}
	return l, err
}

// mergeWork returns the tree of a commit with a step's work on top.
func (m *merge) mergeWork(ctx context.Context, below string, c *candidate) (worktree.Merged, error) {
	repo := m.driver.repo
	if below == c.task.Base {
		tree, err := repo.Tree(c.task.Snapshot)
		return worktree.Merged{Tree: tree}, err
	}
	withHistory := false
	if c.source != "" {
		// If the target was rewritten, merging the old base would bring back what the user took out.
		var err error
		withHistory, err = repo.IsAncestor(c.task.Base, below)
		if err != nil {
			return worktree.Merged{}, err
		}
	}
	return apply(ctx, m.session.Slot, below, work{c.task.Base, c.task.Snapshot}, withHistory)
}

func (m *merge) commitMessage(c *candidate, title string, files []string) string {
	w := m.driver.workshop
	return w.runner.Mask(commitmsg.New(w.cfg.CommitTemplate, commitmsg.Fields{
		ID: c.step.ID, Title: title, Body: c.step.Body, Group: c.step.Group, Plan: m.run.Title, Run: w.id,
		Checks: slices.Concat(c.step.Accept, w.cfg.Gate), Files: files,
	}))
}

// finished returns the candidate as it is to be stored if its stack passes.
func (l layer) finished(gate []string, now time.Time) *candidate {
	c := *l.candidate
	task := &c.task
	if !c.completed() {
		task.Ended = now
	}
	task.Commit, task.Outcome, task.Reason, task.Verified = "", store.OutcomeUnchanged, "", !check.Judged(c.step, gate)
	switch {
	case c.step.Done:
		task.Verified, task.Reason = false, "it is ticked in the plan"
	case c.given:
		task.Commit = cmp.Or(c.carried.Copy, c.carried.Commit)
		task.Verified = c.carried.Verified
		task.Reason = "it was done in run " + c.carried.Run
		switch {
		case c.carried.RevertedBy != "":
			task.Reason += ", and reverted by " + worktree.Short(c.carried.RevertedBy)
		case c.carried.Copy != "":
			task.Reason += ", and is now in " + worktree.Short(c.carried.Copy)
		}
		if task.Commit != "" && c.carried.Copy == "" {
			task.Outcome = store.OutcomeLanded
		}
	case l.changed:
		task.Commit, task.Outcome = l.commit, store.OutcomeReady
	}
	return &c
}

// note is the event that tells of a layer's completion.
func (l layer) note(task store.Task) string {
	how := "verified"
	if !task.Verified {
		how = "judged, not verified"
	}
	switch {
	case l.given || l.completed():
		return ""
	case !l.changed:
		return "complete (" + how + "), with no change"
	}
	return "complete (" + how + ") as " + worktree.Short(task.Commit) + ", " + text.Count(len(task.Files), "file")
}
