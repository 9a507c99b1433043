package plan

import (
	"cmp"
	"regexp"
	"slices"
)

// This file finds the tasks of superpowers, ralphex and BMAD.

var (
	// taskHeading captures the number in a heading such as "Task 2: Add the parser".
	taskHeading = regexp.MustCompile(`(?i)^(?:[\p{So}\x{fe0f}]+[ \t]*)?(?:\*\*)?` +
		`Task[ \t]+#?(\d{1,6}(?:\.\d{1,6})*[a-z]?)\b[ \t]*[:.：—–-]?(?:\*\*)?[ \t]*`)
	iterationHeading = regexp.MustCompile(`^Iteration[ \t]+(\d{1,6}(?:\.\d{1,6})*[a-z]?):[ \t]*`)
	phaseHeading     = regexp.MustCompile(`(?i)^(phase|chunk|part)\b`)
	// storyTasksHeading matches the heading above the tasks of a BMAD story.
	storyTasksHeading = regexp.MustCompile(`(?i)^\W*Tasks[ \t]*(?:/|&|and)[ \t]*Sub-?tasks\b`)
)

// superpowersSteps ends a task at the next task, phase or closing checklist, and not at any heading.
// These plans often nest fences wrongly, so that a comment in a code sample is parsed as a heading.
func (r *reader) superpowersSteps(o *outline) []*stepSource {
	var tasks []task
	for _, s := range o.sections {
		if match := taskHeading.FindStringSubmatch(o.raw(s.heading)); match != nil {
			tasks = append(tasks, task{section: s, id: match[1], prefix: len(match[0])})
		}
	}
	return r.sectionSteps(o, tasks, func(t task, s *section) bool {
		if s.level < t.level && phaseHeading.MatchString(o.raw(s.heading)) {
			s.parent = cmp.Or(t.parent.parent, t.parent)
			return true
		}
		closes := t == tasks[len(tasks)-1] && s.level <= t.level && o.isClosing(s) && len(outerCheckboxes(s.items)) > 0
		r.sharesOtherSections = r.sharesOtherSections || closes
		return closes
	})
}

// ralphexTasks returns the "Task N" sections, and the checkboxes that are in none.
func (o *outline) ralphexTasks() (tasks []task, outside []*item) {
	for i := 0; i < len(o.sections); {
		s := o.sections[i]
		match := taskHeading.FindStringSubmatch(o.raw(s.heading))
		if match == nil && s.level == 3 {
			match = iterationHeading.FindStringSubmatch(o.raw(s.heading))
		}
		// "# Task 12: Add login" may be the title of a whole plan.
		if match == nil || o.headsAll(s) {
			outside = append(outside, outerCheckboxes(s.items)...)
			i++
			continue
		}
		tasks = append(tasks, task{section: s, id: match[1], prefix: len(match[0])})
		i += len(o.subtree(s))
	}
	return tasks, outside
}

func (r *reader) ralphexSteps(o *outline) []*stepSource {
	tasks, outside := o.ralphexTasks()
	r.sharesOtherSections = true
	o.nameCheckboxesOutside(outside, r.guess)
	return r.sectionSteps(o, tasks, func(t task, s *section) bool { return s.level <= t.level })
}

func (o *outline) looksLikeRalphex() bool {
	tasks, outside := o.ralphexTasks()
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

// storyTasks returns the checkboxes under a BMAD story's "Tasks / Subtasks", and all others.
func (o *outline) storyTasks() (tasks, outside []*item) {
	end := 0
	for i, s := range o.sections {
		if i >= end && storyTasksHeading.MatchString(o.raw(s.heading)) {
			end = i + len(o.subtree(s))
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
	o.nameCheckboxesOutside(outside, r.warn)
	return r.numberItems(o, tasks, false)
}

// nameCheckboxesOutside names each section whose open checkboxes may be work, and are in no task.
func (o *outline) nameCheckboxesOutside(outside []*item, say func(int, string, ...any)) {
	var warned *section
	for _, it := range outside {
		if !it.done && it.section != warned && !o.isClosing(it.section) {
			warned = it.section
			say(o.line(it.from), "the checkboxes under %q are in no task, so they are context and not steps",
				clip(o.headingOf(it.section)))
		}
	}
}
