package live

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// pager shows one page of a step, between a title line and a status line.
type pager struct {
	page     page
	step     squad.StepStatus
	viewport viewport.Model

	// content is the page's text. The viewport holds it wrapped into rows.
	content string
	// wraps holds the offsets in content at which a long line goes on in a new row.
	wraps []int

	// searchEditor is set while the user types a search.
	searchEditor *lineEditor
	// search is the current search. Its query is empty if there is none.
	search search
}

var diffStyles = map[report.DiffKind]lipgloss.Style{
	report.DiffFile:    bold,
	report.DiffHunk:    cyan,
	report.DiffAdded:   green,
	report.DiffRemoved: red,
}

func newPager(which page, step squad.StepStatus, width, height int) *pager {
	p := &pager{page: which, step: step, viewport: viewport.New()}
	p.viewport.HighlightStyle = lipgloss.NewStyle().Underline(true).Bold(true)
	p.viewport.SelectedHighlightStyle = lipgloss.NewStyle().Reverse(true)
	p.resize(width, height)
	return p
}

func (p *pager) setContent(content string) {
	content = strings.ReplaceAll(text.Safe(content), "\t", "    ")
	if content != p.content {
		p.content = content
		p.layOut()
	}
}

func (p *pager) resize(width, height int) {
	wasFollowing := p.followsLog()
	const titleAndStatus = 2
	p.viewport.SetWidth(width)
	p.viewport.SetHeight(max(height-titleAndStatus, 1))
	if p.searchEditor != nil {
		p.searchEditor.resize(width)
	}
	p.layOut()
	if wasFollowing {
		p.viewport.GotoBottom()
	}
}

// layOut wraps the content into the viewport's rows. The viewport can wrap lines
// itself, but then it cannot scroll to a match, and it measures them all at every key.
func (p *pager) layOut() {
	var rows []string
	var kinds []report.DiffKind
	p.wraps = nil
	offset := 0
	for _, line := range report.DiffLines(p.content) {
		wrapped := ansi.Hardwrap(line.Text, p.viewport.Width(), true)
		for i, row := range strings.Split(wrapped, "\n") {
			if i > 0 {
				p.wraps = append(p.wraps, offset)
			}
			rows = append(rows, row)
			kinds = append(kinds, line.Kind)
			offset += len(row)
		}
		offset += len("\n")
	}
	p.viewport.SetContentLines(rows)
	if p.page == diffPage {
		p.viewport.StyleLineFunc = func(row int) lipgloss.Style { return diffStyles[kinds[row]] }
	}
	p.find(p.search.query)
}

// followsLog reports whether the page should grow with the step's log. It holds
// still while the user reads further up, or searches.
func (p *pager) followsLog() bool {
	return p.page == logPage && p.viewport.AtBottom() && p.search.query == ""
}

// reviews reports whether the page is the diff of held work.
func (p *pager) reviews() bool { return p.page == diffPage && p.step.Held }

// onKey handles a key, and reports whether the pager stays open.
func (p *pager) onKey(key tea.KeyPressMsg) (open bool) {
	switch key.String() {
	case "q":
		return false
	case "esc":
		if p.search.query == "" {
			return false
		}
		p.find("")
	case "/":
		p.searchEditor = newLineEditor("/", p.viewport.Width())
	case "n":
		p.viewport.HighlightNext()
	case "N":
		p.previousMatch()
	case "home", "g":
		p.viewport.GotoTop()
	case "end", "G":
		p.viewport.GotoBottom()
	default:
		p.viewport, _ = p.viewport.Update(key) // a viewport has no commands
	}
	return true
}

func (p *pager) lines() []string {
	title := fmt.Sprintf("%s of %s: %s", p.page, text.Line(p.step.ID, 40), text.Line(p.step.Title, 200))
	lines := []string{bold.Render(title)}
	lines = append(lines, strings.Split(p.viewport.View(), "\n")...)
	return append(lines, p.statusLine())
}

func (p *pager) statusLine() string {
	if p.searchEditor != nil {
		return p.searchEditor.line()
	}
	total := p.viewport.TotalLineCount()
	lastVisible := min(p.viewport.YOffset()+p.viewport.Height(), total)
	position := fmt.Sprintf("%d/%d  ", lastVisible, total)
	if p.search.query == "" && p.reviews() {
		keys := "a approve"
		if p.step.Can(squad.ActionReject) {
			keys += "  s send back"
		}
		return faint.Render(position+"↑↓ / search  c checks  q back  ") + amber.Render(keys)
	}
	if p.search.query == "" {
		return faint.Render(position + "↑↓ space b g G scroll  / search  l log  d diff  c checks  q back")
	}
	result := fmt.Sprintf("%s for /%s", text.Count(p.search.matches, "match"), text.Line(p.search.query, 24))
	return faint.Render(position) + amber.Render(result) + faint.Render("  n next  N previous  esc clear")
}
