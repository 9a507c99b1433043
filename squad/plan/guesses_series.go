package plan

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the signs of a guess in a plan that has a series of numbered headings.

var (
	// namedTask captures the number in "Phase 2", or in the first cell of a row.
	namedTask = regexp.MustCompile(`(?i)(?:(?:^|\PL)` + anyOf(taskWords, groupWords) + ` |^\|[ *]*)(\d[\d.]*)\b`)
	// finalRemark captures a few words in brackets at the end of a heading.
	finalRemark = regexp.MustCompile(`[(（\[](\pL+(?: \pL+){0,2})[)）\]]\**$`)
	// doneRemark captures a remark that starts as a mark of done does, and goes on.
	doneRemark = regexp.MustCompile(`(?i)[(\[—–-] *((?:done|completed)\b.*)`)
	rankRemark = regexp.MustCompile(`(?i)\b` + anyOf(rankWords) + `\b`)
	anyHeading = regexp.MustCompile(`(?m)^#{2,4} (.+)`)
)

// guessOfSeries names a numbered section that the plan's checkboxes do not do justice.
func (r *reader) guessOfSeries(o *outline, tasks []task, work []*item) {
	const fix = "; to make a step of each numbered section, pass --format headings"
	outer := tasks
	if around := o.seriesAround(work); around != nil {
		outer, tasks = around, o.innerTasks(around)
	}
	inSeries := map[*section]bool{}
	for _, t := range outer {
		for _, s := range o.subtree(t.section) {
			inSeries[s] = true
		}
	}
	unnumbered := slices.DeleteFunc(slices.Clone(work), func(it *item) bool { return o.isInNumbered(it.section) })
	isOutside := func(it *item) bool {
		if len(tasks) > 0 {
			return !it.done && !inSeries[it.section]
		}
		return !it.done && 2*len(unnumbered) < len(work) && !o.isInNumbered(it.section)
	}
	// In a bare checklist every checkbox is work. In a document with code or tables, it need not be.
	if i := slices.IndexFunc(work, isOutside); i >= 0 && codeOrTable.MatchString(o.src) {
		r.guess(o.line(work[i].from), "the checkboxes under %q are steps, though they are no part of the "+
			"numbered work"+fix, o.labelOf(work[i]))
	}
	for _, t := range tasks {
		boxes := outerCheckboxes(itemsOf(o.subtree(t.section)))
		boxes = slices.DeleteFunc(boxes, o.isCriterion)
		switch done := o.isMarkedDone(t.section); {
		case !done && len(boxes) == 0:
			r.guess(o.line(t.from), "%q has no checkbox of work, so no agent would do it"+fix,
				o.shortHeading(t.section))
		case done && len(boxes) > 0 && !slices.ContainsFunc(boxes, isTicked):
			r.guess(o.line(t.from), "%q is marked done, but its checkboxes would run"+fix, o.shortHeading(t.section))
		default:
			continue
		}
		return
	}
}

// seriesAround returns the series of headings, such as "Week 1" and "Week 2", that holds most of the items.
func (o *outline) seriesAround(items []*item) []task {
	isGiven := map[*item]bool{}
	for _, it := range items {
		isGiven[it] = true
	}
	// A number with no word before it counts the chapters of a document, and not its work.
	byWord := map[string][]task{}
	held := map[string]int{}
	for i := 0; i < len(o.sections); i++ {
		s := o.sections[i]
		word, id := numberOf(o.shortHeading(s))
		if word == "" || o.headsAll(s) || laterHeading.MatchString(o.shortHeading(s)) {
			continue
		}
		byWord[word] = append(byWord[word], task{section: s, word: word, id: id})
		for _, it := range outerCheckboxes(itemsOf(o.subtree(s))) {
			if isGiven[it] {
				held[word]++
			}
		}
		i += len(o.subtree(s)) - 1
	}
	for word, series := range byWord {
		if len(series) > 1 && 2*held[word] > len(items) {
			return series
		}
	}
	return nil
}

// guessOfDescription names a series that is the lesser part of a long document, and that nothing calls work.
func (r *reader) guessOfDescription(o *outline, tasks []task) {
	size := 0
	for _, t := range tasks {
		if !isOneOf(t.word, vagueWords) || o.isUnder(t.parent, mentionsWork) || o.isInNumbered(t.parent) {
			return
		}
		for _, s := range o.subtree(t.section) {
			size += s.to - s.from
		}
	}
	if size > 0 && len(o.src) > max(longText, 2*size) {
		r.guess(o.line(tasks[0].from), "the steps start at %q, but most of the text is outside them, so they may "+
			"only describe how something works", o.shortHeading(tasks[0].section))
	}
}

// guessOfStatuses names a status that says neither that a task is done nor that it is open.
// A remark that some headings share, but not all, is taken for a status.
func (r *reader) guessOfStatuses(o *outline, tasks []task) {
	remarks := make([]string, len(tasks))
	shared := map[string]int{}
	for i, t := range tasks {
		match := finalRemark.FindStringSubmatch(o.raw(t.heading))
		if match != nil && !rankRemark.MatchString(match[1]) {
			remarks[i] = match[1]
			shared[match[1]]++
		}
	}
	for i, t := range tasks {
		status := o.statusOf(t.section)
		if n := shared[remarks[i]]; status == "" && n > 1 && n < len(tasks) {
			status = remarks[i]
		}
		if match := doneRemark.FindStringSubmatch(o.raw(t.heading)); status == "" && match != nil {
			status = match[1]
		}
		// A template leaves a menu such as "Open | Done".
		isOpen := notDoneMark.MatchString(status) || strings.Contains(status, "|")
		if done, known := isDone(status); (done || !known && !isOpen) && !o.isMarkedDone(t.section) {
			r.guess(o.line(t.from), "task %s is marked %q and would run; if it is done, put [x] in its heading",
				t.id, clip(status))
			return
		}
	}
}

// guessOfOpenWork names a task that is marked done, although only some of its work is ticked.
func (r *reader) guessOfOpenWork(o *outline, tasks []task) {
	for _, t := range tasks {
		work := slices.DeleteFunc(outerCheckboxes(itemsOf(o.subtree(t.section))), o.isCheck)
		open := slices.IndexFunc(work, isOpen)
		if open >= 0 && slices.ContainsFunc(work, isTicked) && o.isMarkedDone(t.section) {
			r.guess(o.line(work[open].from), "task %s is marked done, so no agent would do this checkbox; "+
				"tick it, or take the mark away", t.id)
		}
	}
}

// guessOfFencedTasks names a task that a wrongly closed fence has turned into code.
func (r *reader) guessOfFencedTasks(o *outline, tasks []task) {
	known := map[string]bool{}
	for _, t := range tasks {
		word, id := numberOf(o.shortHeading(t.section))
		known[word] = word != ""
		known[word+" "+id] = true
	}
	for _, f := range o.fences {
		for _, heading := range anyHeading.FindAllStringSubmatch(f.body, -1) {
			if word, id := numberOf(clip(heading[1])); known[word] && !known[word+" "+id] {
				r.guess(o.line(f.from), "%s %s stands inside this code fence, so it is not a step; "+
					"around another fence, use four backticks", word, id)
			}
		}
	}
}

// guessOfProgress names a line that says that work is done, although that work would run.
func (r *reader) guessOfProgress(o *outline, sources []*stepSource) {
	isOpen := map[string]bool{}
	for _, src := range sources {
		isOpen[src.id] = !src.done
	}
	// Look between the steps, and at the first line of each fence, where a prompt has its title.
	var lines []int
	from := 0
	for _, src := range append(slices.Clone(sources), &stepSource{span: span{len(o.src), len(o.src)}}) {
		for n := o.line(from); n < o.line(src.from); n++ {
			if line := o.restOfLine(o.lineStarts[n-1]); itemLine.MatchString(line) || strings.HasPrefix(line, "|") {
				lines = append(lines, n)
			}
		}
		from = src.to
	}
	for _, f := range o.fences {
		lines = append(lines, min(o.line(f.from)+1, len(o.lineStarts)))
	}
	for _, n := range lines {
		line := o.restOfLine(o.lineStarts[n-1])
		named := namedTask.FindStringSubmatch(line)
		if named != nil && isOpen[named[1]] && slices.ContainsFunc(cellsOf(line), saysFinished) {
			r.guess(n, "this line says that a task is done, but no heading does, so it would run; "+
				"give each task a heading, with [x] in those that are done")
			return
		}
	}
}

// saysFinished reports whether a line or a cell says so in a word or with a mark. A number does not.
func saysFinished(text string) bool {
	return saysDone(text) || isOneOf(statusWords(text), []string{"done", "complete", "completed"})
}
