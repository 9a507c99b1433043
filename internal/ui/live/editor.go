package live

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// lineEditor is where the user types an answer or a search.
type lineEditor struct{ input textinput.Model }

func newLineEditor(prompt string, width int) *lineEditor {
	input := textinput.New()
	input.Prompt = prompt
	// The zero styles are the terminal's own colours, and a cursor that does not
	// blink. The input then has no timers, and so no commands to run.
	input.SetStyles(textinput.Styles{})
	// Ctrl-V would start a clipboard program. The terminal's own paste works.
	input.KeyMap.Paste.SetEnabled(false)
	input.Focus()
	editor := &lineEditor{input: input}
	editor.resize(width)
	return editor
}

func (e *lineEditor) resize(width int) {
	const cursorWidth = 1
	e.input.SetWidth(max(width-len(e.input.Prompt)-cursorWidth, 1))
}

func (e *lineEditor) update(msg tea.Msg) { e.input, _ = e.input.Update(msg) }

func (e *lineEditor) text() string { return e.input.Value() }

func (e *lineEditor) line() string { return e.input.View() }
