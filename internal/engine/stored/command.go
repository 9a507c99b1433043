package stored

import (
	"encoding/json"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// CommandDetails is the text of a stored command that is no answer or rejection.
type CommandDetails struct {
	sched.Details
	// Steps holds the steps to add to the run.
	Steps []plan.Step `json:"steps,omitempty"`
	// Plan holds all the steps of an edited plan.
	Plan []plan.Step `json:"plan,omitempty"`
	// Undoes holds the steps that the one new step reverts, by the change in Work.
	Undoes []string `json:"undoes,omitempty"`
}

// Encode returns the details as the text of a command.
func (details CommandDetails) Encode() string {
	encoded, _ := json.Marshal(details) // it holds only plain data
	return string(encoded)
}

// Command returns the row of a command.
func Command(verb sched.Verb, text string, steps ...string) store.Command {
	return store.Command{Verb: store.Verb(verb), Tasks: steps, Text: text}
}
