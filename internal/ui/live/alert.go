package live

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// need is something that only a person can settle.
type need struct {
	what string
	// attempts tells a need from the same one of an earlier attempt.
	attempts int
}

// takeAlert returns a notification and a bell if the run has come to need a
// person since the last call, and otherwise "".
func (m *model) takeAlert() string {
	var news []string
	current := map[need]bool{}
	for _, n := range needsOf(m.status) {
		current[n] = true
		if !m.alerted[n] {
			news = append(news, n.what)
		}
	}
	m.alerted = current
	if len(news) == 0 {
		return ""
	}
	message := "Ralph: " + text.Line(news[0], 120)
	if len(news) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(news)-1)
	}
	return ansi.Notify(message) + "\a"
}

// alertOf words what a step needs. That of a taken step is left out, since the person knows.
func alertOf(step squad.StepStatus) string {
	switch {
	case !step.NeedsPerson() || step.Taken:
		return ""
	case step.Held:
		return "is held for your review"
	case step.Can(squad.ActionAnswer):
		return "has a question"
	case step.Can(squad.ActionApprove):
		return "waits for you"
	}
	return "has failed"
}

// needsOf names steps by their ids alone, since a notification may show on a locked screen.
func needsOf(run *squad.Status) []need {
	var needs []need
	for _, step := range run.Steps {
		if what := alertOf(step); what != "" {
			needs = append(needs, need{what: "step " + step.ID + " " + what, attempts: step.Attempts})
		}
	}
	if len(needs) == 0 && run.State == squad.RunWaiting {
		needs = append(needs, need{what: "run " + run.Run + " waits for you"})
	}
	return needs
}
