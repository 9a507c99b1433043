package merging

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// commitBranch merges or squashes the new commits of a step's Branch, and returns the
// commit that has the given tree. If somebody has mended the branch, the merge commit
// takes only their resolution of conflicts. Their other edits follow as a commit of
// their own, since git's usual views hide what a merge commit changes.
func (m *merge) commitBranch(
	ctx context.Context, key layerKey, e *entry, tree string, commits []worktree.Commit,
) (string, error) {
	s := e.step
	mergeTree := tree
	if !s.IsPlainBranch() {
		merged, err := m.Machine.Workers().Merge(ctx, key.below, s.Source)
		if err != nil {
			return "", err
		}
		mergeTree, err = m.Repo.ResolveFrom(merged, tree)
		if err != nil {
			return "", err
		}
	}
	mergeCommit, err := m.commitMerge(key, e, mergeTree, commits)
	if err != nil || mergeTree == tree {
		return mergeCommit, err
	}
	return m.commitFix(key, mergeCommit, s, tree)
}

func (m *merge) commitMerge(key layerKey, e *entry, tree string, commits []worktree.Commit) (string, error) {
	s := e.step
	if !m.Config.Squash {
		return m.Repo.Commit(tree, m.commitMessage(key, s.Title, s.Attempt.Files), key.below, s.Source)
	}
	treeBelow, err := m.Repo.Tree(key.below)
	if err != nil || tree == treeBelow {
		return key.below, err
	}
	return m.squash(key, e, tree, commits)
}

// RivalsOf names the other branches that a commit has merged, and that change the files in
// which a step's Branch conflicts with it.
func (g *Merger) RivalsOf(s sched.Step, commit string, conflicts []string) ([]string, error) {
	if s.Source == "" || len(conflicts) == 0 {
		return nil, nil
	}
	names, err := g.Repo.LandedBranches(commit, s.Source, conflicts)
	return slices.DeleteFunc(names, func(name string) bool { return name == s.ID }), err
}

// findMergedBranches finds the branches that have failed or been refused, and that
// this merge has brought in all the same, as the history of another branch.
func (m *merge) findMergedBranches() error {
	if m.run.Tip == m.request.Progress.Tip {
		return nil
	}
	for _, s := range slices.Concat(m.request.FailedBranches, m.request.Batch) {
		if s.Source == "" || s.Stage.Complete() {
			continue
		}
		lacking, err := m.Repo.NewCommits(m.run.Tip, s.Source)
		if err != nil {
			return err
		}
		lackedBefore, err := m.Repo.NewCommits(m.request.Progress.Tip, s.Source)
		if err != nil {
			return err
		}
		if len(lacking) == 0 && len(lackedBefore) > 0 {
			m.ended.MergedBranches = append(m.ended.MergedBranches, s.ID)
		}
	}
	return nil
}

func (m *merge) commitFix(key layerKey, mergeCommit string, s *sched.Step, tree string) (string, error) {
	files, err := m.Repo.ChangedPaths(mergeCommit, tree)
	if err != nil {
		return "", err
	}
	commit, err := m.Repo.CommitBy(s.Author, tree, m.commitMessage(key, "Fix "+s.Branch, files), mergeCommit)
	if err != nil {
		return "", err
	}
	patch, err := m.Repo.Patch(mergeCommit, commit)
	if err != nil {
		return "", err
	}
	fix := store.Fix{Commit: commit, Files: files, Diff: m.Machine.Mask(patch.Text)}
	news := fmt.Sprintf("the fix is commit %s, and changes %s", text.ShortCommit(commit), text.List(files, 5))
	return commit, m.DB.Write(func(tx *store.Tx) error { return tx.AddFix(stored.Task(m.run.ID, *s), fix, news) })
}
