package merging

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file deals with gate commands that were red on the base. Such a command is
// excused up to the step that mends it, and binds every step above that one.

// stillRed returns the commands that were red on the base and that no step of the
// stack is known to mend.
func (m *merge) stillRed(built stack) []string {
	return slices.DeleteFunc(slices.Clone(m.run.Red), func(command string) bool {
		return built.indexOf(m.menders[command]) >= 0
	})
}

// findMenders looks for the steps that mend the red commands, unless the whole
// stack does: then it has nothing to hide.
func (m *merge) findMenders(ctx context.Context, built stack) error {
	fresh := slices.DeleteFunc(built.newLayers(), func(l layer) bool { return !l.changed })
	if len(m.stillRed(built)) == 0 || len(fresh) < 2 {
		return nil
	}
	red, err := m.redAt(ctx, built, built.top())
	if err != nil {
		return err
	}
	for _, l := range fresh[:len(fresh)-1] {
		red, err = m.creditMender(ctx, built, l.commit, l.step, red)
		if err != nil {
			return err
		}
	}
	for _, l := range fresh[1:] {
		before := len(red)
		red, err = m.creditMender(ctx, built, l.step.Attempt.Snapshot, l.step, red)
		if err != nil {
			return err
		}
		l.goesFirst = len(red) < before
	}
	return nil
}

// mendersFirst returns the order to stack entries in. A mender goes before the other new
// work if that would keep its command red.
func mendersFirst(entries []*entry) []*entry {
	rank := func(e *entry) int {
		switch {
		case e.step.Stage.Complete():
			return 0
		case e.goesFirst:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(rank(a), rank(b)) })
	return entries
}

// creditMender notes a step as the mender of those red commands that pass on a
// commit, and returns the others.
func (m *merge) creditMender(
	ctx context.Context, built stack, commit string, step *sched.Step, red []string,
) ([]string, error) {
	if len(red) == 0 {
		return nil, nil
	}
	failing, err := m.redAt(ctx, built, commit)
	if err != nil {
		return nil, err
	}
	var left []string
	for _, command := range red {
		if slices.Contains(failing, command) {
			left = append(left, command)
		} else {
			m.menders[command] = step.ID
		}
	}
	return left, nil
}

// redAt returns the commands that were red on the base and do not pass on a commit.
func (m *merge) redAt(ctx context.Context, built stack, commit string) ([]string, error) {
	gate := m.gate(built)
	gate.Excused = gate.Commands // so that every command runs
	verdict, err := m.inquiry.Run(ctx, m.inquiry.InCleanRoom(commit, evidence.Once, gate))
	return slices.DeleteFunc(slices.Clone(m.run.Red), func(command string) bool {
		return verdict.Failure == nil && !slices.Contains(verdict.Red, command)
	}), err
}

// blameForRedBase deals with a command that has never passed, and still fails with
// the run's last work merged. There is nothing to search: the last step was to mend it.
func (m *merge) blameForRedBase(ctx context.Context, built stack, failure *work.Failure) (queue.Event, error) {
	request := m.inquiry.InCleanRoom(built.top(), evidence.All, failure.Suite)
	request.Alone = true
	verdict, err := m.inquiry.Run(ctx, request)
	if verdict.Failure == nil || err != nil {
		return queue.Unexplained{Block: evidence.Unsteady(failure)}, err
	}
	fresh := built.newLayers()
	if len(fresh) == 0 {
		return m.outlast(ctx, built, &evidence.Outage{Failure: verdict.Failure})
	}
	last := fresh[len(fresh)-1]
	last.refusal = sched.MergeRefusal{Failure: reworded(verdict.Failure, "with every step merged, ", failure.Advice)}
	return queue.Blamed{IDs: []queue.ID{last.ID}, AtFault: true}, nil
}
