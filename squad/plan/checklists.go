package plan

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	specKitID   = regexp.MustCompile(`^(?:\*\*|\[)?(T\d{2,}[a-zA-Z]?(?:[.-]\d+)?)(?:\*\*|\])?[:.]?(?:\*\*)?(?:[ \t]+|$)((?:\[[\w ,-]{1,20}\][ \t]+)*)`)
	parallelTag = regexp.MustCompile(`(?i)\[P\][ \t]*`)
	dependsOn   = regexp.MustCompile(`(?i)(?:depends on|blocked by):?((?:[ ,&–-]*(?:and )?T\d+[a-z]?)+)`)
	taskRef     = regexp.MustCompile(`T\d+[a-z]?`)
	outlineID   = regexp.MustCompile(`^(?:\*\*)?(\d{1,6}(?:\.\d{1,6})*[a-z]?)(\.?)(\\?\*)?(?:\*\*)?(?:[ \t]+|$)(\(P\)[ \t]*)?`)
	requirement = regexp.MustCompile(`(?i)[_*](requirements?|要件|需求)\s*[:：]`)
	prdName     = regexp.MustCompile(`(?i)(^|[^a-z])prd([^a-z]|$)|product requirements`)
	taskHeading = regexp.MustCompile(`(?i)^(?:\*\*)?Task[ \t]+(\d{1,6}(?:\.\d{1,6})*[a-z]?)\b[ \t]*[:.：—–-]?(?:\*\*)?[ \t]*`)
	taskParts   = regexp.MustCompile(`superpowers:|\*\*Files:?\*\*|\*\*Step 1\b`)
	phase       = regexp.MustCompile(`(?i)^(phase|chunk|part)\b`)
)

// detect tells the format of a Markdown plan from its shape and its name.
func (o *outline) detect(name string, boxes []*item) Format {
	if o.declared {
		return FormatRalph
	}
	if slices.ContainsFunc(o.sections, o.isTask) && (taskParts.MatchString(o.src) || len(o.outerItems()) == 0) {
		return FormatSuperpowers
	}
	var tasks, whole, dotted int
	for _, it := range boxes {
		line := o.restOfLine(it.text)
		switch m := outlineID.FindStringSubmatch(line); {
		case specKitID.MatchString(line):
			tasks++
		case m != nil && strings.Contains(m[1], "."):
			dotted++
		case m != nil && m[2] != "":
			whole++
		}
	}
	title := ""
	if len(o.sections) > 1 {
		title = o.headingOf(o.sections[1])
	}
	inFolder := func(folder string) bool { return slices.Contains(strings.Split(name, "/"), folder) }
	mostlyNumbered := 2*(whole+dotted) > len(boxes)
	switch {
	case len(boxes) == 0:
	case 2*tasks > len(boxes) || tasks >= 3:
		return FormatSpecKit
	case mostlyNumbered && (inFolder(".kiro") || requirement.MatchString(o.src)),
		mostlyNumbered && whole > 0 && !o.usesKeys(true) && (o.hasSubtasks() || strings.HasPrefix(title, "Implementation Plan")):
		return FormatKiro
	case 2*dotted > len(boxes) || inFolder("openspec"):
		return FormatOpenSpec
	case prdName.MatchString(path.Base(name)) || prdName.MatchString(title) || inFolder(".ralphy"):
		return FormatRalphy
	}
	return FormatRalph
}

func (o *outline) hasSubtasks() bool {
	return slices.ContainsFunc(flatten(o.outerItems()), func(it *item) bool {
		m := outlineID.FindStringSubmatch(o.restOfLine(it.text))
		return it.boxed && m != nil && strings.Contains(m[1], ".")
	})
}

func (r *reading) warnOfNoID(o *outline, it *item) {
	if !it.done {
		r.warn(o.line(it.from), "the checkbox %q has no task number, so it is not a step", clip(o.restOfLine(it.text)))
	}
}

// specKit runs neighbouring [P] tasks under one heading together.
func (r *reading) specKit(o *outline, boxes []*item) []*pick {
	var picks []*pick
	var batch *section
	position := map[string]int{}
	for _, it := range boxes {
		m := specKitID.FindStringSubmatch(o.restOfLine(it.text))
		if m == nil {
			r.warnOfNoID(o, it)
			continue
		}
		p := pickItem(it)
		p.id, p.from = m[1], it.text+len(m[0])-len(m[2])
		tag := parallelTag.FindStringIndex(m[2])
		if tag != nil && tag[0] == 0 {
			p.from += tag[1]
		}
		p.joins = tag != nil && batch == it.section
		if batch = nil; tag != nil {
			batch = it.section
		}
		for _, clause := range dependsOn.FindAllStringSubmatch(o.src[p.from:p.to], 8) {
			p.after = append(p.after, earlierTasks(clause[1], picks, position)...)
		}
		position[p.id], picks = len(picks), append(picks, p)
	}
	return picks
}

// earlierTasks returns the known ids in a list such as "T001, T003-T005".
func earlierTasks(list string, picks []*pick, position map[string]int) []string {
	var ids []string
	last, end := -1, 0
	for _, at := range taskRef.FindAllStringIndex(list, 64) {
		i, known := position[list[at[0]:at[1]]]
		if !known {
			continue
		}
		from := i
		if last >= 0 && last < i && strings.ContainsAny(list[end:at[0]], "-–") {
			from = max(last+1, i-64)
		}
		for _, p := range picks[from : i+1] {
			ids = append(ids, p.id)
		}
		last, end = i, at[1]
	}
	return ids
}

// checklist reads OpenSpec and ralphy, whose outer checkboxes run in turn.
func (r *reading) checklist(o *outline, boxes []*item) []*pick {
	var picks []*pick
	for _, it := range boxes {
		p := pickItem(it)
		p.id = "L" + strconv.Itoa(o.line(it.from))
		if m := outlineID.FindStringSubmatch(o.restOfLine(it.text)); m != nil && r.format == FormatOpenSpec {
			p.id, p.from = m[1], it.text+len(m[0])
		}
		picks = append(picks, p)
	}
	return picks
}

// kiro reads numbered checkboxes. The number gives the parent, since children
// may or may not be indented.
func (r *reading) kiro(o *outline) []*pick {
	var all []*pick
	parallel := map[*pick]bool{}
	for _, it := range flatten(o.outerItems()) {
		m := outlineID.FindStringSubmatch(o.restOfLine(it.text))
		inside := len(all) > 0 && it.from < all[len(all)-1].to
		if !it.boxed || m == nil {
			if it.boxed && !inside {
				r.warnOfNoID(o, it)
			}
			continue
		}
		if inside {
			all[len(all)-1].to = max(it.from, all[len(all)-1].from)
		}
		p := pickItem(it)
		p.id, p.from, parallel[p] = m[1], it.text+len(m[0]), m[4] != ""
		if (it.optional || m[3] != "") && !it.done {
			r.warn(o.line(it.from), "task %s is optional and will run; tick it to leave it out", p.id)
		}
		all = append(all, p)
	}
	var picks []*pick
	var top *pick
	for i, p := range all {
		if !strings.Contains(p.id, ".") {
			top = p
		}
		isParent := i+1 < len(all) && strings.HasPrefix(all[i+1].id, p.id+".")
		if top != nil && (strings.HasPrefix(p.id, top.id+".") || p == top) {
			p.group, p.groupTitle = top.from, strings.TrimSpace(o.restOfLine(top.from))
		}
		if _, detail, _ := strings.Cut(o.src[p.from:p.to], "\n"); isParent && strings.TrimSpace(detail) == "" {
			continue
		}
		if n := len(picks); n > 0 {
			last := picks[n-1]
			p.joins = parallel[p] && parallel[last] && last.section == p.section && parentID(last.id) == parentID(p.id)
		}
		picks = append(picks, p)
	}
	r.applyWaves(o, picks)
	return picks
}

func parentID(id string) string { return id[:max(0, strings.LastIndex(id, "."))] }

// applyWaves orders tasks by Kiro's dependency graph. A task that no wave
// lists keeps its place, and the waves are applied on either side of it.
func (r *reading) applyWaves(o *outline, picks []*pick) {
	wave := map[string]int{}
	for _, f := range o.fences {
		if !strings.Contains(f.body, `"waves"`) {
			continue
		}
		var graph struct {
			Waves []struct{ Tasks []json.RawMessage }
		}
		if err := json.Unmarshal([]byte(f.body), &graph); err != nil {
			r.warn(o.line(f.from), "the waves cannot be read, so the tasks run in the order of the document")
			continue
		}
		for i, w := range graph.Waves {
			for _, id := range w.Tasks {
				wave[strings.Trim(string(id), `".`)] = i + 1
			}
		}
	}
	for start := 0; start < len(picks) && len(wave) > 0; {
		end := start
		for end < len(picks) && wave[picks[end].id] > 0 {
			end++
		}
		run := picks[start:max(end, start+1)]
		slices.SortStableFunc(run, func(a, b *pick) int { return cmp.Compare(wave[a.id], wave[b.id]) })
		for i, p := range run {
			p.joins = i > 0 && wave[p.id] == wave[run[i-1].id]
		}
		start += len(run)
	}
}

func (o *outline) isTask(s *section) bool {
	return taskHeading.MatchString(o.src[s.heading.from:s.heading.to])
}

// superpowers makes a step of each "Task N" section. A task ends at the next
// task or phase and not at any heading, since nested fences leak headings.
func (o *outline) superpowers() []*pick {
	var picks []*pick
	var open *pick
	var above *section
	ticked, unticked := map[*pick]bool{}, map[*pick]bool{}
	for _, s := range o.sections {
		heading := o.src[s.heading.from:s.heading.to]
		switch m := taskHeading.FindStringSubmatch(heading); {
		case m != nil:
			if above == nil {
				above = s.parent
			}
			s.parent = above
			open = &pick{section: s, id: m[1], extent: extent{s.heading.from + len(m[0]), s.to}, group: above.from}
			picks = append(picks, open)
		case open != nil && s.level < open.section.level && phase.MatchString(heading):
			s.parent, open, above = cmp.Or(above.parent, above), nil, nil
		case open != nil:
			open.to = s.to
		}
		for _, it := range flatten(s.items) {
			ticked[open], unticked[open] = ticked[open] || it.done, unticked[open] || it.boxed && !it.done
		}
	}
	for _, p := range picks {
		p.done = ticked[p] && !unticked[p]
	}
	return picks
}

var hiddenTask = regexp.MustCompile(`(?m)^#{2,4} Task (\d+):`)

// warnOfHiddenTasks points out a task that a stray fence has swallowed.
func (r *reading) warnOfHiddenTasks(o *outline, picks []*pick) {
	known := map[string]bool{}
	for _, p := range picks {
		known[p.id] = true
	}
	for _, f := range o.fences {
		for _, m := range hiddenTask.FindAllStringSubmatch(f.body, -1) {
			if !known[m[1]] {
				r.warn(o.line(f.from), "task %s stands inside this code fence, so it is not a step; around another fence, use four backticks", m[1])
			}
		}
	}
}
