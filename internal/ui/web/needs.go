package web

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// wayOn is what a stopped run as a whole needs. It is the data of the template "way-on".
type wayOn struct {
	Run    squad.Status
	Action squad.Action
	// Command is the action as a command to type.
	Command string
	// Obstacles says why steps have stalled, besides the run's own reason.
	Obstacles []string
}

func wayOnOf(run squad.Status) wayOn {
	const maxObstacles = 3
	way := wayOn{Run: run, Action: report.WayOn(run)}
	way.Command = report.Commands{Run: run.Run}.ForRun(way.Action)
	for _, step := range run.Steps {
		isStalled := step.Outcome == squad.OutcomeWaiting && step.State != squad.StateInputRequired
		if isStalled && step.Reason != run.Reason {
			way.Obstacles = append(way.Obstacles, step.Reason)
		}
	}
	way.Obstacles = text.Distinct(way.Obstacles)
	way.Obstacles = way.Obstacles[:min(len(way.Obstacles), maxObstacles)]
	return way
}

// needs holds the steps that need a person, by what can be done for several at once.
type needs struct {
	// Causes holds the failed steps that can be retried.
	Causes     []causeGroup
	Approvable []stepRow
	Others     []stepRow
	// TakesHint is set if any of the failed steps has an agent.
	TakesHint bool
}

type causeGroup struct {
	Text  string
	Steps []stepRow
}

func needsOf(run *squad.Status, rows []stepRow, clean report.Cleaner) needs {
	var n needs
	groups := make([]causeGroup, len(run.Causes))
	groupOf := map[string]*causeGroup{}
	for i, cause := range run.Causes {
		groups[i].Text = clean.Text(cause.Text)
		for _, id := range cause.Steps {
			groupOf[id] = &groups[i]
		}
	}
	isFirst := true
	for i, row := range rows {
		if !row.NeedsPerson() {
			continue
		}
		row.IsNext = isFirst
		isFirst = false
		switch group := groupOf[run.Steps[i].ID]; {
		case group != nil && row.Can(squad.ActionRetry):
			row.Note = ""
			group.Steps = append(group.Steps, row)
			n.TakesHint = n.TakesHint || row.Can(squad.ActionHint)
		case row.Can(squad.ActionApprove) && !report.AddsSecret(row.StepStatus):
			n.Approvable = append(n.Approvable, row)
		default:
			n.Others = append(n.Others, row)
		}
	}
	for _, group := range groups {
		if len(group.Steps) > 0 {
			n.Causes = append(n.Causes, group)
		}
	}
	return n
}

// countNeeds counts the steps that need a person, and the run itself if it does.
func countNeeds(run *squad.Status) int {
	count := 0
	if report.WayOn(*run) != "" {
		count++
	}
	for _, step := range run.Steps {
		if step.NeedsPerson() {
			count++
		}
	}
	return count
}

// withCount returns the title of a tab in which so many things need a person.
func withCount(count int, title string) string {
	if count == 0 {
		return title
	}
	return fmt.Sprintf("(%d) %s", count, title)
}
