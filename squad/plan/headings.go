package plan

import (
	"cmp"
	"regexp"
)

// This file tells from its heading what a section is for.

const (
	// headingStart matches the number, emoji or emphasis before a heading's words.
	headingStart = `(?i)^[^\pL]*`
	// headingEnd matches what may follow them, with a remark in parentheses.
	headingEnd = `[^\pL(]*(\(.*\))?$`
)

var (
	criteriaHeading = regexp.MustCompile(headingStart + anyOf(criteriaHeadings) + `\b`)
	closingHeading  = regexp.MustCompile(headingStart +
		`(` + anyOf(closingAdjectives) + ` )?` + anyOf(criteriaHeadings, closingHeadings) + `\b`)
	notesHeading = regexp.MustCompile(headingStart +
		anyOf(criteriaHeadings, notesHeadings, excludedHeadings) + headingEnd)
	// laterHeading matches the heading of work that is put off or ruled out.
	laterHeading = regexp.MustCompile(headingStart + anyOf(excludedHeadings) + headingEnd +
		`|[(\[]` + anyOf(laterWords) + `\b`)
	nextHeading = regexp.MustCompile(headingStart + anyOf(nextHeadings) + `\b`)
	// mentionsWork matches a heading such as "Migration steps".
	mentionsWork    = regexp.MustCompile(`(?i)\b` + anyOf(workHeadings, []string{"plan"}) + `\b`)
	numberedHeading = regexp.MustCompile(`(?i)^\W*(` + anyOf(taskWords, groupWords) +
		`[ \t]+\d|\d{1,3}([.):]|[ \t]+[—–-]))`)
	checksHeading = regexp.MustCompile(closingHeading.String() + `|` + headingStart +
		`(` + anyOf(closingAdjectives) + ` )?` + anyOf(testHeadings) + `\b`)
	workHeading = regexp.MustCompile(headingStart +
		`(` + anyOf(workAdjectives) + ` )*` + anyOf(workHeadings) + headingEnd)
)

// isCriteria reports whether a section, or one above it, says when the work is finished.
func (o *outline) isCriteria(s *section) bool { return o.isUnder(s, criteriaHeading) }

// isClosing reports whether a section, or one above it, may be a closing checklist.
func (o *outline) isClosing(s *section) bool { return o.isUnder(s, closingHeading) }

func (o *outline) isNotes(s *section) bool { return notesHeading.MatchString(o.shortHeading(s)) }

func (o *outline) isNumbered(s *section) bool {
	return numberedHeading.MatchString(o.shortHeading(s)) && !o.isNotes(s)
}

// isUnder reports whether the heading of a section, or of one above it, matches. The plan's title does not count.
func (o *outline) isUnder(s *section, heading *regexp.Regexp) bool {
	for ; s != nil; s = s.parent {
		if !o.isTitle(s) && heading.MatchString(o.shortHeading(s)) {
			return true
		}
	}
	return false
}

func (o *outline) isTitle(s *section) bool { return s.level == 1 && s == o.sections[1] }

// isCriterion reports whether an item says when the work is finished.
func (o *outline) isCriterion(it *item) bool {
	return o.isCriteria(it.section) || criteriaHeading.MatchString(it.label)
}

// isCheck reports whether an item is a criterion, or seems to say how the work beside it is checked.
func (o *outline) isCheck(it *item) bool {
	for s := it.section; s != nil && !o.isTitle(s) && !o.isNumbered(s); s = s.parent {
		if checksHeading.MatchString(o.shortHeading(s)) {
			return true
		}
	}
	return o.isCriterion(it) || checksHeading.MatchString(it.label)
}

func (o *outline) isNote(it *item) bool {
	return o.isNotes(it.section) || notesHeading.MatchString(it.label)
}

// isPutOff reports whether an item stands under a heading such as "Future work".
func (o *outline) isPutOff(it *item) bool { return o.isUnder(it.section, laterHeading) }

// labelOf returns what stands above an item's list, for a message.
func (o *outline) labelOf(it *item) string { return cmp.Or(it.label, o.shortHeading(it.section)) }

// shortHeading returns the start of a heading. It is asked for each item below it, and so must be cheap.
func (o *outline) shortHeading(s *section) string { return clip(o.raw(s.heading)) }
