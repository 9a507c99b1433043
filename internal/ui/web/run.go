package web

import (
	"net/http"
	"slices"

	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

const (
	// maxEvents is how many of its latest events a run's page shows.
	maxEvents = 8
	// maxMergeChecks is the same for the checks of the base and of merged trees.
	maxMergeChecks = 30
)

// runPage is the page of one run.
type runPage struct {
	frame
	// Run has no warning for a doubt, since those are shown with their steps.
	Run       squad.Status
	LateError string
	Providers []string
	Steps     []stepRow
	// NeedsYou is set if WayOn or Needs holds anything.
	NeedsYou bool
	WayOn    wayOn
	Needs    needs
	// Queue holds the steps in the merge queue, and QueueNews what that did last.
	Queue     []stepRow
	QueueNews string
	Graph     graph
	Timeline  report.Timeline
	// MergeChecks and Latest are newest first.
	MergeChecks []squad.Check
	// EarlierChecks counts the checks that MergeChecks leaves out.
	EarlierChecks int
	Latest        []squad.Event
}

// stepRow is a step in a list.
type stepRow struct {
	squad.StepStatus
	// Index is the step's place in the run, and Pick the value of its checkbox.
	Index int
	Pick  string
	Link  string
	// IsNext is set for the first step that needs a person.
	IsNext bool
	// Note is the latest news of a step that is not complete.
	Note string
	// StartsGroup is set for the first step under a heading.
	StartsGroup bool
}

func (s *Server) loadRun(r *http.Request) (pageData, error) {
	sq := s.opts.Squad
	status, err := sq.Status(r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	outline, err := report.LoadOutline(sq, status, s.clean)
	if err != nil {
		return nil, err
	}
	runPlan, err := sq.Plan(status.Run)
	if err != nil {
		return nil, err
	}
	events, err := sq.Events(status.Run, 0)
	if err != nil {
		return nil, err
	}

	page := runPage{Run: outline.Run(), LateError: s.lateErrorOf(status.Run, "")}
	page.Run.Warnings = report.OtherWarnings(&page.Run)
	page.Providers = report.Providers(&page.Run)
	updates := page.readEvents(events, s.clean)
	group := ""
	for i, step := range page.Run.Steps {
		// The step's id as it is shown may have been masked.
		id := status.Steps[i].ID
		row := stepRow{
			StepStatus:  step,
			Index:       i,
			Pick:        pick(status.Steps[i]),
			Link:        s.stepLink(status.Run, id),
			Note:        noteOf(step, updates[id]),
			StartsGroup: step.Group != "" && step.Group != group,
		}
		group = step.Group
		page.Steps = append(page.Steps, row)
		if step.Phase == squad.PhaseQueued {
			page.Queue = append(page.Queue, row)
		}
	}
	if status.State != squad.RunRunning {
		page.QueueNews = "" // it would tell of something that is no longer under way
	}
	page.WayOn = wayOnOf(page.Run)
	page.Needs = needsOf(status, page.Steps, s.clean)
	page.NeedsYou = countNeeds(status) > 0
	page.Graph = layOut(page.Steps, dependencies(status, runPlan))
	page.Timeline = outline.Timeline(func(index int) string { return page.Steps[index].Link })
	page.MergeChecks = latest(outline.MergeChecks(), maxMergeChecks)
	page.EarlierChecks = len(outline.MergeChecks()) - len(page.MergeChecks)

	page.frame = frame{Title: outline.Title(), Trail: []crumb{s.listCrumb()}, Events: s.runLink(status.Run, "")}
	page.Title = withCount(countNeeds(status), page.Title)
	return page, nil
}

// readEvents sets Latest and QueueNews, and returns each worker's latest update by step.
func (p *runPage) readEvents(events []squad.Event, clean report.Cleaner) map[string]string {
	updates := map[string]string{}
	var news []squad.Event
	for _, event := range events {
		switch event.Kind {
		case squad.KindEvidence, squad.KindReceipt:
			continue // these would only repeat the events around them
		case squad.KindUpdate:
			updates[event.Step] = clean.Text(event.Text)
			continue
		case squad.KindStarted:
			delete(updates, event.Step)
		case squad.KindMerge, squad.KindLanded:
			p.QueueNews = event.Text
		}
		news = append(news, event)
	}
	p.QueueNews = clean.Text(p.QueueNews)
	p.Latest = latest(news, maxEvents)
	for i, event := range p.Latest {
		p.Latest[i].Step = clean.Text(event.Step)
		p.Latest[i].Text = clean.Text(event.Text)
	}
	return updates
}

func noteOf(step squad.StepStatus, update string) string {
	switch {
	case step.State == squad.StateCompleted && !step.Broken || step.Outcome == squad.OutcomeSkipped:
		return ""
	case step.Question != "":
		return step.Question
	case step.Phase == squad.PhaseWorking && !step.Interrupted && update != "":
		return update
	}
	return step.Reason
}

// latest returns the last items of a list, the very last first.
func latest[T any](list []T, limit int) []T {
	list = slices.Clone(list[max(len(list)-limit, 0):])
	slices.Reverse(list)
	return list
}
