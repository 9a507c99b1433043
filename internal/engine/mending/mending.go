// Package mending judges the steps that mend findings, by one report of their checker on the
// top of a stack. No step passes on a tree that has another refused: its fault may hide theirs.
package mending

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/squad/plan"
)

// Stack is work that has yet to be judged, on a commit.
type Stack struct {
	Inquiry *evidence.Inquiry
	Base    string
	Layers  []Layer
	// Done holds the steps whose work is in Base.
	Done []*sched.Step
	// AtOnce is how many trees a search may check at the same time.
	AtOnce int
}

// Layer is one step, and the commit that holds it and all below it.
type Layer struct {
	Step   *sched.Step
	Commit string
}

// Verdict says what keeps a stack from passing. With the zero value, nothing does.
type Verdict struct {
	// Refused holds the steps that must come out of the stack, by id.
	Refused map[string]*work.Failure
	// Searched is set if finding them took more runs of the checker.
	Searched bool
	// Block is set if the stack cannot be judged. If it is of the kind Unsteady, asking again may help.
	Block queue.Block
}

// Passes reports whether the stack may be completed.
func (v Verdict) Passes() bool { return len(v.Refused) == 0 && !v.Block.IsSet() }

// commitAt returns the commit of a layer. The base is at -1.
func (s Stack) commitAt(index int) string {
	if index < 0 {
		return s.Base
	}
	return s.Layers[index].Commit
}

func (s Stack) top() string { return s.commitAt(len(s.Layers) - 1) }

func (s Stack) checkers() []plan.Mending {
	var checkers []plan.Mending
	for _, l := range s.Layers {
		if l.Step.Mends == nil {
			continue
		}
		checker := plan.Mending{Step: l.Step.Mends.Step, Command: l.Step.Mends.Command}
		if !slices.Contains(checkers, checker) {
			checkers = append(checkers, checker)
		}
	}
	return checkers
}

// Suites lets a caller run the checkers in the clone that its other suites have.
func (s Stack) Suites() []work.Suite {
	var suites []work.Suite
	for _, checker := range s.checkers() {
		suites = append(suites, evidence.ReportSuite(checker, s.top()))
	}
	return suites
}

// Judge returns the stack's verdict.
func (s Stack) Judge(ctx context.Context) (Verdict, error) {
	for _, checker := range s.checkers() {
		report, err := s.Inquiry.Report(ctx, checker, s.top())
		if err != nil {
			return Verdict{}, err
		}
		if report.Failure == nil {
			continue
		}
		verdict, err := judging{Stack: s, checker: checker, onTop: report}.judge(ctx)
		if !verdict.Passes() || err != nil {
			return verdict, err
		}
	}
	return Verdict{}, nil
}

// Count tells what the checkers have reported on a stack that has passed. That
// must come before the steps that wait for it start.
func (s Stack) Count(ctx context.Context, job string, emit func(sched.Event)) error {
	for _, checker := range s.checkers() {
		report, err := s.Inquiry.Report(ctx, checker, s.top())
		if err != nil {
			return err
		}
		emit(sched.FindingsCounted{Job: job, Step: checker.Step, Commit: s.top(), Found: report.Found.Due()})
	}
	return nil
}

// judging is one checker's failure on the top of a stack.
type judging struct {
	Stack
	checker plan.Mending
	onTop   evidence.Report
}

func (j judging) judge(ctx context.Context) (Verdict, error) {
	if j.onTop.IsUnreadable() {
		return j.blameForUnreadable(ctx)
	}
	// A step that has mended all it was given may owe its other findings to a step that is about to go.
	unfinished := map[string]*work.Failure{}
	further := map[string]*work.Failure{}
	for _, l := range j.Layers {
		if !l.Step.IsPartOf(j.checker.Step) {
			continue
		}
		switch failure := orch.FindingsLeft(l.Step, j.onTop); {
		case failure == nil:
		case l.Step.HasMended(failure.Findings):
			further[l.Step.ID] = failure
		default:
			unfinished[l.Step.ID] = failure
		}
	}
	if len(unfinished) > 0 {
		return Verdict{Refused: unfinished}, nil
	}
	if verdict, err := j.blameForNewFindings(ctx); !verdict.Passes() || err != nil {
		return verdict, err
	}
	return Verdict{Refused: further}, nil
}
