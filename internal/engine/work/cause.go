package work

import (
	"regexp"
	"strings"
)

var (
	word = regexp.MustCompile(`[\pL\pN_@~./\\+-]*[\pL\pN_/]`)
	// particular matches a word that is a path, a file's name or a commit's id.
	particular = regexp.MustCompile(`[/\\]|\.[a-z][a-z0-9]{0,3}$|^[0-9a-f]{7,}$`)
	number     = regexp.MustCompile(`\d+(\.\d+)*`)
	// particulars matches a list of what has been blanked, as text.List writes it.
	particulars = regexp.MustCompile(`_(,? _)*(,? and _( more)?)?`)
)

// Cause returns what a step's reason has in common with those of the steps that
// failed in the same way: its first error, without paths, numbers and names.
// A reason with no recognised error is taken whole.
func Cause(reason string, isName func(word string) bool) string {
	// The first line is our own summary, which names the step's own command.
	_, output, _ := strings.Cut(reason, "\n")
	lines := outputLines(output)
	if found := findErrors(lines, 1); len(found) > 0 {
		reason = lines[found[0]]
	}
	cause := word.ReplaceAllStringFunc(reason, func(w string) string {
		if isName(w) || particular.MatchString(w) {
			return "_"
		}
		return number.ReplaceAllString(w, "_")
	})
	return particulars.ReplaceAllString(strings.Join(strings.Fields(cause), " "), "_")
}
