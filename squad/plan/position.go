package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A key counts when it stands after its step's sentence, or on a line of its own.
// Inside a sentence it is quoted code: a plan about a workflow file may well mention `run:`.
//
// Position decides wherever it can. It cannot when a mark ends a line and has no full stop
// before it: "Format the code `run: gofmt`" and "Add a step with `run: make`" have the same
// shape. There, the word before the mark decides: see words.go.

// position says where a mark stands in its paragraph.
type position struct {
	// wordsFollow is set when the mark's sentence has more words on the same line.
	wordsFollow bool
	// introduced is set when the word before the mark is one that introduces code.
	introduced bool
	// quoted is set when the sentence would be incomplete without the mark. It is the test
	// for `run`, `paths` and `after`, which a stray word nearby must not turn off.
	quoted bool
	// endsSentence is set when a mark that stands alone has the sentence's full stop after it.
	endsSentence bool
}

// inSentence reports whether there is any sign that the mark is part of a sentence.
func (p position) inSentence() bool { return p.wordsFollow || p.introduced }

// The patterns of position.
var (
	// markSeparator matches what may stand between the marks of one group.
	markSeparator = regexp.MustCompile(`^[ \t,]*(` + anyOf(joiningWords) + `[ \t]+)?$`)
	// A sentence starts after a full stop, or at the start of an item.
	beforeSentence   = regexp.MustCompile(`([.!?][*_)"]*|^(\[.\])?)\s*$`)
	fullStop         = regexp.MustCompile(`^[*_)"']*[.!?]`)
	capitalOrEnd     = regexp.MustCompile(`^[ \t]+(\p{Lu}|$)`)
	lowerCaseWord    = regexp.MustCompile(`^[ \t,*_)"']*\p{Ll}`)
	anyWord          = regexp.MustCompile(`[\p{L}\p{N}]`)
	finalParenthesis = regexp.MustCompile(`^[ \t]*\([^()]*\)[ \t.]*$`)
)

// The patterns that decide where position cannot.
var (
	// unfinishedSentence matches text that cannot be a whole sentence.
	unfinishedSentence = regexp.MustCompile(`(?i)(^|[\s(])` + anyOf(linkingWords) + `\s+$`)
	// introducesCode matches text that quoted code often follows.
	introducesCode = regexp.MustCompile(`(?i)(^|\s)` + anyOf(linkingWords, namingWords) + `\s+$`)
)

// setPositions sets the position of each mark of a paragraph.
func (o *outline) setPositions(marks []*mark, paragraph span) {
	o.findNeighbouringWords(marks, paragraph)
	o.findQuoted(marks, paragraph)
}

// findNeighbouringWords sets wordsFollow and introduced. It goes backwards, because the
// words after a mark also follow the earlier marks on that line.
func (o *outline) findNeighbouringWords(marks []*mark, paragraph span) {
	const lookBehind = 16
	next := paragraph.to
	wordsOnLine := false
	for i, m := range slices.Backward(marks) {
		after, _, endsLine := strings.Cut(o.src[m.to:next], "\n")
		if endsLine {
			wordsOnLine = false
		}
		if strings.ContainsFunc(after, isLetterOrDigit) {
			wordsOnLine = true
		}

		previous := paragraph.from
		if i > 0 {
			previous = marks[i-1].to
		}
		before := o.src[max(previous, m.from-lookBehind):m.from]
		trimmed := strings.TrimRight(before, " \t")
		afterSentence := endsWithAny(trimmed, ".!?")
		// Keys may also stand before a step's first sentence.
		opensItem := i == 0 && m.from-paragraph.from <= len("[x] ") && checkbox.ReplaceAllString(before, "") == ""
		beforeFirstSentence := opensItem && capitalOrEnd.MatchString(after)

		m.wordsFollow = wordsOnLine && !afterSentence && !beforeFirstSentence
		m.introduced = introducesCode.MatchString(before) && !strings.HasSuffix(trimmed, "\n")
		next = m.from
	}
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// findQuoted sets quoted. Marks with only a separator between them form a group, which is
// inside a sentence or outside it as a whole.
func (o *outline) findQuoted(marks []*mark, paragraph span) {
	from := paragraph.from
	for len(marks) > 0 {
		n := 1
		for n < len(marks) && markSeparator.MatchString(o.src[marks[n-1].to:marks[n].from]) {
			n++
		}
		to := paragraph.to
		if n < len(marks) {
			to = marks[n].from
		}
		o.findQuotedInGroup(marks[:n], span{from, to})
		from = marks[n-1].to
		marks = marks[n:]
	}
}

// findQuotedInGroup decides for one group. The span holds the group and the text on both sides.
func (o *outline) findQuotedInGroup(group []*mark, around span) {
	const lookBehind = 32
	first := group[0]
	before := o.src[max(around.from, first.from-lookBehind):first.from]
	after := o.src[group[len(group)-1].to:around.to]

	midSentence := sentenceContinues(before, after)
	completesSentence := unfinishedSentence.MatchString(before) || first.introduced && fullStop.MatchString(after)
	first.endsSentence = len(group) == 1 && fullStop.MatchString(after) && !beforeSentence.MatchString(before)
	for i, m := range group {
		// The sentence goes on through "and" or a comma. After a mere space, the keys begin.
		if i > 0 && isBlank(o.src[group[i-1].to:m.from]) {
			completesSentence = false
		}
		m.quoted = midSentence || completesSentence
	}
}

// sentenceContinues reports whether the text after a group of marks is the rest of its sentence.
func sentenceContinues(before, after string) bool {
	restOfLine, nextLine, _ := strings.Cut(after, "\n")
	switch {
	case beforeSentence.MatchString(before):
		return lowerCaseWord.MatchString(restOfLine)
	case finalParenthesis.MatchString(restOfLine):
		return false
	case !isBlank(restOfLine):
		return anyWord.MatchString(restOfLine)
	}
	hasOwnLine := strings.HasSuffix(strings.TrimRight(before, " \t"), "\n")
	return !hasOwnLine && lowerCaseWord.MatchString(nextLine)
}
