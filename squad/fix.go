package squad

import (
	"context"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// commitFixed commits a branch that an agent has worked on, and returns the
// commit that has the fixed tree. The merge commit takes only the agent's
// resolution of conflicts. Its other edits follow as a commit of their own,
// since git's usual views hide what a merge commit changes.
func (m *merge) commitFixed(ctx context.Context, c *candidate, below, fixed string) (string, error) {
	w := m.driver.workshop
	merged, err := m.session.Slot.Merge(ctx, below, c.source)
	if err != nil {
		return "", err
	}
	resolved, err := w.repo.ResolveFrom(merged, fixed)
	if err != nil {
		return "", err
	}
	mergeCommit, err := w.repo.Commit(resolved, m.commitMessage(c, c.step.Title, c.task.Files), below, c.source)
	if err != nil || resolved == fixed {
		return mergeCommit, err
	}
	var fix store.Fix
	fix.Files, err = w.repo.ChangedPaths(mergeCommit, fixed)
	if err != nil {
		return "", err
	}
	fix.Commit, err = w.repo.Commit(fixed, m.commitMessage(c, "Fix "+c.step.Branch, fix.Files), mergeCommit)
	if err != nil {
		return "", err
	}
	patch, err := w.repo.Patch(mergeCommit, fix.Commit)
	if err != nil {
		return "", err
	}
	fix.Diff = w.runner.Mask(patch.Text)
	news := fmt.Sprintf("the agent's fix is commit %s, and changes %s",
		worktree.Short(fix.Commit), text.List(fix.Files, 5))
	return fix.Commit, w.db.Write(func(tx *store.Tx) error { return tx.LogFix(c.task, fix, news) })
}
