package mergequeue

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/check"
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
// stack does: then it has nothing to hide. It returns the steps in the order to
// stack them in, which has a mender first if a step below it would keep it red.
func (m *merge) findMenders(ctx context.Context, built stack, steps []*sched.Step) ([]*sched.Step, error) {
	fresh := slices.DeleteFunc(slices.Clone(built.layers), func(l layer) bool { return !l.isNew() || !l.changed })
	if len(m.stillRed(built)) == 0 || len(fresh) < 2 {
		return steps, nil
	}
	red, err := m.redAt(ctx, built, built.top())
	if err != nil {
		return nil, err
	}
	for _, l := range fresh[:len(fresh)-1] {
		red, err = m.creditMender(ctx, built, l.commit, l.step, red)
		if err != nil {
			return nil, err
		}
	}
	for _, l := range fresh[1:] {
		before := len(red)
		red, err = m.creditMender(ctx, built, l.step.Attempt.Snapshot, l.step, red)
		if err != nil {
			return nil, err
		}
		if len(red) < before {
			steps = movedBefore(steps, l.step, fresh[0].step)
		}
	}
	return steps, nil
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
	setupFailure, err := m.cleanRoom.TryOnce(ctx, commit, gate)
	return slices.DeleteFunc(slices.Clone(m.run.Red), func(command string) bool {
		return setupFailure == nil && !slices.Contains(m.cleanRoom.Red, command)
	}), err
}

func movedBefore(steps []*sched.Step, moved, other *sched.Step) []*sched.Step {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s *sched.Step) bool { return s == moved })
	return slices.Insert(steps, slices.Index(steps, other), moved)
}

// blameForRedBase deals with a command that has never passed, and still fails with
// the run's last work merged. There is nothing to search: the last step was to mend it.
func (m *merge) blameForRedBase(ctx context.Context, built stack, failure *work.Failure) (cause, error) {
	if m.Checker.Retries > 0 {
		var err error
		failure, err = m.cleanRoom.Try(ctx, built.top(), failure.Suite)
		if failure == nil || err != nil {
			return cause{}, err
		}
	}
	for _, l := range slices.Backward(built.layers) {
		if l.isNew() {
			told := reworded(failure, "with every step merged, ", failure.Advice)
			return cause{culprit: l.step, refusal: sched.MergeRefusal{Failure: told}}, nil
		}
	}
	return cause{outage: &check.Outage{Commit: built.top(), Failure: failure}}, nil
}
