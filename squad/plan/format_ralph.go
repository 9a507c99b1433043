package plan

import (
	"fmt"
	"regexp"
	"slices"
)

// notesHeading matches a heading whose list is probably not work. It only causes a warning.
var notesHeading = regexp.MustCompile(`(?i)^(notes?|summary|background|context|overview|references` +
	`|(non-)?goals|constraints|out of scope|success criteria):?$`)

// ralphSteps finds the steps of a plan in our own format.
func (r *reader) ralphSteps(o *outline, boxes []*item, usesKeys bool) []*stepSource {
	items := o.outerItems()
	if len(boxes) > 0 && !o.checkboxesAreDetail(items) {
		r.warnOfMissingCheckboxes(o, items)
		items = boxes
	}
	var sources []*stepSource
	var previous *item // the step before this one in its section
	var group, number int
	for _, it := range items {
		if isBlank(o.src[it.textStart:it.to]) {
			r.warn(o.line(it.from), "this list item is empty, so it is not a step")
			continue
		}
		if previous == nil || previous.section != it.section {
			group++
			number = 0
			previous = nil
			r.warnOfNotes(o, it)
		}
		number++
		src := itemSource(it)
		src.id = fmt.Sprintf("%d.%d", group, number)
		src.withPrevious = usesKeys && previous != nil && areSiblingBullets(previous, it)
		sources = append(sources, src)
		previous = it
	}
	return sources
}

func areSiblingBullets(a, b *item) bool { return !a.numbered && !b.numbered && a.parent == b.parent }

// checkboxesAreDetail reports whether the outer items are the steps although the plan has
// checkboxes. That is so when all checkboxes are nested, and an outer item has a key.
func (o *outline) checkboxesAreDetail(outer []*item) bool {
	hasKey := false
	for _, it := range outer {
		if it.checkbox {
			return false
		}
		ownText := it.span
		if boxes := outerCheckboxes(it.children); len(boxes) > 0 {
			ownText.to = boxes[0].from
		}
		if slices.ContainsFunc(o.marksIn(ownText), func(m *mark) bool { return m.active }) {
			hasKey = true
		}
	}
	return hasKey
}

// warnOfNotes warns if a section, given by its first step, seems to hold notes and not work.
func (r *reader) warnOfNotes(o *outline, first *item) {
	heading := o.headingOf(first.section)
	if notesHeading.MatchString(heading) && len(o.marksIn(first.section.span)) == 0 {
		r.warn(o.line(first.from),
			"the items under %q are steps; if they are not work, write them as paragraphs", heading)
	}
}

// warnOfMissingCheckboxes warns of each plain item that is next to a checkbox.
func (r *reader) warnOfMissingCheckboxes(o *outline, items []*item) {
	for i, it := range items {
		followsBox := i > 0 && items[i-1].checkbox && items[i-1].to == it.from
		precedesBox := i+1 < len(items) && items[i+1].checkbox && items[i+1].from == it.to
		if (followsBox || precedesBox) && len(outerCheckboxes([]*item{it})) == 0 {
			r.warn(o.line(it.from),
				"%q has no checkbox, so it is context and not a step", clip(o.restOfLine(it.textStart)))
		}
	}
}
