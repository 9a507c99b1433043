package live

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// pageKeys holds the keys that open a page, from the list or from another page.
var pageKeys = map[string]page{"l": logPage, "enter": logPage, "d": diffPage, "c": checksPage}

func (m *model) onKey(key tea.KeyPressMsg) tea.Cmd {
	m.notice = ""
	name := key.String()
	wantedPage, opensPage := pageKeys[name]
	switch {
	case name == "ctrl+c":
		m.interrupted = true
		return tea.Quit
	case m.prompt != nil:
		return m.onPromptKey(key)
	case m.pager != nil && m.pager.searchEditor != nil:
		m.pager.onSearchKey(key)
	case opensPage:
		m.openPage(wantedPage)
	case m.pager != nil && m.pager.reviews() && (name == "a" || name == "s"):
		m.pager = nil
		return m.onListKey(name)
	case m.pager != nil:
		if !m.pager.onKey(key) {
			m.pager = nil
		}
	default:
		return m.onListKey(name)
	}
	return nil
}

func (m *model) onListKey(name string) tea.Cmd {
	switch name {
	case "q":
		return tea.Quit
	case "a":
		if m.selected().Question == "" {
			return m.approve()
		}
		m.askForAnswer()
	case "p":
		return m.approve()
	case "s":
		m.askForRejection()
	case "r":
		return m.retry("")
	case "R":
		return m.goOn()
	case "h":
		m.askForHint()
	case "x":
		m.askToCancel()
	case "n", "tab":
		m.selectNextOfInterest()
	case "down", "j":
		m.moveCursor(m.cursor + 1)
	case "up", "k":
		m.moveCursor(m.cursor - 1)
	case "pgdown", "space":
		m.moveCursor(m.cursor + m.height/2)
	case "pgup", "b":
		m.moveCursor(m.cursor - m.height/2)
	case "home", "g":
		m.moveCursor(0)
	case "end", "G":
		m.moveCursor(len(m.status.Steps) - 1)
	}
	return nil
}

// moveCursor selects the step at an index, or the nearest one that exists.
func (m *model) moveCursor(index int) {
	m.cursor = min(max(index, 0), len(m.status.Steps)-1)
	m.cursorMoved = true
}

// selectNextOfInterest moves to the next step that is working, waiting for the
// user or failed. After the last step it goes on with the first.
func (m *model) selectNextOfInterest() {
	steps := m.status.Steps
	for distance := 1; distance <= len(steps); distance++ {
		index := (m.cursor + distance) % len(steps)
		if slices.Contains(statesOfInterest, steps[index].State) {
			m.moveCursor(index)
			return
		}
	}
}

func (m *model) openPage(which page) {
	m.pager = newPager(which, m.selected(), m.width, m.height)
	if which == diffPage {
		// The status is older than the diff that is read now. So if the work has
		// changed in between, an approval is refused.
		m.readSnapshots[m.selected().ID] = m.selected().Snapshot
	}
	m.loadPage()
	if which == logPage {
		m.pager.viewport.GotoBottom()
	}
}

func (m *model) loadPage() {
	content, err := m.view.readPage(m.pager.page, m.pager.step.ID)
	if err != nil {
		content = err.Error()
	}
	if strings.TrimSpace(content) == "" {
		content = "(nothing)"
	}
	m.pager.setContent(content)
}
