package plan

import (
	"fmt"
	"regexp"
	"slices"
)

// remark matches the start of an item such as "Note: …" or "**Exit test:** …".
var remark = regexp.MustCompile(`^\W*\pL+( \pL+)?\W*[:：]`)

// ralphSteps finds the steps of a plan in our own format.
func (r *reader) ralphSteps(o *outline, boxes []*item, usesKeys bool) []*stepSource {
	items := o.outerItems()
	if len(boxes) > 0 && !o.checkboxesAreDetail(items) && !o.checkboxesAreTicks(items) {
		r.warnOfMissingCheckboxes(o, items)
		items = boxes
	}
	if r.opts.Unit == "" && !o.isOurs() {
		items = r.withoutNotes(o, items)
	}
	return r.numberItems(o, items, usesKeys)
}

// numberItems makes a step of each item, with the id "group.item".
func (r *reader) numberItems(o *outline, items []*item, bulletsAreParallel bool) []*stepSource {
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
		}
		number++
		src := itemSource(it)
		src.id = fmt.Sprintf("%d.%d", group, number)
		src.withPrevious = bulletsAreParallel && previous != nil && areSiblingBullets(previous, it)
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

// checkboxesAreTicks reports whether a plain list has had some of its steps ticked off. That is
// so when no outer checkbox is open, and an item without any checkbox has a key.
func (o *outline) checkboxesAreTicks(outer []*item) bool {
	isKey := func(m *mark) bool { return m.active && !m.isFlag() && m.needsStep() }
	hasKey := false
	for _, it := range outer {
		if it.checkbox && !it.done {
			return false
		}
		if len(outerCheckboxes([]*item{it})) == 0 && slices.ContainsFunc(o.marksIn(it.span), isKey) {
			hasKey = true
		}
	}
	return hasKey
}

// warnOfMissingCheckboxes warns of each plain item that is next to a checkbox.
func (r *reader) warnOfMissingCheckboxes(o *outline, items []*item) {
	for i, it := range items {
		followsBox := i > 0 && items[i-1].checkbox && items[i-1].to == it.from
		precedesBox := i+1 < len(items) && items[i+1].checkbox && items[i+1].from == it.to
		if !followsBox && !precedesBox || len(outerCheckboxes([]*item{it})) > 0 {
			continue
		}
		line := o.restOfLine(it.textStart)
		say := r.guess
		if remark.MatchString(line) || struckOut.MatchString(line) || o.isCheck(it) || o.isNote(it) {
			say = r.warn
		}
		say(o.line(it.from), "%q has no checkbox, so it is context and not a step", clip(line))
	}
}
