// Package trailers writes and finds the lines that mark a commit as the work of a step.
package trailers

import (
	"fmt"
	"regexp"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// Format returns the trailers of a step's commit.
func Format(run, step string) string {
	return fmt.Sprintf("Ralph-Run: %s\nRalph-Step: %s", run, text.Line(step, 500))
}

// pattern also matches the indented trailers that `git merge --squash` writes.
var pattern = regexp.MustCompile(`(?m)^(?: {4})*Ralph-Run: (.+)\n(?: {4})*Ralph-Step: (.+)$`)

// Find returns the trailers of each step that a commit message names, as Format
// writes them. A squashed commit names several.
func Find(message string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(message, -1) {
		found = append(found, Format(match[1], match[2]))
	}
	return found
}
