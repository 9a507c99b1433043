package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// overview returns the lines of the main screen.
func (m *model) overview() []string {
	header := []string{m.titleLine(), m.progressLine(), report.Tally(m.status.Steps)}
	if rest := m.status.Forecast; rest != nil {
		header = append(header, fit(rest.String(), m.width))
	}
	header = append(header, m.doubtLines()...)
	for _, line := range report.KnownFailures(m.status, 5) {
		header = append(header, amber.Render(fit(line, m.width)))
	}
	footer := []string{m.queueLine()}
	if next := m.wayOn(); next != "" {
		footer = append(footer, amber.Render(fit(next, m.width)))
	}
	footer = append(footer, m.promptLines()...)
	listHeight := max(m.height-len(header)-len(footer), 1)
	return slices.Concat(header, m.list(listHeight), footer)
}

// doubtLines returns the first few doubts of the run, and counts the rest.
func (m *model) doubtLines() []string {
	const few = 3
	doubts := report.Doubts(m.status)
	var lines []string
	for i, doubt := range doubts {
		if i == few-1 && len(doubts) > few {
			return append(lines, amber.Render(fit("and "+text.Count(len(doubts)-i, "more doubt"), m.width)))
		}
		lines = append(lines, amber.Render(fit("Doubt: "+doubt, m.width)))
	}
	return lines
}

func (m *model) titleLine() string {
	run := m.status
	state := fmt.Sprintf("  %s %s", run.Run, report.Headline(run.State))
	title := cmp.Or(run.Title, "Plan") + " → " + run.Target
	return bold.Render(fit(title, m.width-len(state))) + state
}

// progressLine returns a bar of the steps that have ended, then the run's time and cost.
func (m *model) progressLine() string {
	run := m.status
	var completed, failed int
	for _, step := range run.Steps {
		switch step.State {
		case squad.StateCompleted:
			completed++
		case squad.StateFailed, squad.StateCanceled:
			failed++
		}
	}
	figures := fmt.Sprintf(" %d/%d  %s", completed, len(run.Steps), m.elapsed(run.Started, run.Ended))
	if report.HasCost(run.Spending) {
		figures += "  cost " + report.Cost(run.Spending)
	}
	barWidth := max(m.width-len(figures), 0)
	completedWidth := barWidth * completed / len(run.Steps)
	endedWidth := barWidth * (completed + failed) / len(run.Steps)
	return green.Render(strings.Repeat("█", completedWidth)) +
		red.Render(strings.Repeat("▒", endedWidth-completedWidth)) +
		faint.Render(strings.Repeat("─", barWidth-endedWidth)) +
		figures
}

// elapsed returns the time from start to end. Without an end it counts up to
// now or, if the run has stopped, up to the run's end.
func (m *model) elapsed(start, end time.Time) string {
	if end.IsZero() && m.status.State == squad.RunRunning {
		end = time.Now()
	}
	end = cmp.Or(end, m.status.Ended)
	if start.IsZero() || end.IsZero() {
		return ""
	}
	return report.Duration(end.Sub(start))
}

func (m *model) queueLine() string {
	var queued []string
	for _, step := range m.status.Steps {
		if step.Phase == squad.PhaseQueued {
			queued = append(queued, step.ID)
		}
	}
	queue := cmp.Or(text.List(queued, 3), "empty")
	news := m.status.Reason
	if m.status.State == squad.RunRunning {
		news = cmp.Or(news, m.mergeNews)
	}
	if m.status.CheckingBase {
		news = "checking the base before any work starts"
	}
	if news != "" {
		queue += " · " + news
	}
	const label = "Merge queue: "
	return bold.Render(label) + fit(queue, m.width-len(label))
}

// promptLines returns the open prompt or, if there is none, the notice and the keys.
func (m *model) promptLines() []string {
	if m.prompt == nil {
		return []string{amber.Render(fit(m.notice, m.width)), faint.Render(m.keyHelp())}
	}
	if m.prompt.yesOrNo {
		return []string{amber.Render(fit(m.prompt.question, m.width))}
	}
	question := text.Line(m.prompt.question, 2000)
	lines := strings.Split(ansi.Wrap(question, m.width, ""), "\n")
	const linesForTheRest = 8
	lines = lines[:min(len(lines), max(m.height-linesForTheRest, 1))]
	for i, line := range lines {
		lines[i] = amber.Render(line)
	}
	return append(lines, m.prompt.editor.line(), faint.Render("enter send  esc back"))
}

func (m *model) keyHelp() string {
	keys := "↑↓ n next  l log  d diff  c checks  " + steeringKeys(m.selected())
	if m.view.Driving {
		return keys + "q plain"
	}
	return keys + "q quit"
}

// stepKeys and runKeys name the key of each action that has one.
var (
	stepKeys = map[squad.Action]string{
		squad.ActionAnswer:  "a answer  ",
		squad.ActionApprove: "a approve  ",
		squad.ActionReject:  "s send back  ",
		squad.ActionRetry:   "r retry  ",
		squad.ActionHint:    "h retry with a hint  ",
		squad.ActionCancel:  "x cancel  ",
	}
	runKeys = map[squad.Action]string{
		squad.ActionResume:      "R resume",
		squad.ActionRaiseBudget: "R raise the budget, and resume",
		squad.ActionLand:        "R land",
	}
)

// steeringKeys names the keys that fit a step.
func steeringKeys(step squad.StepStatus) string {
	var keys strings.Builder
	for _, action := range step.Actions {
		keys.WriteString(stepKeys[action])
	}
	return keys.String()
}

// wayOn says what to do next, where the keys of the selected step do not.
func (m *model) wayOn() string {
	commands := report.Commands{Run: m.status.Run}
	step := m.selected()
	action := report.WayOn(*m.status)
	switch {
	case step.NeedsPerson() && stepKeys[step.Actions[0]] == "":
		return "Next: " + commands.ForSteps(step.Actions[0], step.ID)
	case action != "":
		return "Next: " + cmp.Or(runKeys[action], commands.ForRun(action))
	case m.status.Can(squad.ActionRunAgain):
		return report.RunAgain
	}
	return ""
}
