package live

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/ralph-squad/ralph/squad"
)

// prompt asks for the answer to a step's question, or for a yes before the step
// is canceled.
type prompt struct {
	verb   squad.Verb
	answer *lineEditor
}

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
	case m.prompt != nil && m.prompt.verb == squad.VerbCancel:
		return m.onCancelKey(name)
	case m.prompt != nil:
		return m.onAnswerKey(key)
	case m.pager != nil && m.pager.searchEditor != nil:
		m.pager.onSearchKey(key)
	case opensPage:
		m.openPage(wantedPage)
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
			return m.send(squad.VerbApprove, "")
		}
		m.openPrompt(squad.VerbAnswer)
	case "p":
		return m.send(squad.VerbApprove, "")
	case "r":
		return m.send(squad.VerbRetry, "")
	case "x":
		m.openPrompt(squad.VerbCancel)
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

func (m *model) openPrompt(verb squad.Verb) {
	m.prompt = &prompt{verb: verb, answer: newLineEditor("> ", m.width)}
}

func (m *model) onCancelKey(name string) tea.Cmd {
	m.prompt = nil
	if name == "y" {
		return m.send(squad.VerbCancel, "")
	}
	return nil
}

func (m *model) onAnswerKey(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "esc":
		m.prompt = nil
	case "enter":
		answer := m.prompt.answer.text()
		if strings.TrimSpace(answer) != "" {
			m.prompt = nil
			return m.send(squad.VerbAnswer, answer)
		}
	default:
		m.prompt.answer.update(key)
	}
	return nil
}

// send has a command for the selected step carried out in the background.
func (m *model) send(verb squad.Verb, answer string) tea.Cmd {
	step := m.selected().ID
	command := squad.Command{Verb: verb, Steps: []string{step}, Text: answer}
	m.pendingCommands++
	m.notice = "sent: " + string(verb) + " " + step
	steer := m.view.Steer
	return func() tea.Msg { return commandDoneMsg{err: steer(command)} }
}
