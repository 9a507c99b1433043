package squad

import "github.com/ralph-squad/ralph/internal/engine/prompt"

// GoalFromDocument returns a goal for Draft that asks for the work which a document describes.
// The document is quoted as data. The goal may be empty, or may narrow the work.
func GoalFromDocument(goal, document string) string { return prompt.GoalFromDocument(goal, document) }
