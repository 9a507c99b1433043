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

// Work is a step that a commit names, with the key by which any clone can know it.
type Work struct{ Run, Step, Key string }

// FormatKey returns the trailer that follows those of Format, or "" if there is no key.
func FormatKey(key string) string {
	if key == "" {
		return ""
	}
	return "\nRalph-Key: " + key
}

var withKey = regexp.MustCompile(pattern.String() + `\n(?: {4})*Ralph-Key: (.+)$`)

// FindWork returns the steps that a commit message names with a key.
func FindWork(message string) []Work {
	var found []Work
	for _, match := range withKey.FindAllStringSubmatch(message, -1) {
		found = append(found, Work{Run: match[1], Step: match[2], Key: match[3]})
	}
	return found
}

// Step returns the id of the first step that a commit message names, or "".
func Step(message string) string {
	if match := pattern.FindStringSubmatch(message); match != nil {
		return match[2]
	}
	return ""
}

// SquashedKey starts the trailer that names the tip of the branch that a commit squashes.
const SquashedKey = "Ralph-Squashed: "

var squashed = regexp.MustCompile(`(?m)^` + SquashedKey + `([0-9a-f]{40,64})$`)

// Squashed returns the commit that a message's SquashedKey names, or "".
func Squashed(message string) string {
	if match := squashed.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}
