package mending

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/orch"
)

// This file searches a stack for the step that has made a checker's report worse.

func (j judging) reportAt(ctx context.Context, at int) (evidence.Report, error) {
	return j.Inquiry.Report(ctx, j.checker, j.commitAt(at))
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
	for _, s := range j.Done {
		if s.IsPartOf(j.checker.Step) && len(s.Attempt.Files) > 0 {
			mark(s.Items, true)
		}
	}
	for _, l := range j.Layers {
		mark(l.Step.Attempt.Files, true)
	}
	withWarnings := false
	for _, l := range j.Layers {
		if l.Step.IsPartOf(j.checker.Step) {
			mark(l.Step.Items, false)
			withWarnings = withWarnings || l.Step.Reported.HasWarnings()
		}
	}
	return func(f findings.Finding) bool { return files[f.File] && (withWarnings || !f.Warning) }
}

// blameForNewFindings looks for the lowest layer that causes a finding in a watched file.
// One that has only come to light is left to the next round.
func (j judging) blameForNewFindings(ctx context.Context) (Verdict, error) {
	suspect := j.onTop.Found.Where(j.watched())
	top := len(j.Layers) - 1
	for low := 0; len(suspect) > 0 && low <= top; {
		before, err := j.reportAt(ctx, low-1)
		fresh := suspect.Without(before.Found)
		if len(fresh) == 0 || before.IsUnreadable() || err != nil {
			return Verdict{}, err
		}
		freshIn := func(report evidence.Report) findings.List {
			return fresh.Without(fresh.Without(report.Found.Without(before.Found)))
		}
		hasFresh := func(ctx context.Context, at int) (bool, error) {
			report, err := j.reportAt(ctx, at)
			return len(freshIn(report)) > 0, err
		}
		at, err := evidence.Search(ctx, low, top, j.AtOnce, hasFresh)
		if err != nil {
			return Verdict{}, err
		}
		with, err := j.reportAt(ctx, at)
		if err != nil {
			return Verdict{}, err
		}
		without, err := j.reportAt(ctx, at-1)
		if err != nil {
			return Verdict{}, err
		}
		caused := freshIn(with).NotHiddenBy(without.Found.Without(with.Found))
		if len(caused) > 0 {
			failure := orch.WithFindings(with, caused, "newly reports")
			failure.Advice = "Those findings were not there without your work. Change it so that they go."
			return j.blame(at, failure), nil
		}
		low = at + 1
	}
	return Verdict{}, nil
}

// blameForUnreadable looks for the lowest layer with which the checker fails and names no file.
func (j judging) blameForUnreadable(ctx context.Context) (Verdict, error) {
	isUnreadable := func(ctx context.Context, at int) (bool, error) {
		report, err := j.reportAt(ctx, at)
		return report.IsUnreadable(), err
	}
	at, err := evidence.Search(ctx, 0, len(j.Layers)-1, j.AtOnce, isUnreadable)
	if err != nil {
		return Verdict{}, err
	}
	without, err := j.Inquiry.FreshReport(ctx, j.checker, j.commitAt(at-1))
	if err != nil {
		return Verdict{}, err
	}
	if without.IsUnreadable() {
		outage := evidence.Outage{Failure: without.Failure}
		return Verdict{Block: outage.Block()}, nil
	}
	with, err := j.Inquiry.FreshReport(ctx, j.checker, j.commitAt(at))
	if err != nil || !with.IsUnreadable() {
		return Verdict{Block: evidence.Unsteady(j.onTop.Failure)}, err
	}
	return j.blame(at, orch.Unreadable(with)), nil
}

func (j judging) blame(at int, failure *work.Failure) Verdict {
	failure.Summary = "with it merged, " + failure.Summary
	return Verdict{Refused: map[string]*work.Failure{j.Layers[at].Step.ID: failure}, Searched: true}
}
