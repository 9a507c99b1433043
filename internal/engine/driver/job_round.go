package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/internal/plangen/each"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// maxStepsOfFile is how many steps a file gets if its findings keep coming back.
const maxStepsOfFile = 5

// runRound is the job of a StartRound.
func (d *Driver) runRound(ctx context.Context, request sched.StartRound) (sched.Event, error) {
	if request.Step.Count.Round == 0 {
		news := "running `" + text.Line(d.Machine.Mask(request.Step.Findings), 200) + "` for its findings"
		if err := stored.Log(d.DB, d.ID, store.KindRun, news); err != nil {
			return nil, err
		}
	}
	inquiry := d.Checks.NewInquiry(store.StageMerge, store.MergeLogName, 0)
	planned, err := d.PlanRound(ctx, inquiry, request)
	if err == nil && len(planned.Parts) > 0 && isWholeRun(request) {
		err = d.excuseRedGate(ctx, inquiry, request, &planned)
	}
	if ctx.Err() != nil {
		return sched.RoundPlanned{Job: request.Job, Interrupted: true}, nil
	}
	if err := errors.Join(err, d.storeChecks(inquiry.TakeResults())); err != nil {
		return nil, err
	}
	return planned, nil
}

// isWholeRun reports whether a round is the first of a run that has nothing else to do.
func isWholeRun(request sched.StartRound) bool {
	return !slices.ContainsFunc(request.Steps, func(s sched.Step) bool { return s.ID != request.Step.ID && !s.Whole })
}

// excuseRedGate checks the base. If the gate is red with the findings, no step could pass it
// alone, and so the round's steps become a section.
func (d *Driver) excuseRedGate(
	ctx context.Context, inquiry *evidence.Inquiry, request sched.StartRound, planned *sched.RoundPlanned,
) error {
	checker := request.Step.Findings
	others := slices.DeleteFunc(slices.Clone(d.Config.WholeGate()), func(c string) bool { return c == checker })
	gate := work.Suite{
		Purpose:       work.Purpose{Base: request.Commit},
		IsGate:        true,
		Commands:      others,
		Excused:       others,
		ReadsFindings: true,
	}
	verdict, err := inquiry.Run(ctx, inquiry.InCleanRoom(request.Commit, evidence.All, gate))
	if err != nil {
		return err
	}
	var files []string
	for _, part := range planned.Parts {
		files = append(files, part.Items...)
	}
	hasFindings := func(ran work.CommandResult) bool { return !ran.Passed() && len(ran.Findings.In(files)) > 0 }
	switch {
	case slices.Contains(d.Config.WholeGate(), checker):
		planned.Red = append(verdict.Red, checker)
	case slices.ContainsFunc(verdict.Commands, hasFindings):
		planned.Red = verdict.Red
	case len(verdict.Red) > 0 && !ExcusesBase(d.Config):
		planned.Block, err = d.checkBase(ctx, inquiry, request.Commit)
		return err
	}
	if len(planned.Red) > 0 && request.Step.Together == "" {
		planned.Parts = asSection(request.Step, planned.Parts)
	}
	return nil
}

// asSection makes a step's parts land as one commit, and adds their whole.
func asSection(step sched.Step, parts []sched.Step) []sched.Step {
	section := plan.Plan{Steps: []plan.Step{step.Step}}
	for i := range parts {
		parts[i].Together = step.Title
		section.Steps = append(section.Steps, parts[i].Step)
	}
	all := sched.NewSteps(sched.WithWholes(&section))
	whole := all[len(all)-1]
	whole.Alias = store.Aliases(sched.IDs(all))[whole.ID]
	return append(parts, whole)
}

// PlanRound has a step's checker run, and makes the steps that mend what it reports.
func (e *Engine) PlanRound(
	ctx context.Context, inquiry *evidence.Inquiry, request sched.StartRound,
) (planned sched.RoundPlanned, _ error) {
	planned = sched.RoundPlanned{Job: request.Job, Commit: request.Commit}
	ask := inquiry.Report
	if request.IsRetry {
		ask = inquiry.FreshReport
	}
	report, err := ask(ctx, request.Step.Checker(), request.Commit)
	switch {
	case err != nil || report.Failure == nil:
		return planned, err
	case report.Failure.Suite.Empty() || report.Failure.TimedOut:
		planned.Block, err = e.Checks.Outlast(ctx, &evidence.Outage{Failure: report.Failure})
		if planned.Block.IsSet() || err != nil {
			return planned, err
		}
		request.IsRetry = true
		return e.PlanRound(ctx, inquiry, request)
	case report.IsUnreadable():
		planned.Failure = orch.Unreadable(report)
		return planned, nil
	}
	due := report.Found.Due()
	planned.Left = len(due)
	round := e.newRound(request, due)
	steps, left, err := round.Steps(ctx, e.Repo)
	_, isTooLarge := errors.AsType[*plan.Error](err)
	switch {
	case isTooLarge:
		planned.Failure = &work.Failure{Summary: "its findings make no plan: " + err.Error()}
	case err != nil:
		return planned, err
	case len(steps) == 0 || hasStalled(request):
		summary := fmt.Sprintf("%s, with %s left", report.Failure.Summary, text.Count(len(due), "finding"))
		planned.Failure = &work.Failure{Summary: summary, Hint: strings.Join(describeLeft(due, left), "\n")}
	default:
		planned.Parts = newParts(steps, due, request)
		if len(left) > 0 && round.Number == 1 {
			planned.Warning = "some findings get no step: " + strings.Join(describeLeft(due, left), "; ")
		}
	}
	return planned, nil
}

func (e *Engine) newRound(request sched.StartRound, due findings.List) each.Round {
	round := each.Round{
		Step:     request.Step.Step,
		Number:   request.Step.Count.Round + 1,
		Commit:   request.Commit,
		Found:    due,
		Spent:    map[string]string{},
		Protect:  e.Config.Protect,
		TakenIDs: sched.IDs(request.Steps),
	}
	for _, rule := range e.Config.Regenerate {
		round.Generated = append(round.Generated, rule.Paths...)
	}
	stepsOfFile := map[string]int{}
	for _, s := range request.Steps {
		if !s.IsPartOf(request.Step.ID) {
			continue
		}
		for _, file := range s.Items {
			stepsOfFile[file]++
			if s.Stage.GivenUp() && !s.HandedIn {
				round.Spent[file] = "in a step that was not completed"
			} else if stepsOfFile[file] >= maxStepsOfFile {
				round.Spent[file] = fmt.Sprintf("still at fault after %d steps", maxStepsOfFile)
			}
		}
	}
	return round
}

// hasStalled reports whether the latest round has mended nothing, or has been stopped by its canary.
func hasStalled(request sched.StartRound) bool {
	number := request.Step.Count.Round
	mended := false
	for _, s := range request.Steps {
		if s.IsPartOf(request.Step.ID) && s.Mends.Round == number {
			if s.Stage == sched.Skipped && !s.HandedIn {
				return true
			}
			mended = mended || s.Stage.Complete() || s.HandedIn
		}
	}
	return number > 0 && !mended
}

// describeLeft names the files that get no step, with a line for each reason.
func describeLeft(due findings.List, left map[string]string) []string {
	byReason := map[string]findings.List{}
	for _, f := range due {
		if reason := left[f.File]; reason != "" {
			byReason[reason] = append(byReason[reason], f)
		}
	}
	var lines []string
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		files := byReason[reason].Files()
		verb := "is"
		if len(files) > 1 {
			verb = "are"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s (%s)",
			text.List(files, 5), verb, reason, text.Count(len(byReason[reason]), "finding")))
	}
	return lines
}

func newParts(steps []plan.Step, due findings.List, request sched.StartRound) []sched.Step {
	parts := sched.NewSteps(&plan.Plan{Steps: steps})
	aliases := store.Aliases(slices.Concat(sched.IDs(request.Steps), sched.IDs(parts)))
	byFile := due.ByFile()
	for _, part := range sched.Pointers(parts) {
		part.Alias = aliases[part.ID]
		for _, file := range part.Items {
			part.Reported = append(part.Reported, byFile[file]...)
		}
	}
	return parts
}
