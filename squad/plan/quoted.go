package plan

import (
	"regexp"
	"strings"
)

// Workflow files have `run:` and `paths:` too, so a plan may well quote them.
// A mark is quoted when the sentence around it needs it as one of its words.

var (
	// Marks with only this between them stand together: in one sentence, or after it.
	markJoint = regexp.MustCompile(`^[ \t,]*((and|or)[ \t]+)?$`)
	// No sentence ends with one of these words.
	openEnd = regexp.MustCompile(`(?i)(^|[\s(])(with|to|as|of|the|an|like|using|containing|says|e\.g\.,?|i\.e\.,?)\s+$`)
	// A sentence starts after a full stop, or at the start of an item.
	sentenceStart = regexp.MustCompile(`([.!?][*_)"]*|^(\[.\])?)\s*$`)
	sentenceEnd   = regexp.MustCompile(`^[*_)"']*[.!?]`)
	lowerWord     = regexp.MustCompile(`^[ \t,*_)"']*\p{Ll}`)
	anyWord       = regexp.MustCompile(`[\p{L}\p{N}]`)
	closingAside  = regexp.MustCompile(`^[ \t]*\([^()]*\)[ \t.]*$`)
)

// findQuoted sets quoted on the marks of a paragraph.
func (o *outline) findQuoted(marks []*mark, at extent) {
	from := at.from
	for len(marks) > 0 {
		n := 1
		for n < len(marks) && markJoint.MatchString(o.src[marks[n-1].to:marks[n].from]) {
			n++
		}
		to := at.to
		if n < len(marks) {
			to = marks[n].from
		}
		o.quoteRow(marks[:n], extent{from, to})
		from = marks[n-1].to
		marks = marks[n:]
	}
}

// quoteRow decides for marks that stand together. The extent holds them and the text around them.
func (o *outline) quoteRow(row []*mark, around extent) {
	const nearby = 32
	before := o.src[max(around.from, row[0].from-nearby):row[0].from]
	after := o.src[row[len(row)-1].to:around.to]

	continues := sentenceContinues(before, after)
	introduced := openEnd.MatchString(before) || row[0].led && sentenceEnd.MatchString(after)
	for i, m := range row {
		// A quotation goes on through "and" or a comma. After a mere space, the keys begin.
		if i > 0 && strings.TrimSpace(o.src[row[i-1].to:m.from]) == "" {
			introduced = false
		}
		m.quoted = continues || introduced
	}
}

// sentenceContinues reports whether the text after some marks is the rest of their sentence.
func sentenceContinues(before, after string) bool {
	restOfLine, nextLine, _ := strings.Cut(after, "\n")
	switch {
	case sentenceStart.MatchString(before):
		return lowerWord.MatchString(restOfLine)
	case closingAside.MatchString(restOfLine):
		return false
	case strings.TrimSpace(restOfLine) != "":
		return anyWord.MatchString(restOfLine)
	}
	hasOwnLine := strings.HasSuffix(strings.TrimRight(before, " \t"), "\n")
	return !hasOwnLine && lowerWord.MatchString(nextLine)
}
