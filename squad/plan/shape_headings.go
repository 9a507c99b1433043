package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file reads plans that have a heading for each task.

var (
	// countedHeading captures the word, the gap and the number in "Phase 2: Rows", "US-001" or "3. Rows".
	countedHeading = regexp.MustCompile(`^[^\pL\d]*(?:\[[ xX]\]\W*)?(?:(?:[\d.]+ )?(?:\pL+ )??(\pL+)([ -]?)#?)?` +
		`(\d{1,4}(?:\.\d{1,4})*[a-zA-Z]?|\b[IVX]+|\b[A-Z])` +
		`(?:$|[^\pL\d .-]|[.-](?:\D|$)| +[^\p{Ll} ])`)
	finalHeading = regexp.MustCompile(headingStart + `final (` + anyOf(taskWords, groupWords) + `)( *)()(?:$|[:(—–-])`)
	doneMark     = regexp.MustCompile(`[✅✔✓☑]|\[[xX]\]|\b(DONE|COMPLETED?)\W*$|[(\[—–-] *(?i:done|completed?)\W*$`)
	notDoneMark  = regexp.MustCompile(`(?i)\b(partial(ly)?|mostly|in progress|not (yet )?(done|complete))`)
	statusLine   = regexp.MustCompile(`(?im)^[-*> ]*(?:status|estado|статус|状态)[* ]*[:：][* ]*(.+)`)
)

func saysDone(text string) bool { return doneMark.MatchString(text) && !notDoneMark.MatchString(text) }

// task is a section with a number.
type task struct {
	*section
	// word stands before the number. It is in lower case, and may be empty.
	word string
	id   string
	// prefix is the length of the part of the heading that the title leaves out.
	prefix int
}

// numberOf returns the word and the id in a heading. An id such as "US-001" holds its word.
func numberOf(heading string) (word, id string) {
	match := finalHeading.FindStringSubmatch(heading)
	if match != nil {
		return strings.ToLower(match[1]), "final"
	}
	match = countedHeading.FindStringSubmatch(heading)
	switch {
	case match == nil, match[2] != " " && match[3][0] > '9':
		return "", ""
	case match[2] == " ":
		return strings.ToLower(match[1]), match[3]
	}
	return strings.ToLower(match[1]), match[1] + match[2] + match[3]
}

// subtree returns a section and those below it.
func (o *outline) subtree(s *section) []*section {
	end := s.index + 1
	for end < len(o.sections) && o.sections[end].level > s.level {
		end++
	}
	return o.sections[s.index:end]
}

// headsAll reports whether a section's heading is the title of the whole plan.
func (o *outline) headsAll(s *section) bool {
	return o.isTitle(s) && len(o.subtree(s)) == len(o.sections)-1
}

// tasksAmong returns the numbered sections that are not in another. Unless any number will do,
// the word before it, a status line or the heading above it must say that the section is work.
func (o *outline) tasksAmong(sections []*section, anyNumber, inGroup bool) []task {
	// tracked holds the sections in which some numbered one has a status line.
	tracked := map[*section]bool{}
	for _, s := range sections {
		if !inGroup && o.isNumbered(s) && o.statusOf(s) != "" {
			tracked[s.parent] = true
		}
	}
	var tasks []task
	for i := 0; i < len(sections); i++ {
		s := sections[i]
		word, id := numberOf(o.shortHeading(s))
		isID := word != "" && strings.HasPrefix(id, strings.ToUpper(word))
		isIntroduced := s.parent != nil && workHeading.MatchString(o.shortHeading(s.parent))
		isWork := anyNumber || isOneOf(word, taskWords) || isOneOf(word, groupWords) || inGroup && isID ||
			!inGroup && (isID || word == "") && (isIntroduced || tracked[s.parent])
		if id == "" || !isWork || o.headsAll(s) || o.isCriteria(s) || o.isUnder(s, notesHeading) {
			continue
		}
		i += len(o.subtree(s)) - 1
		if !laterHeading.MatchString(o.raw(s.heading)) {
			tasks = append(tasks, task{section: s, word: word, id: id})
		}
	}
	return tasks
}

// innerTasks replaces each group, such as a phase, with the tasks in it, if it has any.
func (o *outline) innerTasks(outer []task) []task {
	var tasks []task
	for _, t := range outer {
		inner := o.innerTasks(o.tasksAmong(o.subtree(t.section)[1:], false, true))
		if len(inner) == 0 || isOneOf(t.word, taskWords) {
			inner = []task{t}
		}
		tasks = append(tasks, inner...)
	}
	return tasks
}

// findSeries returns the sections that count the plan's tasks, and the start of a rival series, if there is one.
func (o *outline) findSeries(anyNumber bool) (tasks []task, rival *section) {
	byWord := map[string][]task{}
	var words []string
	for _, t := range o.tasksAmong(o.sections, anyNumber, false) {
		if byWord[t.word] == nil {
			words = append(words, t.word)
		}
		byWord[t.word] = append(byWord[t.word], t)
	}
	words = slices.DeleteFunc(words, func(word string) bool { return len(o.innerTasks(byWord[word])) < 2 })
	switch {
	case len(words) == 0:
		return nil, nil
	case slices.Contains(words, "prompt"):
		// Prompts are written for an agent, and whatever else is counted leads up to them.
		words = []string{"prompt"}
	case len(words) > 1:
		words = slices.DeleteFunc(words, isBlank)
	}
	series := byWord[words[0]]
	if len(words) > 1 {
		rival = byWord[words[1]][0].section
	} else if again := slices.IndexFunc(series[1:], func(t task) bool { return t.id == series[0].id }); again >= 0 {
		rival = series[1+again].section
	}
	return o.innerTasks(series), rival
}

// headingSteps makes a step of each section of the plan's series.
func (r *reader) headingSteps(o *outline) []*stepSource {
	tasks, rival := o.findSeries(false)
	if len(tasks) == 0 {
		tasks, rival = o.findSeries(true)
	}
	if rival != nil {
		r.guess(o.line(rival.from), "a second series of headings starts at %q, and may say the same work again; "+
			"if it does, take one series out", clip(o.headingOf(rival)))
	}
	r.guessOfDescription(o, tasks)
	r.sharesOtherSections = true
	qualifyRepeatedIDs(o, tasks)
	return r.sectionSteps(o, tasks, func(t task, s *section) bool {
		// A second title is a comment that a wrongly nested fence has let out.
		_, id := numberOf(o.shortHeading(s))
		return s.level <= t.level && (s.level > 1 || t.level == 1 || id != "")
	})
}

// qualifyRepeatedIDs puts the number of its group before each task's, if the count starts again.
func qualifyRepeatedIDs(o *outline, tasks []task) {
	ids := map[string]bool{}
	for _, t := range tasks {
		ids[t.id] = true
	}
	for i, t := range tasks {
		if _, group := numberOf(o.shortHeading(t.parent)); group != "" && len(ids) < len(tasks) {
			tasks[i].id = group + "." + t.id
		}
	}
}

// sectionSteps makes a step of each task. A task goes on to the next, or to the first section that ends it.
func (r *reader) sectionSteps(o *outline, tasks []task, ends func(task, *section) bool) []*stepSource {
	var sources []*stepSource
	for i, t := range tasks {
		if i > 0 && t.parent.from >= tasks[i-1].from && t.parent.from < sources[i-1].to {
			t.parent = tasks[i-1].parent
		}
		sections := o.sections[t.index:]
		if i+1 < len(tasks) {
			sections = o.sections[t.index:tasks[i+1].index]
		}
		if end := slices.IndexFunc(sections[1:], func(s *section) bool { return ends(t, s) }); end >= 0 {
			sections = sections[:1+end]
		}
		own := sections[:min(len(sections), len(o.subtree(t.section)))]
		hasTicks := slices.ContainsFunc(flatten(itemsOf(own)), isTicked)
		sources = append(sources, &stepSource{
			span:    span{t.heading.from + t.prefix, sections[len(sections)-1].to},
			section: t.section,
			id:      t.id,
			done:    o.isMarkedDone(t.section) || hasTicks && !slices.ContainsFunc(flatten(itemsOf(sections)), isOpen),
			group:   t.parent.from,
		})
	}
	r.reopenLastTask(o, sources)
	r.guessOfFencedTasks(o, tasks)
	r.guessOfStatuses(o, tasks)
	r.guessOfOpenWork(o, tasks)
	r.guessOfProgress(o, sources)
	return sources
}

func isOpen(it *item) bool { return it.checkbox && !it.done }

func isTicked(it *item) bool { return it.done }

// isMarkedDone reports whether a section's heading or status line says that it is done, or that of its group.
func (o *outline) isMarkedDone(s *section) bool {
	if _, id := numberOf(o.shortHeading(s)); id == "" || o.headsAll(s) {
		return false
	}
	if status := o.statusOf(s); status != "" {
		if done, known := isDone(status); known {
			return done
		}
	}
	return saysDone(o.raw(s.heading)) || o.isMarkedDone(s.parent)
}

// statusOf returns the value in a line such as "Status: done" near the top of a section, or "".
func (o *outline) statusOf(s *section) string {
	const top = 1000
	beforeCode, _, _ := strings.Cut(o.src[s.from:min(s.to, s.from+top)], "```")
	if status := statusLine.FindStringSubmatch(beforeCode); status != nil {
		return status[1]
	}
	return ""
}

// reopenLastTask deals with a ticked list that closes the plan but has no section of its
// own, so that it stands in the last task. If the other tasks have such lists, it is the task's own.
func (r *reader) reopenLastTask(o *outline, tasks []*stepSource) {
	closingList := func(task *stepSource) *item {
		boxes := outerCheckboxes(itemsOf(o.subtree(task.section)))
		if len(boxes) > 0 && closingHeading.MatchString(boxes[0].label) {
			return boxes[0]
		}
		return nil
	}
	if len(tasks) == 0 {
		return
	}
	earlier, last := tasks[:len(tasks)-1], tasks[len(tasks)-1]
	list := closingList(last)
	hasOwnList := func(task *stepSource) bool { return closingList(task) != nil }
	switch {
	case !last.done || list == nil || o.isMarkedDone(last.section) || slices.ContainsFunc(earlier, hasOwnList):
	case slices.ContainsFunc(earlier, func(task *stepSource) bool { return !task.done }):
		last.done = false
	default:
		r.warnFirst(o.line(list.from), "task %s counts as done only because the list under %q is ticked; "+
			"if it is not done, remove those checkboxes", last.id, list.label)
	}
}
