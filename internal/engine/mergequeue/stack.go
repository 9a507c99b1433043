package mergequeue

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// stack is steps on top of one another, one commit each.
type stack struct {
	base   string
	layers []layer
}

// layer is one step of a stack.
type layer struct {
	step *sched.Step
	// commit holds this layer and all below it.
	commit string
	// changed is set if commit is not just that of the layer below.
	changed bool
	// refusal is set if the step does not merge here.
	refusal *sched.MergeRefusal
}

type layerKey struct{ below, step string }

// top returns the commit that holds the whole stack.
func (s stack) top() string { return s.commitAt(len(s.layers) - 1) }

// commitAt returns the commit of a layer. The base is at -1.
func (s stack) commitAt(index int) string {
	if index < 0 {
		return s.base
	}
	return s.layers[index].commit
}

// indexOf returns the index of a step's layer, or -1.
func (s stack) indexOf(step string) int {
	return slices.IndexFunc(s.layers, func(l layer) bool { return l.step.ID == step })
}

// isNew reports whether the layer holds work that has yet to be judged.
func (l layer) isNew() bool { return !l.step.DoneBefore() && !l.step.Stage.Complete() }

func (l layer) isOld() bool { return !l.isNew() }

// buildStack puts steps on base, without a checkout. It skips those in refused,
// and adds to it those that do not merge.
func (m *merge) buildStack(
	ctx context.Context, base string, steps []*sched.Step, refused map[string]sched.MergeRefusal,
) (stack, error) {
	built := stack{base: base}
	for _, s := range steps {
		if _, out := refused[s.ID]; out {
			continue
		}
		key := layerKey{below: built.top(), step: s.ID}
		l, known := m.layers[key]
		if !known {
			var err error
			l, err = m.buildLayer(ctx, key.below, s)
			if err != nil {
				return stack{}, err
			}
			m.layers[key] = l
		}
		if l.refusal != nil {
			refused[s.ID] = *l.refusal
		} else {
			built.layers = append(built.layers, l)
		}
	}
	return built, nil
}

// buildLayer puts one step on a commit.
func (m *merge) buildLayer(ctx context.Context, below string, s *sched.Step) (layer, error) {
	l := layer{step: s, commit: below}
	if s.DoneBefore() || len(s.Attempt.Files) == 0 && s.Source == "" {
		return l, nil
	}
	merged, err := m.mergeWork(ctx, below, s)
	switch {
	case errors.Is(err, worktree.ErrUnmergeable):
		l.refusal = &sched.MergeRefusal{Failure: &work.Failure{Summary: err.Error()}}
		return l, nil
	case err != nil:
		return l, err
	case len(merged.Conflicts) > 0:
		l.refusal = &sched.MergeRefusal{Conflicts: merged.Conflicts}
		return l, nil
	}
	l.commit, err = m.commitWork(ctx, below, s, merged.Tree)
	l.changed = l.commit != below
	return l, err
}

// mergeWork returns the tree of a commit with a step's work on top.
func (m *merge) mergeWork(ctx context.Context, below string, s *sched.Step) (worktree.Merged, error) {
	attempt := s.Attempt
	if below == attempt.Base {
		tree, err := m.Repo.Tree(attempt.Snapshot)
		return worktree.Merged{Tree: tree}, err
	}
	change := worktree.Change{Base: attempt.Base, Commit: attempt.Snapshot, WithHistory: s.Source != ""}
	merged, err := m.Machine.Workers().Apply(ctx, below, change)
	if err != nil {
		return merged, err
	}
	return m.Settler.Settle(ctx, regenerate.Conflict{Step: *s, Work: change, Onto: below, Merged: merged})
}

// commitWork returns the commit that has a step's tree on top of below. That is
// below itself if the step adds nothing.
func (m *merge) commitWork(ctx context.Context, below string, s *sched.Step, tree string) (string, error) {
	if s.Source != "" {
		included, err := m.Repo.IsAncestor(s.Source, below)
		if err != nil {
			return "", err
		}
		if !included {
			return m.commitBranch(ctx, below, s, tree)
		}
	}
	treeBelow, err := m.Repo.Tree(below)
	if err != nil || tree == treeBelow {
		return below, err
	}
	return m.Repo.CommitBy(s.Author, tree, m.commitMessage(s, s.Title, s.Attempt.Files), below)
}

func (m *merge) commitMessage(s *sched.Step, title string, files []string) string {
	return m.Machine.Mask(commitmsg.New(m.CommitTemplate, commitmsg.Fields{
		ID:     s.ID,
		Title:  title,
		Body:   s.Body,
		Group:  s.Group,
		Plan:   m.run.Title,
		Run:    m.run.ID,
		Checks: slices.Concat(s.Accept, m.Gate),
		Files:  files,
	}))
}
