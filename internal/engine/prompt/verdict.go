package prompt

import (
	"regexp"
	"slices"
	"strings"
)

// Verdict is what a reviewer has decided.
type Verdict int

// The verdicts.
const (
	NoVerdict Verdict = iota
	Approved
	Rejected
)

var (
	// verdictLine matches a line that starts with a verdict, with or without our mark.
	verdictLine = regexp.MustCompile(
		"^[ \t*`#]*(?:(RALPH_REVIEW)|(?i:verdict))?[ \t*`:]*(APPROVE|REJECT)(?:E?D)?\\b[ \t\r*`.!]*?(|[^ \t\r*`.!].*)$")
	// condition matches the words that make an approval depend on something.
	condition = regexp.MustCompile(
		`(?i)\b(if|once|only|unless|until|when|after|but|provided|pending|subject|assuming|would|cannot|not)\b|\?`)
)

// statement is a line of a review that starts with a verdict.
type statement struct {
	rejects bool
	// marked is set if the line has our mark.
	marked bool
	// remark is what follows the verdict on its line.
	remark string
}

func readStatement(line string) (statement, bool) {
	match := verdictLine.FindStringSubmatch(line)
	if match == nil {
		return statement{}, false
	}
	return statement{marked: match[1] != "", rejects: match[2] == "REJECT", remark: match[3]}, true
}

// approves is false for a sentence that merely starts with the word, and for an approval with a condition.
func (s statement) approves() bool {
	if s.rejects || condition.MatchString(s.remark) {
		return false
	}
	return s.marked || s.remark == "" || strings.IndexAny(s.remark, "(:-–—") == 0
}

// ReadVerdict returns a review's verdict. A rejection stands, whatever follows
// it, unless the review ends with the very line that the prompt asks for.
func ReadVerdict(review string) Verdict {
	lines := strings.Split(strings.TrimSpace(review), "\n")
	found := NoVerdict
	for i, line := range lines {
		s, isStatement := readStatement(line)
		isFinalWord := s.marked && s.remark == "" && i == len(lines)-1
		switch {
		case !isStatement:
		case s.rejects:
			found = Rejected
		case s.approves() && (found != Rejected || isFinalWord):
			found = Approved
		}
	}
	return found
}

// ReviewReasons returns a review without the lines that hold only a verdict.
func ReviewReasons(review string) string {
	lines := slices.DeleteFunc(strings.Split(review, "\n"), func(line string) bool {
		s, isStatement := readStatement(line)
		return isStatement && s.remark == ""
	})
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
