package plan

import (
	"slices"
	"strings"
)

// A label is the line above a list that says what the list is: a heading, or a line such
// as "**Out of scope**" or "Done when:" that stands in for one.

// labelOf returns the line above an item, without its markup. It is empty if that line belongs to a list.
func (o *outline) labelOf(it *item) string {
	above := strings.TrimRight(o.src[:o.lineStart(it.from)], " \t\n")
	line := above[strings.LastIndexByte(above, '\n')+1:]
	if indentOf(line) > 0 || hasListItem.MatchString(line) {
		return ""
	}
	return clip(strings.Trim(line, "#*_: \t"))
}

// closingListIn returns the first checkbox of a task's section, if it is under a closing label.
func (o *outline) closingListIn(task *stepSource) *item {
	first, _ := slices.BinarySearchFunc(o.sections[1:], task.section.from, startsAt)
	for _, s := range o.sections[first+1:] {
		if s.from >= task.to {
			break
		}
		if boxes := outerCheckboxes(s.items); len(boxes) > 0 {
			if closingHeading.MatchString(o.labelOf(boxes[0])) {
				return boxes[0]
			}
			break
		}
	}
	return nil
}

func startsAt(s *section, offset int) int { return s.from - offset }

// reopenLastTask deals with a ticked list that closes the plan but has no section of its
// own, so that it stands in the last task. If the other tasks have such lists, it is the task's own.
func (r *reader) reopenLastTask(o *outline, tasks []*stepSource) {
	if len(tasks) == 0 {
		return
	}
	last := tasks[len(tasks)-1]
	earlier := tasks[:len(tasks)-1]
	list := o.closingListIn(last)
	hasOwnList := func(task *stepSource) bool { return o.closingListIn(task) != nil }
	if !last.done || list == nil || slices.ContainsFunc(earlier, hasOwnList) {
		return
	}
	if slices.ContainsFunc(earlier, func(task *stepSource) bool { return !task.done }) {
		last.done = false
		return
	}
	const warning = "task %s counts as done only because the list under %q is ticked; " +
		"if it is not done, remove those checkboxes"
	r.warnFirst(o.line(list.from), warning, last.id, o.labelOf(list))
}

// warnOfListAboveChecklist warns if the steps are a closing or a ticked checklist, and plain
// items come before them in their own section.
func (r *reader) warnOfListAboveChecklist(o *outline, first *item, isTicked bool) {
	// Items that are next to a checkbox have a warning of their own.
	isAbove := func(it *item) bool { return it.to < first.from }
	label := o.labelOf(first)
	mayClose := isTicked || closingHeading.MatchString(label)
	if label != "" && mayClose && slices.ContainsFunc(first.section.items, isAbove) {
		r.warnFirst(o.line(first.from), onlyStepsWarning, label, draftAdvice)
	}
}

// warnOfLabelledNotes warns of each list of steps whose label, which is no heading, says that it holds notes.
func (r *reader) warnOfLabelledNotes(o *outline, sources []*stepSource) {
	for _, src := range sources {
		if src.item == nil || o.isNotes(src.section) || len(o.marksIn(src.span)) > 0 {
			continue
		}
		if label := o.labelOf(src.item); notesHeading.MatchString(label) {
			r.warn(o.line(src.from), notesWarning, label, "")
		}
	}
}
