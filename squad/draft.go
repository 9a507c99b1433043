package squad

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/prompt"
	"github.com/ralph-squad/ralph/squad/plan"
)

// Draft is a plan that an agent has written.
type Draft struct {
	// Text is the agent's latest try, and Plan is nil unless that is valid.
	Text string
	Plan *plan.Plan
	// Attempts counts the tries that an agent has made.
	Attempts int
	// PassAlready is set with Config.TryDrafts. It holds the ids of the steps of Plan whose
	// acceptance passes before any work.
	PassAlready []string
	Spending
}

// Draft has an agent read the target's files and write a plan for a goal. What
// is wrong with a try goes back to it, up to cfg.Attempts tries in all. None of
// the plan's or the config's commands is run, unless cfg.TryDrafts is set. With
// an error, the Draft still holds what was written and spent.
func (s *Squad) Draft(ctx context.Context, goal string, cfg Config) (Draft, error) {
	written, err := s.control.Draft(ctx, goal, cfg)
	draft := Draft{Text: written.Text, Plan: written.Plan, Attempts: written.Attempts, PassAlready: written.PassAlready}
	if written.Attempts > 0 {
		draft.Spending = spending(written.Usages)
	}
	return draft, err
}

// GoalFromDocument returns a goal for Draft that asks for the work which a document describes.
// The document is quoted as data. The goal may be empty, or may narrow the work.
func GoalFromDocument(goal, document string) string { return prompt.GoalFromDocument(goal, document) }
