package live

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/ralph-squad/ralph/squad"
)

// prompt asks for an answer, or for a yes before a step is canceled.
type prompt struct {
	verb Verb
	text string
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if m.notice = ""; name == "ctrl+c" {
		m.interrupted = true
		return tea.Quit
	}
	if m.prompt != nil {
		return m.edit(key)
	}
	if page, ok := map[string]page{"l": logPage, "enter": logPage, "d": diffPage, "c": checksPage}[name]; ok {
		m.pager = &pager{page: page, step: m.chosen(), atEnd: page == logPage}
		m.pager.load(m.view)
		return nil
	}
	if m.pager != nil {
		if name == "q" || name == "esc" {
			m.pager = nil
		} else {
			m.pager.scroll(distance(name, m.height-2))
		}
		return nil
	}
	switch step := m.chosen(); {
	case name == "q":
		return tea.Quit
	case name == "a" && step.Question != "":
		m.prompt = &prompt{verb: VerbAnswer}
	case name == "a" || name == "p":
		return m.order(VerbApprove, "")
	case name == "r":
		return m.order(VerbRetry, "")
	case name == "x":
		m.prompt = &prompt{verb: VerbCancel}
	case name == "n" || name == "tab":
		m.next()
	default:
		if by := distance(name, m.height/2); by != 0 {
			m.cursor, m.moved = min(max(m.cursor+by, 0), len(m.status.Steps)-1), true
		}
	}
	return nil
}

// distance returns how far down a key moves.
func distance(key string, page int) int {
	const far = 1 << 30
	return map[string]int{
		"down": 1, "j": 1, "pgdown": page, "space": page, "end": far, "G": far,
		"up": -1, "k": -1, "pgup": -page, "b": -page, "home": -far, "g": -far,
	}[key]
}

// next goes to the next step that is at work, waits or has failed.
func (m *model) next() {
	steps := m.status.Steps
	for i := 1; i <= len(steps); i++ {
		at := (m.cursor + i) % len(steps)
		if state := steps[at].State; state == squad.StateWorking || state == squad.StateInputRequired || state == squad.StateFailed {
			m.cursor, m.moved = at, true
			return
		}
	}
}

func (m *model) edit(key tea.KeyPressMsg) tea.Cmd {
	p := m.prompt
	switch name := key.String(); {
	case p.verb == VerbCancel && name == "y", p.verb == VerbAnswer && name == "enter" && strings.TrimSpace(p.text) != "":
		m.prompt = nil
		return m.order(p.verb, p.text)
	case p.verb == VerbCancel || name == "esc":
		m.prompt = nil
	case name == "backspace":
		_, size := utf8.DecodeLastRuneInString(p.text)
		p.text = p.text[:len(p.text)-size]
	case name == "ctrl+w":
		p.text = p.text[:strings.LastIndexByte(strings.TrimRight(p.text, " "), ' ')+1]
	case name == "ctrl+u":
		p.text = ""
	default:
		p.text += key.Text
	}
	return nil
}

func (m *model) order(verb Verb, text string) tea.Cmd {
	order, steer := Order{Verb: verb, Step: m.chosen().ID, Text: text}, m.view.Steer
	m.steering, m.notice = m.steering+1, "sent: "+string(verb)+" "+order.Step
	return func() tea.Msg { return steered{steer(order)} }
}
