package merging

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/worktree"
)

// stack is steps on top of one another, one commit each.
type stack struct {
	base   string
	layers []layer
	// sharedTop is set for a stack that another run has built, of which layers holds our part.
	sharedTop string
}

// layer is one step of a stack.
type layer struct {
	*entry
	// commit holds this layer and all below it.
	commit string
	// changed is set if commit is not just that of the layer below.
	changed bool
	// misfit is set if the step does not merge here.
	misfit *sched.MergeRefusal
}

type layerKey struct {
	below string
	entry queue.ID
	// inBatch says how the commit's message is worded.
	inBatch bool
}

// top returns the commit that holds the whole stack.
func (s stack) top() string { return cmp.Or(s.sharedTop, s.commitAt(len(s.layers)-1)) }

// commitAt returns the commit of a layer. The base is at -1.
func (s stack) commitAt(index int) string {
	if index < 0 {
		return s.base
	}
	return s.layers[index].commit
}

// upTo returns the stack without the layers above one.
func (s stack) upTo(index int) stack { return stack{base: s.base, layers: s.layers[:index+1]} }

// indexOf returns the index of the layer of one of the run's own steps, or -1.
func (s stack) indexOf(step string) int {
	holdsIt := func(l layer) bool { return !l.Guest && (l.step.ID == step || l.member(step) != nil) }
	return slices.IndexFunc(s.layers, holdsIt)
}

// isNew reports whether the layer holds work that has yet to be judged.
func (l layer) isNew() bool { return !l.step.DoneBefore() && !l.step.Stage.Complete() }

// newLayers returns the layers that hold work which has yet to be judged.
func (s stack) newLayers() []layer {
	return slices.DeleteFunc(slices.Clone(s.layers), func(l layer) bool { return !l.isNew() })
}

// buildStack puts entries on a commit, without a checkout.
func (m *merge) buildStack(ctx context.Context, asked queue.Stack) (queue.Event, error) {
	entries := make([]*entry, len(asked.Entries))
	for i, e := range asked.Entries {
		entries[i] = m.entries[e.ID]
	}
	if !m.preparedOn[asked.On] {
		m.preparedOn[asked.On] = true
		if err := m.prepareGate(ctx, asked.On, entries); err != nil {
			return nil, err
		}
	}
	var stacked queue.Stacked
	var err error
	m.stack, stacked.Conflicts, err = m.stackUp(ctx, asked.On, mendersFirst(entries))
	stacked.Top = m.stack.top()
	for _, l := range m.stack.layers {
		stacked.Order = append(stacked.Order, l.ID)
	}
	return stacked, err
}

// prepareGate finds out what the gate is excused on a commit that nothing has been stacked on yet.
func (m *merge) prepareGate(ctx context.Context, base string, entries []*entry) error {
	if base != m.run.Tip {
		// Others may have mended a known failure.
		if err := m.inquiry.RelearnKnownFailures(ctx, m.gate(stack{base: base})); err != nil {
			return err
		}
	}
	if len(m.run.Red) == 0 {
		return nil
	}
	built, _, err := m.stackUp(ctx, base, entries)
	if err != nil {
		return err
	}
	return m.findMenders(ctx, built)
}

// stackUp returns a stack, and the entries that do not merge.
func (m *merge) stackUp(ctx context.Context, base string, entries []*entry) (stack, map[queue.ID][]string, error) {
	withWork := 0
	for _, e := range entries {
		if hasWork(e.step) {
			withWork++
		}
	}
	built := stack{base: base}
	conflicts := map[queue.ID][]string{}
	for _, e := range entries {
		l, err := m.layerOn(ctx, built.top(), e, withWork > 1)
		if err != nil {
			return stack{}, nil, err
		}
		if l.misfit == nil {
			built.layers = append(built.layers, l)
			continue
		}
		e.refusal = *l.misfit
		e.refusal.Rivals, err = m.RivalsOf(*e.step, built.top(), l.misfit.Conflicts)
		if err != nil {
			return stack{}, nil, err
		}
		conflicts[e.ID] = l.misfit.Conflicts
	}
	return built, conflicts, nil
}

// hasWork is false of a step that is complete with no change, even on a commit that it would change.
func hasWork(s *sched.Step) bool {
	return !s.DoneBefore() && s.Stage != sched.Unchanged && (len(s.Attempt.Files) > 0 || s.Kind() == sched.BranchStep)
}

// layerOn returns an entry's layer on a commit. One that was made for a batch also serves alone.
func (m *merge) layerOn(ctx context.Context, below string, e *entry, inBatch bool) (layer, error) {
	key := layerKey{below: below, entry: e.ID, inBatch: true}
	l, known := m.layers[key]
	if !known {
		key.inBatch = inBatch
		l, known = m.layers[key]
	}
	if known {
		return l, nil
	}
	l, err := m.buildLayer(ctx, key, e)
	if err == nil {
		m.layers[key] = l
	}
	return l, err
}

func (m *merge) buildLayer(ctx context.Context, key layerKey, e *entry) (layer, error) {
	l := layer{entry: e, commit: key.below}
	if !hasWork(e.step) {
		return l, nil
	}
	merged, err := m.Settler.Merge(ctx, *e.step, key.below)
	switch {
	case errors.Is(err, worktree.ErrUnmergeable):
		l.misfit = &sched.MergeRefusal{Failure: &work.Failure{Summary: err.Error()}}
		return l, nil
	case err != nil:
		return l, err
	case len(merged.Conflicts) > 0:
		l.misfit = &sched.MergeRefusal{Conflicts: merged.Conflicts}
		return l, nil
	}
	l.commit, err = m.commitWork(ctx, key, e, merged.Tree)
	l.changed = l.commit != key.below
	return l, err
}

// commitWork returns the commit that has a step's tree on top of below. That is
// below itself if the step adds nothing.
func (m *merge) commitWork(ctx context.Context, key layerKey, e *entry, tree string) (string, error) {
	below, s := key.below, e.step
	if s.Source != "" {
		commits, err := m.Repo.NewCommits(below, s.Source)
		if err != nil {
			return "", err
		}
		if len(commits) > 0 {
			return m.commitBranch(ctx, key, e, tree, commits)
		}
	}
	treeBelow, err := m.Repo.Tree(below)
	if err != nil || tree == treeBelow {
		return below, err
	}
	return m.Repo.CommitBy(s.Author, tree, m.commitMessage(key, s.Title, s.Attempt.Files), below)
}

func (m *merge) commitMessage(key layerKey, title string, files []string) string {
	return m.render(key, m.Config.CommitTemplate, m.messageFields(m.entries[key.entry], title, files))
}

func (m *merge) render(key layerKey, template string, fields commitmsg.Fields) string {
	how := commitmsg.Checking{InBatch: key.inBatch, Warm: m.Config.TrustsCaches()}
	e := m.entries[key.entry]
	more := trailers.FormatKey(rerun.Key(m.run, e.step)) + e.memberTrailers(m.run)
	return m.Machine.Mask(commitmsg.New(template, fields, how) + more)
}

func (m *merge) messageFields(e *entry, title string, files []string) commitmsg.Fields {
	s := e.step
	return commitmsg.Fields{
		ID:     s.ID,
		Title:  title,
		Body:   e.body(),
		Group:  s.Group,
		Plan:   e.plan,
		Run:    e.Run,
		Checks: slices.Concat(s.Accept, m.Config.Gate),
		Files:  files,
	}
}
