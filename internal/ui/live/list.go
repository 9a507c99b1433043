package live

import (
	"cmp"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// row is one line of the list of steps.
type row struct {
	kind rowKind
	// step is an index into the run's steps.
	step int
}

type rowKind int

const (
	// headingRow names the group that begins with the step.
	headingRow rowKind = iota
	stepRow
	noteRow
)

// list returns the visible part of the list of steps, as exactly height lines.
func (m *model) list(height int) []string {
	rows := m.rows()
	m.scrollToCursor(rows, height)
	idWidth := 0
	for _, step := range m.status.Steps {
		idWidth = max(idWidth, len(step.ID))
	}
	idWidth = min(idWidth, m.width/4)
	labelWidth := report.LabelWidth(m.status.Steps)

	lines := make([]string, height)
	for i, r := range rows[m.topRow:min(m.topRow+height, len(rows))] {
		step := m.status.Steps[r.step]
		switch r.kind {
		case headingRow:
			lines[i] = bold.Render(fit(step.Group, m.width))
		case stepRow:
			lines[i] = m.stepLine(step, idWidth, labelWidth, r.step == m.cursor)
		case noteRow:
			const margin = "    "
			lines[i] = margin + faint.Render(fit(m.note(step), m.width-len(margin)))
		}
	}
	return lines
}

func (m *model) rows() []row {
	rows := make([]row, 0, len(m.status.Steps))
	group := ""
	for i, step := range m.status.Steps {
		if step.Group != "" && step.Group != group {
			rows = append(rows, row{kind: headingRow, step: i})
		}
		group = step.Group
		rows = append(rows, row{kind: stepRow, step: i})
		if m.note(step) != "" {
			rows = append(rows, row{kind: noteRow, step: i})
		}
	}
	return rows
}

// scrollToCursor sets topRow so that the rows of the selected step are visible.
func (m *model) scrollToCursor(rows []row, height int) {
	var start, end int
	for i, r := range rows {
		if r.step < m.cursor {
			start = i + 1
		}
		if r.step <= m.cursor {
			end = i + 1
		}
	}
	// A cursor that follows the work stays in the upper half, to show what comes next.
	if !m.cursorMoved && end+height/2 > m.topRow+height {
		m.topRow = start - 2
	}
	m.topRow = max(m.topRow, end-height)
	m.topRow = min(m.topRow, start, len(rows)-height)
	m.topRow = max(m.topRow, 0)
}

// note returns the latest news of a step that is not complete.
func (m *model) note(step squad.StepStatus) string {
	switch {
	case step.Broken:
		return step.Reason
	case step.State == squad.StateCompleted && len(step.Doubts) > 0:
		return "in doubt: " + step.Doubts[0].Text
	case step.State == squad.StateCompleted || step.Outcome == squad.OutcomeSkipped:
		return ""
	case step.Phase == squad.PhaseWorking && !step.Interrupted:
		return cmp.Or(m.updates[step.ID], step.Reason)
	}
	return step.Reason
}

func (m *model) stepLine(step squad.StepStatus, idWidth, labelWidth int, selected bool) string {
	// fixedWidth is that of the pointer, the symbol, the label and four spaces.
	fixedWidth := 1 + 1 + labelWidth + 4
	figures := m.stepFigures(step)
	title := step.Title
	if step.Worker != "" {
		title = "@" + step.Worker + " " + title
	}
	name := fit(step.ID, idWidth) + " " + fit(title, m.width-idWidth-len(figures)-fixedWidth)
	pointer := " "
	if selected {
		pointer = "›"
		name = bold.Render(name)
	}
	symbol, style := stepSymbol(step)
	label := style.Render(fit(report.Label(step), labelWidth))
	return fmt.Sprintf("%s %s %s %s%s", pointer, style.Render(symbol), name, label, figures)
}

// stepFigures returns the columns of time, attempt and cost, if there is room for them.
func (m *model) stepFigures(step squad.StepStatus) string {
	if m.width < 60 {
		return ""
	}
	var attempt, cost string
	if step.Attempts > 1 {
		attempt = fmt.Sprint("try ", step.Attempts)
	}
	if report.HasCost(step.Spending) {
		cost = strings.Replace(report.Cost(step.Spending), " + unknown", "+", 1)
	}
	return fmt.Sprintf(" %6s %-5s %7s", m.elapsed(step.Started, step.Ended), attempt, cost)
}

func stepSymbol(step squad.StepStatus) (string, lipgloss.Style) {
	switch {
	case step.Outcome == squad.OutcomeFailed || step.Broken:
		return "✗", red
	case step.State == squad.StateCompleted && len(step.Doubts) > 0:
		return "!", amber
	case step.State == squad.StateCompleted:
		return "✓", green
	case step.Outcome == squad.OutcomeWaiting || step.Interrupted:
		return "?", amber
	case step.State == squad.StateWorking:
		return "●", cyan
	}
	return "·", faint
}
