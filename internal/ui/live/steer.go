package live

import (
	"context"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/ralph-squad/ralph/squad"
)

// prompt asks the user for a line of text, or for a yes.
type prompt struct {
	question string
	yesOrNo  bool
	editor   *lineEditor
	// then is called with the text, unless the user backs out.
	then func(text string) tea.Cmd
}

func (m *model) ask(question string, then func(text string) tea.Cmd) {
	m.prompt = &prompt{question: question, editor: newLineEditor("> ", m.width), then: then}
}

func (m *model) onPromptKey(key tea.KeyPressMsg) tea.Cmd {
	open := m.prompt
	switch {
	case open.yesOrNo && key.String() == "y":
		m.prompt = nil
		return open.then("")
	case open.yesOrNo, key.String() == "esc":
		m.prompt = nil
	case key.String() != "enter":
		open.editor.update(key)
	case strings.TrimSpace(open.editor.text()) != "":
		m.prompt = nil
		return open.then(open.editor.text())
	}
	return nil
}

func (m *model) askForAnswer() {
	step := m.selected()
	m.ask(step.ID+" asks: "+step.Question, func(answer string) tea.Cmd {
		return m.send("answer", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Answer(ctx, run, step.ID, answer)
		})
	})
}

// approve lets the selected step start, or its held work merge. Work whose diff
// the user has not opened is shown first.
func (m *model) approve() tea.Cmd {
	step := m.selected()
	if step.Held && m.readSnapshots[step.ID] != step.Snapshot {
		m.openPage(diffPage)
		return nil
	}
	return m.send("approve", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
		if step.Held {
			return sq.ApproveWork(ctx, run, step.ID, step.Snapshot)
		}
		// The list may be a moment behind, and the step's work held by now.
		now, err := sq.Step(run, step.ID)
		if err != nil {
			return nil, err
		}
		if now.Held {
			return nil, errors.New("step " + step.ID + " has work to read first")
		}
		return sq.Approve(ctx, run, step.ID)
	})
}

func (m *model) askForRejection() {
	step := m.selected()
	if !step.Held {
		m.notice = "step " + step.ID + " has no held work to send back"
		return
	}
	m.ask("Reject "+step.ID+". What should its worker change?", func(note string) tea.Cmd {
		return m.send("reject", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Reject(ctx, run, step.ID, note)
		})
	})
}

func (m *model) askForHint() {
	m.ask("Retry "+m.selected().ID+" with this hint:", m.retry)
}

func (m *model) retry(hint string) tea.Cmd {
	step := m.selected()
	return m.send("retry", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
		return sq.RetryWith(ctx, run, squad.RetryOptions{Hint: hint}, step.ID)
	})
}

func (m *model) askToCancel() {
	step := m.selected()
	m.ask("Cancel step "+step.ID+", and those that depend on it? y/n", func(string) tea.Cmd {
		return m.send("cancel", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Cancel(ctx, run, step.ID)
		})
	})
	m.prompt.yesOrNo = true
}

// send has a command for the selected step carried out in the background.
func (m *model) send(name string, command Command) tea.Cmd {
	m.pendingCommands++
	m.notice = "sent: " + name + " " + m.selected().ID
	steer := m.view.Steer
	return func() tea.Msg { return commandDoneMsg{err: steer(command)} }
}
