package live

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// Bubble Tea removes the colours if NO_COLOR is set or the terminal has none.
// So every meaning must also be carried by a symbol or a word.
var (
	bold  = lipgloss.NewStyle().Bold(true)
	faint = lipgloss.NewStyle().Faint(true)
	green = lipgloss.NewStyle().Foreground(lipgloss.Green)
	red   = lipgloss.NewStyle().Foreground(lipgloss.Red)
	cyan  = lipgloss.NewStyle().Foreground(lipgloss.Cyan)
	amber = lipgloss.NewStyle().Foreground(lipgloss.Yellow)
)

// fit turns text from a plan or an agent into one safe line of exactly this width.
func fit(s string, width int) string {
	s = ansi.Truncate(text.Line(s, 1000), max(width, 0), "…")
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}
