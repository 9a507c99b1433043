package merging

import (
	"context"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// This file judges the steps that mend findings by one report of their checker on the top of
// a stack. No step is completed on a tree that has another refused: its fault may hide theirs.

const causedAdvice = "Those findings were not there without your work. Change it so that they go."

// checkersOf returns the checkers whose findings a stack's new steps are to mend.
func checkersOf(built stack) []plan.Mending {
	var checkers []plan.Mending
	for _, l := range built.newLayers() {
		if l.step.Mends == nil {
			continue
		}
		checker := plan.Mending{Step: l.step.Mends.Step, Command: l.step.Mends.Command}
		if !slices.Contains(checkers, checker) {
			checkers = append(checkers, checker)
		}
	}
	return checkers
}

// reportSuites lets the checkers run in the clone that the other suites have.
func reportSuites(built stack) []work.Suite {
	var suites []work.Suite
	for _, checker := range checkersOf(built) {
		suites = append(suites, evidence.ReportSuite(checker, built.top()))
	}
	return suites
}

// judgeFindings returns nil unless a checker's report refuses steps of a stack.
func (m *merge) judgeFindings(ctx context.Context, built stack) (queue.Event, error) {
	for _, checker := range checkersOf(built) {
		report, err := m.inquiry.Report(ctx, checker, built.top())
		if err != nil {
			return nil, err
		}
		if report.Failure == nil {
			continue
		}
		j := judging{merge: m, built: built, checker: checker, top: report}
		if event, err := j.judge(ctx); event != nil || err != nil {
			return event, err
		}
	}
	return nil, nil
}

// judging is one checker's failure on the top of a stack.
type judging struct {
	*merge
	built   stack
	checker plan.Mending
	top     evidence.Report
}

func (j judging) judge(ctx context.Context) (queue.Event, error) {
	if j.top.IsUnreadable() {
		return j.blameForUnreadable(ctx)
	}
	// A step that has mended all it was given may owe its other findings to a step that is about to go.
	var unfinished, further queue.Blamed
	for _, l := range j.built.newLayers() {
		if !l.step.IsPartOf(j.checker.Step) {
			continue
		}
		failure := orch.FindingsLeft(l.step, j.top)
		if failure == nil {
			continue
		}
		l.refusal = sched.MergeRefusal{Failure: failure}
		if l.step.HasMended(failure.Findings) {
			further.IDs = append(further.IDs, l.ID)
		} else {
			unfinished.IDs = append(unfinished.IDs, l.ID)
		}
	}
	if len(unfinished.IDs) > 0 {
		return unfinished, nil
	}
	if event, err := j.blameForNewFindings(ctx); event != nil || err != nil || len(further.IDs) == 0 {
		return event, err
	}
	return further, nil
}

// firstNew returns the index of the lowest layer that has yet to be judged.
func (j judging) firstNew() int { return slices.IndexFunc(j.built.layers, layer.isNew) }

func (j judging) reportAt(ctx context.Context, at int) (evidence.Report, error) {
	return j.inquiry.Report(ctx, j.checker, j.built.commitAt(at))
}

// watched returns the findings for which the stack's new work may be blamed: those in
// the files that are finished, and in those that it changes beside the ones it is to mend.
func (j judging) watched() func(findings.Finding) bool {
	files := map[string]bool{}
	mark := func(names []string, isWatched bool) {
		for _, name := range names {
			files[name] = isWatched
		}
	}
	for _, s := range j.complete {
		if s.IsPartOf(j.checker.Step) && len(s.Attempt.Files) > 0 {
			mark(s.Items, true)
		}
	}
	fresh := j.built.newLayers()
	for _, l := range fresh {
		mark(l.step.Attempt.Files, true)
	}
	withWarnings := false
	for _, l := range fresh {
		if l.step.IsPartOf(j.checker.Step) {
			mark(l.step.Items, false)
			withWarnings = withWarnings || l.step.Reported.HasWarnings()
		}
	}
	return func(f findings.Finding) bool { return files[f.File] && (withWarnings || !f.Warning) }
}

// blameForNewFindings looks for the lowest layer that causes a finding in a watched file.
// One that has only come to light is left to the next round.
func (j judging) blameForNewFindings(ctx context.Context) (queue.Event, error) {
	suspect := j.top.Found.Where(j.watched())
	top := len(j.built.layers) - 1
	for low := j.firstNew(); len(suspect) > 0 && low <= top; {
		before, err := j.reportAt(ctx, low-1)
		fresh := suspect.Without(before.Found)
		if len(fresh) == 0 || before.IsUnreadable() || err != nil {
			return nil, err
		}
		freshIn := func(report evidence.Report) findings.List {
			return fresh.Without(fresh.Without(report.Found.Without(before.Found)))
		}
		hasFresh := func(ctx context.Context, at int) (bool, error) {
			report, err := j.reportAt(ctx, at)
			return len(freshIn(report)) > 0, err
		}
		at, err := evidence.Search(ctx, low, top, j.request.FreeChecks, hasFresh)
		if err != nil {
			return nil, err
		}
		with, err := j.reportAt(ctx, at)
		if err != nil {
			return nil, err
		}
		without, err := j.reportAt(ctx, at-1)
		if err != nil {
			return nil, err
		}
		caused := freshIn(with).NotHiddenBy(without.Found.Without(with.Found))
		if len(caused) > 0 {
			failure := orch.WithFindings(with, caused, "newly reports")
			return j.blame(at, reworded(failure, "with it merged, ", causedAdvice)), nil
		}
		low = at + 1
	}
	return nil, nil
}

// blameForUnreadable looks for the lowest layer with which the checker fails and names no file.
func (j judging) blameForUnreadable(ctx context.Context) (queue.Event, error) {
	isUnreadable := func(ctx context.Context, at int) (bool, error) {
		report, err := j.reportAt(ctx, at)
		return report.IsUnreadable(), err
	}
	at, err := evidence.Search(ctx, j.firstNew(), len(j.built.layers)-1, j.request.FreeChecks, isUnreadable)
	if err != nil {
		return nil, err
	}
	without, err := j.inquiry.FreshReport(ctx, j.checker, j.built.commitAt(at-1))
	if err != nil {
		return nil, err
	}
	if without.IsUnreadable() {
		outage := evidence.Outage{Failure: without.Failure}
		return queue.Blocked{Block: outage.Block()}, nil
	}
	with, err := j.inquiry.FreshReport(ctx, j.checker, j.built.commitAt(at))
	if err != nil || !with.IsUnreadable() {
		return queue.Unexplained{Block: evidence.Unsteady(j.top.Failure)}, err
	}
	return j.blame(at, reworded(orch.Unreadable(with), "with it merged, ", "")), nil
}

func (j judging) blame(at int, failure *work.Failure) queue.Blamed {
	culprit := j.built.layers[at]
	culprit.refusal = sched.MergeRefusal{Failure: failure}
	return queue.Blamed{IDs: []queue.ID{culprit.ID}, AtFault: true}
}

// storeReportsAsEvidence adds to the checks of a stack's new steps that their files have no findings.
func (m *merge) storeReportsAsEvidence(built stack) error {
	var checks []store.Check
	now := time.Now()
	for _, l := range built.newLayers() {
		if l.step.Mends != nil {
			command := "no findings in its files: " + m.Machine.Mask(l.step.Mends.Command)
			result := work.CommandResult{Command: command, Started: now, Ended: now}
			checks = append(checks, evidence.Row(m.run.ID, l.step.Purpose(), store.StageMerge, built.top(), result))
		}
	}
	if len(checks) == 0 {
		return nil
	}
	return m.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(checks) })
}

// countFindings tells what the checkers have reported on a stack, before the steps that wait for it start.
func (m *merge) countFindings(ctx context.Context, built stack) error {
	for _, checker := range checkersOf(built) {
		report, err := m.inquiry.Report(ctx, checker, built.top())
		if err != nil {
			return err
		}
		if !report.IsUnreadable() {
			due := report.Found.Due()
			m.emit(sched.FindingsCounted{Job: m.request.Job, Step: checker.Step, Commit: built.top(), Found: due})
		}
	}
	return nil
}
