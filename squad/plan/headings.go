package plan

import (
	"regexp"
	"slices"
)

// This file tells from its heading what a section is for.

// headingStart matches the number, emoji or emphasis before a heading's words.
const headingStart = `(?i)^[^\pL]*`

var (
	criteriaHeading = regexp.MustCompile(headingStart + anyOf(criteriaHeadings) + `\b`)
	closingHeading  = regexp.MustCompile(headingStart +
		`(` + anyOf(closingAdjectives) + ` )?` + anyOf(criteriaHeadings, closingHeadings) + `\b`)
	// notesHeading matches a whole heading, but for a remark in parentheses.
	notesHeading    = regexp.MustCompile(headingStart + anyOf(criteriaHeadings, notesHeadings) + `[^\pL(]*(\(.*\))?$`)
	numberedHeading = regexp.MustCompile(`(?i)^\W*(` + anyOf(countingWords) + `[ \t]+\d|\d{1,3}([.):]|[ \t]+[—–-]))`)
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
		isTitle := s.level == 1 && s == o.sections[1]
		if !isTitle && heading.MatchString(o.shortHeading(s)) {
			return true
		}
	}
	return false
}

// shortHeading returns the start of a heading. It is asked for each item below it, and so must be cheap.
func (o *outline) shortHeading(s *section) string { return clip(o.raw(s.heading)) }

func hasCheckbox(s *section) bool {
	return slices.ContainsFunc(flatten(s.items), func(it *item) bool { return it.checkbox })
}
