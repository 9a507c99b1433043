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

// Bubble Tea takes the colours out where NO_COLOR or the terminal says so.
// Symbols and words carry every meaning without them.
var (
	bold, faint = ansi.Style{}.Bold(), ansi.Style{}.Faint()
	green, red  = ansi.Style{}.ForegroundColor(ansi.Green), ansi.Style{}.ForegroundColor(ansi.Red)
	cyan, amber = ansi.Style{}.ForegroundColor(ansi.Cyan), ansi.Style{}.ForegroundColor(ansi.Yellow)
)

func paint(style ansi.Style, s string) string {
	if style == nil || s == "" {
		return s
	}
	return style.Styled(s)
}

// fit makes text from a plan or an agent one line of exactly this width.
func fit(s string, width int) string {
	s = ansi.Truncate(text.Line(s, 1000), max(width, 0), "…")
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}

func (m *model) frame(lines []string) string {
	lines = lines[:min(len(lines), m.height)]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	return strings.Join(lines, "\n")
}

func (m *model) overview() []string {
	head, foot := m.head(), m.foot()
	return slices.Concat(head, m.body(max(m.height-len(head)-len(foot), 1)), foot)
}

func (m *model) head() []string {
	run := m.status
	about := fmt.Sprintf("  %s %s", run.Run, report.Headline(run.State))
	title := paint(bold, fit(cmp.Or(run.Title, "Plan")+" → "+run.Target, m.width-len(about))) + about
	complete, lost := 0, 0
	for _, step := range run.Steps {
		switch step.State {
		case squad.StateCompleted:
			complete++
		case squad.StateFailed, squad.StateCanceled:
			lost++
		}
	}
	figures := fmt.Sprintf(" %d/%d  %s", complete, len(run.Steps), m.elapsed(run.Started, run.Ended))
	if report.Spent(run.Spending) {
		figures += "  cost " + report.Cost(run.Spending)
	}
	width := max(m.width-len(figures), 0)
	good, ended := width*complete/len(run.Steps), width*(complete+lost)/len(run.Steps)
	bar := paint(green, strings.Repeat("█", good)) + paint(red, strings.Repeat("▒", ended-good)) + paint(faint, strings.Repeat("─", width-ended))
	return []string{title, bar + figures, report.Tally(run.Steps)}
}

// elapsed stops the clock where the run has stopped.
func (m *model) elapsed(from, to time.Time) string {
	if to.IsZero() && m.status.State == squad.RunRunning {
		to = time.Now()
	}
	if to = cmp.Or(to, m.status.Ended); from.IsZero() || to.IsZero() {
		return ""
	}
	return report.Clock(to.Sub(from))
}

// row is one line of the list. Only those in sight are drawn.
type row struct {
	step          int
	heading, note bool
}

func (m *model) body(room int) []string {
	steps := m.status.Steps
	rows := make([]row, 0, len(steps)+room)
	first, last, idWidth := 0, 0, 0
	for i, step := range steps {
		start := len(rows)
		if step.Group != "" && (i == 0 || step.Group != steps[i-1].Group) {
			rows = append(rows, row{step: i, heading: true})
		}
		if rows = append(rows, row{step: i}); m.note(step) != "" {
			rows = append(rows, row{step: i, note: true})
		}
		if idWidth = max(idWidth, len(step.ID)); i == m.cursor {
			first, last = start, len(rows)
		}
	}
	// While the cursor follows the work, what comes after it matters most.
	if !m.moved && last+room/2 > m.top+room {
		m.top = first - 2
	}
	m.top = max(min(max(m.top, last-room), first, len(rows)-room), 0)
	lines := make([]string, room)
	for i, r := range rows[m.top:min(m.top+room, len(rows))] {
		switch step := steps[r.step]; {
		case r.heading:
			lines[i] = paint(bold, fit(step.Group, m.width))
		case r.note:
			lines[i] = "    " + paint(faint, fit(m.note(step), m.width-4))
		default:
			lines[i] = m.line(step, min(idWidth, m.width/4), r.step == m.cursor)
		}
	}
	return lines
}

// note is the latest that is known of a step which is not complete.
func (m *model) note(step squad.StepStatus) string {
	switch {
	case step.State == squad.StateCompleted || step.Outcome == squad.OutcomeSkipped:
		return ""
	case step.Phase == squad.PhaseWorking:
		return cmp.Or(m.latest[step.ID], step.Reason)
	}
	return step.Reason
}

func (m *model) line(step squad.StepStatus, idWidth int, chosen bool) string {
	symbol, style := "·", faint
	switch {
	case step.State == squad.StateCompleted:
		symbol, style = "✓", green
	case step.Outcome == squad.OutcomeFailed:
		symbol, style = "✗", red
	case step.Outcome == squad.OutcomeWaiting:
		symbol, style = "?", amber
	case step.State == squad.StateWorking:
		symbol, style = "●", cyan
	}
	var try, cost string
	if step.Attempts > 1 {
		try = fmt.Sprint("try ", step.Attempts)
	}
	if step.KnownCostUSD > 0 || step.CostUSD == nil {
		cost = strings.Replace(report.Cost(step.Spending), " + unknown", "+", 1)
	}
	figures := fmt.Sprintf(" %6s %-5s %7s", m.elapsed(step.Started, step.Ended), try, cost)
	if m.width < 60 {
		figures = ""
	}
	mark, name := " ", fit(step.ID, idWidth)+" "+fit(step.Title, m.width-idWidth-len(figures)-15)
	if chosen {
		mark, name = "›", paint(bold, name)
	}
	return fmt.Sprintf("%s %s %s %s%s", mark, paint(style, symbol), name, paint(style, fit(report.Label(step), 9)), figures)
}

func (m *model) foot() []string {
	var queued []string
	for _, step := range m.status.Steps {
		if step.Phase == squad.PhaseQueued {
			queued = append(queued, step.ID)
		}
	}
	queue := cmp.Or(text.List(queued, 3), "empty")
	if latest := cmp.Or(m.status.Reason, m.merging); latest != "" {
		queue += " · " + latest
	}
	lines := []string{paint(bold, "Merge queue: ") + fit(queue, m.width-13)}
	switch step := m.chosen(); {
	case m.prompt == nil:
		leave := "q quit"
		if m.view.Driving {
			leave = "q plain"
		}
		return append(lines, paint(amber, fit(m.notice, m.width)),
			paint(faint, "↑↓ n next  l log  d diff  c checks  a answer/approve  r retry  x cancel  "+leave))
	case m.prompt.verb == VerbCancel:
		return append(lines, paint(amber, fit("Cancel step "+step.ID+", and those that depend on it? y/n", m.width)))
	default:
		question := strings.Split(ansi.Wrap(text.Line(step.ID+" asks: "+step.Question, 2000), m.width, ""), "\n")
		for _, line := range question[:min(len(question), max(m.height-8, 1))] {
			lines = append(lines, paint(amber, line))
		}
		typed := strings.NewReplacer("\n", "↵", "\t", " ").Replace(text.Safe(m.prompt.text))
		return append(lines, "> "+ansi.TruncateLeft(typed, ansi.StringWidth(typed)-m.width+4, "…")+"▏", paint(faint, "enter send  esc back"))
	}
}
