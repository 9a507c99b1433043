package work

import (
	"slices"
	"strings"
)

// QuestionMark starts the line with which a worker asks a question.
const QuestionMark = "RALPH_QUESTION:"

// Questions returns the questions that end a worker's output, in order.
func Questions(output string) []string {
	var asked []string
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		// Models like to set the line in bold or as code.
		line = strings.TrimLeft(strings.TrimSpace(line), "*`")
		if line == "" {
			continue
		}
		question, isQuestion := strings.CutPrefix(line, QuestionMark)
		if !isQuestion {
			break
		}
		question = strings.Trim(strings.TrimLeft(question, "`"), "*")
		asked = append(asked, strings.TrimSpace(question))
	}
	slices.Reverse(asked)
	return asked
}
