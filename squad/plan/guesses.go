package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the signs that a reading is a guess: another is as plausible, or work is lost.

// longText is the size in bytes above which a plan may be a document that only holds one.
const longText = 2000

var (
	// codeOrTable matches text that holds either outside its lists.
	codeOrTable = regexp.MustCompile("(?m)^(```|~~~|\\|)")
	// struckOut matches the start of an item that is ticked in some way other than with a checkbox.
	struckOut = regexp.MustCompile(`^(~~|[✅✔✓])|✅\W*$`)
)

// guessOfItems names list items that are steps, and may not have been meant as work.
func (r *reader) guessOfItems(o *outline, sources []*stepSource, isFreeForm bool) {
	var lists [][]*item
	previous := &item{}
	for _, src := range sources {
		it := src.item
		if it == nil {
			return
		}
		if previous.section != it.section || previous.to != it.from {
			lists = append(lists, nil)
			if (o.isNote(it) || o.isCriterion(it)) && !src.done && len(o.marksIn(it.section.span)) == 0 {
				r.guess(o.line(it.from), "the items under %q are steps; if they are not work, write them as paragraphs",
					o.labelOf(it))
			}
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], it)
		previous = it
	}
	if !isFreeForm {
		r.guessOfStrayChecklist(o, lists)
		return
	}
	isStruckOut := func(src *stepSource) bool { return struckOut.MatchString(o.restOfLine(src.from)) }
	if i := slices.IndexFunc(sources, isStruckOut); i >= 0 {
		r.guess(o.line(sources[i].from), "this item looks done, but would run; if it is done, start it with [x], "+
			"and the others with [ ]")
	}
	if o.isDocument(lists) {
		fix := "to make a step of each section, pass --unit heading"
		if tasks, _ := o.findSeries(true); len(tasks) > 0 {
			fix = "to make a step of each numbered section, pass --format headings"
		}
		r.guess(o.line(sources[0].from), "every list item is a step, though this looks like a document and "+
			"not like a list of steps; %s", fix)
	}
}

// isDocument reports whether lists that have no key and no checkbox seem to describe work, and not to list it.
// Lists of steps are alike, and make up most of their plan.
func (o *outline) isDocument(lists [][]*item) bool {
	const many = 3
	first := lists[0][0].section
	if len(lists) == 1 && o.isUnder(first, workHeading) {
		return false
	}
	unlike, hasTerms := false, false
	for i, list := range lists {
		s := list[0].section
		sharesSection := i > 0 && s == lists[i-1][0].section
		unlike = unlike || sharesSection || s.level != first.level || o.isInNumbered(s) != o.isInNumbered(first)
		// An item that starts in bold or with code defines a term.
		hasTerms = hasTerms || !slices.ContainsFunc(list, func(it *item) bool {
			return !strings.ContainsAny(o.src[it.textStart:][:1], "*`")
		})
	}
	isLong := len(o.src) > longText
	if isLong && (2*sizeOf(lists) < len(o.src) || len(lists) > 1 && !o.isInNumbered(first)) {
		return true
	}
	return len(lists) >= many && (unlike || hasTerms || codeOrTable.MatchString(o.src))
}

// sizeOf returns the bytes that lists take up.
func sizeOf(lists [][]*item) int {
	size := 0
	for _, list := range lists {
		size += list[len(list)-1].to - list[0].from
	}
	return size
}

// guessOfStrayChecklist names checkboxes that are a small part of a long document, and that no heading calls work.
func (r *reader) guessOfStrayChecklist(o *outline, lists [][]*item) {
	const small = 5
	isCalledWork := func(list []*item) bool {
		return o.isUnder(list[0].section, mentionsWork) || o.isInNumbered(list[0].section)
	}
	if !o.isOurs() && len(o.src) > longText+small*sizeOf(lists) && !slices.ContainsFunc(lists, isCalledWork) {
		r.guess(o.line(lists[0][0].from), "the only steps are the checkboxes, such as those under %q, and most of "+
			"the text is only context; if that text is the work, remove the checkboxes", o.labelOf(lists[0][0]))
	}
}

// guessOfClosingChecklist names a checklist that holds the only steps, but seems to say when
// the work above it is finished.
func (r *reader) guessOfClosingChecklist(o *outline, sources []*stepSource) {
	first := sources[0].item
	if first == nil || !first.checkbox {
		return
	}
	allChecks, oneTickedList := true, true
	for _, src := range sources {
		allChecks = allChecks && src.item != nil && o.isCheck(src.item)
		oneTickedList = oneTickedList && src.done && src.section == first.section
	}
	hidesWork := func(s *section) bool {
		hasList := len(s.items) > 0 && s.items[0].to < first.from && !o.isNotes(s)
		hasText := s.level > 1 && s.to <= first.from && len(s.prose) > 0 && !o.isNotes(s)
		return hasList && (allChecks || oneTickedList) || hasText && allChecks
	}
	if slices.ContainsFunc(o.sections, hidesWork) {
		r.guess(o.line(first.from), "the only steps are the checkboxes under %q, and the text above them is only "+
			"context; if that text is the work, remove the checkboxes", o.labelOf(first))
	}
}

// guessOfOtherWork names a list that seems to be work, and holds no step.
func (r *reader) guessOfOtherWork(o *outline, sources []*stepSource) {
	word, _ := numberOf(o.shortHeading(sources[0].section))
	allDone := !slices.ContainsFunc(sources, func(src *stepSource) bool { return !src.done })
	for _, s := range o.steplessSections(sources) {
		if len(s.items) == 0 || o.isUnder(s, notesHeading) || o.isMarkedDone(s.parent) {
			continue
		}
		// A list with an item for each step sums them up, and so does any list before prompts.
		isSummary := len(s.items) == len(sources) || word == "prompt"
		saysWork := workHeading.MatchString(o.shortHeading(s)) && !isSummary
		if saysWork || allDone && o.isUnder(s, nextHeading) {
			r.guess(o.line(s.from), "the list under %q is only context; if it is work, write it like the steps",
				clip(o.headingOf(s)))
		}
	}
}

// guessOfFinishedPlan names a status above the steps that says that the plan is done, although no step is.
func (r *reader) guessOfFinishedPlan(o *outline, sources []*stepSource) {
	if len(o.sections) < 2 || slices.ContainsFunc(sources, func(src *stepSource) bool { return src.done }) {
		return
	}
	title := o.sections[1]
	if o.isTitle(title) && saysFinished(o.statusOf(title)) {
		r.guess(o.line(title.from), "the plan's status says that it is done, but all its steps would run; "+
			"tick those that are done")
	}
}
