package live

import (
	"context"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/ralph-squad/ralph/internal/ui/report"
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
		return m.decide(squad.VerbAnswer, step, answer)
	})
}

// decide sends a command that is refused if the step has changed since it was shown.
func (m *model) decide(verb squad.Verb, step squad.StepStatus, text string) tea.Cmd {
	command := squad.Command{Verb: verb, Steps: []string{step.ID}, Asked: []string{step.Asked()}, Text: text}
	name := string(verb) + " " + step.ID
	return m.send(name, func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
		return sq.Do(ctx, run, command)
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
	return m.decide(squad.VerbApprove, step, "")
}

func (m *model) askForRejection() {
	step := m.selected()
	switch {
	case step.Can(squad.ActionReject):
		m.ask("Reject "+step.ID+". What should its worker change?", func(note string) tea.Cmd {
			return m.decide(squad.VerbReject, step, note)
		})
	case step.Held:
		m.notice = "step " + step.ID + " has no agent to send its work back to: x cancels it"
	default:
		m.notice = "step " + step.ID + " has no held work to send back"
	}
}

// goOn has a stopped run go on in the way that is open.
func (m *model) goOn() tea.Cmd {
	resume := func(limits squad.Limits) tea.Cmd {
		return m.send("resume", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Resume(ctx, run, limits)
		})
	}
	switch report.WayOn(*m.status) {
	case squad.ActionResume:
		return resume(squad.Limits{})
	case squad.ActionLand:
		return m.send("land", func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Land(ctx, run)
		})
	case squad.ActionRaiseBudget:
		m.ask("The whole run's new budget, in dollars:", func(typed string) tea.Cmd {
			budget, err := strconv.ParseFloat(strings.Trim(typed, " $"), 64)
			if err != nil {
				m.notice = "a budget is a number, such as 20"
				return nil
			}
			return resume(squad.Limits{Budget: &budget})
		})
	}
	return nil
}

func (m *model) askForHint() {
	m.ask("Retry "+m.selected().ID+" with this hint:", m.retry)
}

func (m *model) retry(hint string) tea.Cmd {
	step := m.selected()
	return m.send("retry "+step.ID, func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
		return sq.RetryWith(ctx, run, squad.RetryOptions{Hint: hint}, step.ID)
	})
}

func (m *model) askToCancel() {
	step := m.selected()
	m.ask("Cancel step "+step.ID+", and those that depend on it? y/n", func(string) tea.Cmd {
		return m.send("cancel "+step.ID, func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Cancel(ctx, run, step.ID)
		})
	})
	m.prompt.yesOrNo = true
}

// send has a command carried out in the background.
func (m *model) send(name string, command Command) tea.Cmd {
	m.pendingCommands++
	m.notice = "sent: " + name
	steer := m.view.Steer
	return func() tea.Msg { return commandDoneMsg{err: steer(command)} }
}
