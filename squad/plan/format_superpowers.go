package plan

import (
	"cmp"
	"regexp"
)

var (
	// taskHeading captures the number in a heading such as "Task 2: Add the parser".
	taskHeading = regexp.MustCompile(`(?i)^(?:[\p{So}\x{fe0f}]+[ \t]*)?(?:\*\*)?` +
		`Task[ \t]+#?(\d{1,6}(?:\.\d{1,6})*[a-z]?)\b[ \t]*[:.：—–-]?(?:\*\*)?[ \t]*`)
	phaseHeading = regexp.MustCompile(`(?i)^(phase|chunk|part)\b`)
	fencedTask   = regexp.MustCompile(`(?m)^#{2,4} Task (\d+):`)
)

// superpowersSteps makes a step of each "Task N" section.
//
// A task ends at the next task, phase or closing checklist, and not at any heading. These plans
// often nest fences wrongly, so that a comment in a code sample is parsed as a heading. For the
// same reason, the parents of task and phase sections are corrected here.
func (r *reader) superpowersSteps(o *outline) []*stepSource {
	var sources []*stepSource
	var current *stepSource
	var phase *section // the heading above the current task
	hasTicked := map[*stepSource]bool{}
	// pastOwnText is set once a heading has come that is not below the current task's.
	pastOwnText := false
	hasOpen := map[*stepSource]bool{}
	lastTask := 0
	for _, s := range o.sections {
		if taskHeading.MatchString(o.raw(s.heading)) {
			lastTask = s.from
		}
	}
	for _, s := range o.sections {
		heading := o.raw(s.heading)
		match := taskHeading.FindStringSubmatch(heading)
		switch {
		case match != nil:
			phase = cmp.Or(phase, s.parent)
			s.parent = phase
			current = &stepSource{
				span:    span{s.heading.from + len(match[0]), s.to},
				section: s,
				id:      match[1],
				group:   phase.from,
			}
			sources = append(sources, current)
			pastOwnText = false
		case current == nil:
			continue
		case s.level < current.section.level && phaseHeading.MatchString(heading):
			s.parent = cmp.Or(phase.parent, phase)
			current = nil
			phase = nil
			continue
		case s.from > lastTask && s.level <= current.section.level && o.isClosing(s) && hasCheckbox(s):
			r.sharesOtherSections = true
			current = nil
			continue
		default:
			current.to = s.to
			pastOwnText = pastOwnText || s.level <= current.section.level
		}
		for _, it := range flatten(s.items) {
			if it.done && !pastOwnText {
				hasTicked[current] = true
			} else if it.checkbox && !it.done {
				hasOpen[current] = true
			}
		}
	}
	for _, src := range sources {
		src.done = hasTicked[src] && !hasOpen[src]
	}
	r.reopenLastTask(o, sources)
	r.warnOfFencedTasks(o, sources)
	return sources
}

// warnOfFencedTasks warns of a task that a wrongly closed fence has turned into code.
func (r *reader) warnOfFencedTasks(o *outline, sources []*stepSource) {
	const warning = "task %s stands inside this code fence, so it is not a step; " +
		"around another fence, use four backticks"
	isStep := map[string]bool{}
	for _, src := range sources {
		isStep[src.id] = true
	}
	for _, f := range o.fences {
		for _, match := range fencedTask.FindAllStringSubmatch(f.body, -1) {
			if id := match[1]; !isStep[id] {
				r.warn(o.line(f.from), warning, id)
			}
		}
	}
}
