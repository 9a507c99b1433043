package work

import "strings"

// NoChangeMark starts the line with which an agent says why a step needs no change.
const NoChangeMark = "RALPH_NO_CHANGE:"

// DeclaresNoChange reports whether an agent's last line has the mark and a reason.
func DeclaresNoChange(output string) bool {
	output = strings.TrimSpace(output)
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	// Models like to set the line in bold or as code.
	const decoration = "*` \t"
	reason, isMarked := strings.CutPrefix(strings.TrimLeft(lastLine, decoration), NoChangeMark)
	return isMarked && strings.Trim(reason, decoration) != ""
}
