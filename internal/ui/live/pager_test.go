package live

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/squad"
)

// reversed matches text in reverse video, which marks the selected match.
var reversed = regexp.MustCompile("\x1b\\[7m([^\x1b]*)")

// typeKeys sends keys to a pager. "\r" is Enter and "\x1b" is Escape.
func typeKeys(m *model, keys string) {
	for _, r := range keys {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r == tea.KeyEnter || r == tea.KeyEscape {
			key.Text = ""
		}
		m.onKey(key)
	}
}

func TestSearchInThePager(t *testing.T) {
	var log strings.Builder
	special := map[int]string{
		10: "first Needle",
		20: strings.Repeat("日", 28) + "wrapped(.*)",
		40: "second needle",
		60: "third NEEDLE",
	}
	for n := range 100 {
		fmt.Fprintf(&log, "%s\n", special[n])
	}
	for name, c := range map[string]struct {
		keys, selected, status string
		follows                bool
	}{
		"from the top":                  {keys: "g/needle\r", selected: "Needle", status: "3 matches"},
		"from the end, it starts again": {keys: "/needle\r", selected: "Needle"},
		"next":                          {keys: "g/needle\rn", selected: "needle"},
		"next after the last":           {keys: "g/needle\rnnn", selected: "Needle"},
		"previous":                      {keys: "g/needle\rnnN", selected: "needle"},
		"previous from the end":         {keys: "/needle\rGN", selected: "NEEDLE"},
		"a capital makes case matter":   {keys: "/NEEDLE\r", selected: "NEEDLE", status: "1 match "},
		"plain text across a wrap":      {keys: "/wrapped(.*)\r", selected: "wrapped(.*)", status: "1 match "},
		"just after a wrap":             {keys: "/ped(\r", selected: "ped("},
		"no match":                      {keys: "/qlcd\rnN", status: "0 matches for /qlcd"},
		"cleared":                       {keys: "/needle\r\x1bG", status: "/ search", follows: true},
		"given up":                      {keys: "/needle\x1b", status: "/ search", follows: true},
	} {
		t.Run(name, func(t *testing.T) {
			m := &model{pager: newPager(logPage, squad.StepStatus{ID: "1"}, 60, 10)}
			m.pager.setContent(log.String())
			typeKeys(m, "G"+c.keys)
			selected := ""
			for _, match := range reversed.FindAllStringSubmatch(m.pager.viewport.View(), -1) {
				selected += match[1]
			}
			if selected != c.selected {
				t.Errorf("selected %q, want %q", selected, c.selected)
			}
			if status := ansi.Strip(m.pager.statusLine()); !strings.Contains(status, c.status) {
				t.Errorf("the status line is %q, want %q in it", status, c.status)
			}
			if m.pager.followsLog() != c.follows {
				t.Errorf("follows the log: %t, want %t", m.pager.followsLog(), c.follows)
			}
		})
	}
}
