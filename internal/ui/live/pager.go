package live

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// pager shows one page of a step.
type pager struct {
	page    page
	step    squad.StepStatus
	content string
	// wrapped holds the content's rows at this width.
	wrapped []string
	width   int
	top     int
	// atEnd keeps the last row in sight.
	atEnd bool
}

func (p *pager) load(v View) {
	content, err := v.readPage(p.page, p.step.ID)
	if err != nil {
		content = err.Error()
	}
	if strings.TrimSpace(content) == "" {
		content = "(nothing)"
	}
	if content = text.Safe(content); content != p.content {
		p.content, p.width = content, 0
	}
}

func (p *pager) scroll(by int) {
	p.top, p.atEnd = max(p.top+by, 0), p.atEnd && by >= 0
}

func (p *pager) wrap(width int) {
	p.wrapped, p.width = nil, width
	for _, line := range report.DiffLines(p.content) {
		var style ansi.Style
		if p.page == diffPage {
			style = map[string]ansi.Style{"added": green, "removed": red, "hunk": cyan, "file": bold}[line.Kind]
		}
		for row := range strings.SplitSeq(ansi.Hardwrap(strings.ReplaceAll(line.Text, "\t", "    "), width, true), "\n") {
			p.wrapped = append(p.wrapped, paint(style, row))
		}
	}
}

func (p *pager) lines(width, height int) []string {
	if p.width != width {
		p.wrap(width)
	}
	room := max(height-2, 1)
	if last := max(len(p.wrapped)-room, 0); p.atEnd || p.top >= last {
		p.top, p.atEnd = last, true
	}
	end := min(p.top+room, len(p.wrapped))
	lines := make([]string, room+2)
	lines[0] = paint(bold, fmt.Sprintf("%s of %s: %s", p.page, text.Line(p.step.ID, 40), text.Line(p.step.Title, 200)))
	copy(lines[1:], p.wrapped[p.top:end])
	lines[room+1] = paint(faint, fmt.Sprintf("%d/%d  ↑↓ space b g G scroll  l log  d diff  c checks  q back", end, len(p.wrapped)))
	return lines
}
