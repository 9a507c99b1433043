package plan

import (
	"regexp"
	"slices"
)

// This file reads the plans of ralphex and BMAD, and others that have a section for each task.

var (
	iterationHeading = regexp.MustCompile(`^Iteration[ \t]+(\d{1,6}(?:\.\d{1,6})*[a-z]?):[ \t]*`)
	// storyTasksHeading matches the heading above the tasks of a BMAD story.
	storyTasksHeading = regexp.MustCompile(`(?i)^\W*Tasks[ \t]*(?:/|&|and)[ \t]*Sub-?tasks\b`)
)

// subtreeEnd returns the index of the first section after o.sections[i] that is not below it.
func (o *outline) subtreeEnd(i int) int {
	end := i + 1
	for end < len(o.sections) && o.sections[end].level > o.sections[i].level {
		end++
	}
	return end
}

// taskSections makes a step of each "Task N" section, with its subsections. It also returns
// the checkboxes that are in no task.
func (o *outline) taskSections() (sources []*stepSource, outside []*item) {
	for i := 0; i < len(o.sections); {
		s := o.sections[i]
		match := taskHeading.FindStringSubmatch(o.raw(s.heading))
		if match == nil && s.level == 3 {
			match = iterationHeading.FindStringSubmatch(o.raw(s.heading))
		}
		// "# Task 12: Add login" may be the title of a whole plan.
		isTitle := i == 1 && s.level == 1 && o.subtreeEnd(i) == len(o.sections)
		if match == nil || isTitle {
			outside = append(outside, outerCheckboxes(s.items)...)
			i++
			continue
		}
		subtree := o.sections[i:o.subtreeEnd(i)]
		sources = append(sources, &stepSource{
			span:    span{s.heading.from + len(match[0]), subtree[len(subtree)-1].to},
			section: s,
			id:      match[1],
			done:    allTicked(subtree),
			group:   s.parent.from,
		})
		i += len(subtree)
	}
	return sources, outside
}

// allTicked reports whether the sections have checkboxes, and none that is open.
func allTicked(sections []*section) bool {
	ticked := false
	for _, s := range sections {
		for _, it := range flatten(s.items) {
			if it.checkbox && !it.done {
				return false
			}
			ticked = ticked || it.done
		}
	}
	return ticked
}

func (o *outline) looksLikeRalphex() bool {
	tasks, outside := o.taskSections()
	hasOtherWork := slices.ContainsFunc(outside, func(it *item) bool { return !o.isClosing(it.section) })
	if len(tasks) == 0 || len(tasks) == 1 && hasOtherWork {
		return false
	}
	if !o.usesKeys(false) {
		return true
	}
	// A plan with keys is in our own format, unless a closing checklist would be taken for its steps.
	needsOwnStep := func(m *mark) bool { return slices.Contains(stepOnlyKeys, m.key) }
	return len(outside) > 0 && !hasOtherWork && !slices.ContainsFunc(o.marks, needsOwnStep)
}

func (r *reader) ralphexSteps(o *outline) []*stepSource {
	sources, outside := o.taskSections()
	r.sharesOtherSections = true
	r.warnOfCheckboxesOutside(o, outside)
	r.reopenLastTask(o, sources)
	r.warnOfFencedTasks(o, sources)
	return sources
}

// storyTasks returns the checkboxes under a BMAD story's "Tasks / Subtasks", and all others.
func (o *outline) storyTasks() (tasks, outside []*item) {
	end := 0
	for i, s := range o.sections {
		if i >= end && storyTasksHeading.MatchString(o.raw(s.heading)) {
			end = o.subtreeEnd(i)
		}
		if i < end && !o.isCriteria(s) {
			tasks = append(tasks, outerCheckboxes(s.items)...)
		} else {
			outside = append(outside, outerCheckboxes(s.items)...)
		}
	}
	return tasks, outside
}

func (o *outline) looksLikeBMAD() bool {
	tasks, _ := o.storyTasks()
	return len(tasks) > 0 && !o.usesKeys(false)
}

func (r *reader) bmadSteps(o *outline) []*stepSource {
	tasks, outside := o.storyTasks()
	r.sharesOtherSections = true
	r.warnOfCheckboxesOutside(o, outside)
	return r.numberItems(o, tasks, false)
}

// warnOfCheckboxesOutside warns of each section whose open checkboxes may be work, and are in no task.
func (r *reader) warnOfCheckboxesOutside(o *outline, outside []*item) {
	var warned *section
	for _, it := range outside {
		if !it.done && it.section != warned && !o.isClosing(it.section) {
			warned = it.section
			r.warn(o.line(it.from), "the checkboxes under %q are in no task, so they are context and not steps",
				clip(o.headingOf(it.section)))
		}
	}
}
