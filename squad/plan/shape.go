package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file chooses what the steps are in a document that no tool's grammar explains: its list
// items, its headings or its rows.

// fieldName matches the start of an item such as "**Priority**: high".
var fieldName = regexp.MustCompile(`^\*\*[^*]{1,40}(\*\*:|:\*\*)`)

// isOurs reports whether the plan's lists were written as steps, which keys beside them show.
func (o *outline) isOurs() bool {
	isKey := func(m *mark) bool { return m.key != "" && m.key != keyComment && (m.isCheck() || !m.inSentence()) }
	isWork := func(it *item) bool { return !o.isCriterion(it) }
	return o.declaresFormat || o.usesKeys(false) && slices.ContainsFunc(o.sections, func(s *section) bool {
		return slices.ContainsFunc(o.marksIn(s.span), isKey) && slices.ContainsFunc(s.items, isWork)
	})
}

// detectShape returns FormatTable, FormatHeadings, or FormatRalph if the list items are the steps.
func (r *reader) detectShape(o *outline, boxes []*item) Format {
	tasks, _ := o.findSeries(false)
	tables := o.taskTables()
	hasTable := map[*section]bool{}
	rows := 0
	for _, t := range tables {
		hasTable[t.section] = true
		rows += len(t.rows)
	}
	lacksTable := func(t task) bool {
		return !slices.ContainsFunc(o.subtree(t.section), func(s *section) bool { return hasTable[s] })
	}
	work := slices.DeleteFunc(slices.Clone(boxes), func(it *item) bool { return o.isCheck(it) || o.isPutOff(it) })
	switch {
	case o.isOurs():
	case len(work) > 0 && rows == 0 && o.outgrowsCheckboxes(tasks, work):
		return FormatHeadings
	case len(work) > 0:
		if rows > len(work) {
			r.guess(o.line(tables[0].from), "the checkboxes are the steps, and the rows of this table are not; "+
				"if the rows are the work, pass --format table")
		}
		r.guessOfSeries(o, tasks, work)
	case rows > 0 && !slices.ContainsFunc(tasks, lacksTable):
		return FormatTable
	case len(tasks) > 0 && (len(boxes) > 0 || !o.areGroupsOfItems(tasks)):
		return FormatHeadings
	}
	return FormatRalph
}

// outgrowsCheckboxes reports whether a series holds all the checkboxes of work, and several open tasks that have none.
func (o *outline) outgrowsCheckboxes(tasks []task, work []*item) bool {
	held, bare := 0, 0
	for _, t := range tasks {
		boxes := slices.DeleteFunc(outerCheckboxes(itemsOf(o.subtree(t.section))), o.isCheck)
		held += len(boxes)
		if len(boxes) == 0 && !o.isMarkedDone(t.section) {
			bare++
		}
	}
	return bare > 1 && held == len(work)
}

// areGroupsOfItems reports whether numbered headings only group the plan's lists, as in our own format.
func (o *outline) areGroupsOfItems(tasks []task) bool {
	grouped := 0
	fields := map[string]bool{}
	for _, t := range tasks {
		items := itemsOf(o.subtree(t.section))
		grouped += len(items)
		namesOneTask := isOneOf(t.word, taskWords) && !strings.HasSuffix(o.raw(t.heading), t.id)
		if len(items) == 0 || namesOneTask || o.isMarkedDone(t.section) {
			return false
		}
		for _, s := range o.subtree(t.section) {
			isIntroduction := func(block span) bool { return !strings.ContainsAny(o.src[block.from:][:1], "*`~|") }
			if len(s.prose) > 1 || len(s.prose) == 1 && !isIntroduction(s.prose[0]) {
				return false
			}
		}
		for _, it := range items {
			field := fieldName.FindString(o.restOfLine(it.textStart))
			if o.isNote(it) || o.isCheck(it) || fields[field] {
				return false
			}
			fields[field] = field != ""
		}
	}
	return grouped == len(o.outerItems())
}

// withoutNotes returns the items that are work, where the headings leave no doubt. The others become context.
func (r *reader) withoutNotes(o *outline, items []*item) []*item {
	isWork := func(it *item) bool { return it.checkbox && !o.isCriterion(it) && !o.isPutOff(it) }
	if len(items) > 0 && !items[0].checkbox {
		isWork = func(it *item) bool { return o.isUnder(it.section, workHeading) && !o.isNote(it) }
	}
	work := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !isWork(it) })
	others := slices.DeleteFunc(slices.Clone(items), isWork)
	if len(work) == 0 || len(others) == 0 {
		return items
	}
	isAside := func(it *item) bool { return o.isNote(it) || o.isCriterion(it) || o.isPutOff(it) }
	if i := slices.IndexFunc(others, func(it *item) bool { return !isAside(it) && !o.isCheck(it) }); i >= 0 {
		r.guess(o.line(others[i].from), "the list under %q is read as steps, like that under %q; "+
			"if it is not work, write it as paragraphs", o.labelOf(others[i]), o.labelOf(work[0]))
		return items
	}
	if !slices.ContainsFunc(others, isAside) || work[0].checkbox && len(others) > len(work) {
		return items
	}
	r.warn(o.line(others[0].from), "lists such as that under %q are context; to make them steps, pass --unit item",
		o.labelOf(others[0]))
	r.sharesOtherSections = true
	return work
}
