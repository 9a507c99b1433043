package plan

import (
	"slices"
	"strconv"
)

// readMarkdown reads the formats that are Markdown.
func (r *reader) readMarkdown(src string) error {
	d := readDocument(src)
	if r.format == "" && d.looksLikeCursor() {
		r.format = FormatCursor
	}
	switch r.format {
	case FormatCursor:
		return r.readCursor(d)
	case FormatGSD:
		return r.readGSD(d)
	case FormatBacklog:
		return r.readBacklog(d)
	}
	o, err := readOutline(src)
	switch {
	case err != nil:
		return err
	case r.format != "" || o.declaresFormat:
	case d.looksLikeGSD(o):
		r.format = FormatGSD
		return r.readGSD(d)
	case d.looksLikeBacklog(o):
		r.format = FormatBacklog
		return r.readBacklog(d)
	}
	return r.readSections(o)
}

// readSections reads the formats whose steps are list items or sections.
func (r *reader) readSections(o *outline) error {
	boxes := outerCheckboxes(o.outerItems())
	r.settled = r.settled || o.declaresFormat
	usesKeys := r.chooseFormat(o, boxes)
	o.activateMarks(usesKeys)
	if err := r.checkHiddenText(o); err != nil {
		return err
	}
	sources, err := r.findSteps(o, boxes, usesKeys)
	if err != nil {
		return err
	}
	if len(sources) == 0 && r.opts.Unit == UnitHeading {
		sources = o.leafSections()
	}
	if len(sources) == 0 {
		return r.noStepsError(o)
	}
	// A free-form plan has no checkbox and no key, so nothing shows that its author meant its lists as steps.
	isFreeForm := len(boxes) == 0 && !o.usesKeys(false) && !o.declaresFormat
	if r.format == FormatRalph && r.opts.Unit == UnitHeading && sources[0].item != nil {
		sources = r.withUnlistedWork(o, sources, isFreeForm)
	}
	if r.format == FormatRalph {
		r.guessOfItems(o, sources, isFreeForm)
	}
	if slices.Contains([]Format{FormatRalph, FormatHeadings, FormatTable}, r.format) && !o.isOurs() {
		r.guessOfOtherWork(o, sources)
		r.guessOfFinishedPlan(o, sources)
	}
	if err := r.buildSteps(o, sources); err != nil {
		return err
	}
	if r.format != FormatRalph {
		r.renameRepeatedIDs()
	}
	if r.format == FormatTable {
		r.sortByDependencies()
	}
	r.warnOfOpenCheckboxes(o, sources)
	r.warnOfLeftovers(o, sources, isFreeForm)
	r.guessOfClosingChecklist(o, sources)
	hasItems := slices.ContainsFunc(sources, func(src *stepSource) bool { return src.item != nil })
	if r.opts.Unit == UnitHeading && (hasItems || r.format == FormatRalph && r.sharesOtherSections) {
		return r.mergeGroups()
	}
	return nil
}

// chooseFormat sets the format unless the user has, and reports whether the plan uses keys.
func (r *reader) chooseFormat(o *outline, boxes []*item) (usesKeys bool) {
	format := r.format
	if format == "" {
		format = o.detectFormat(r.name, boxes)
	}
	isPlainList := format == FormatRalph && len(boxes) == 0
	usesKeys = o.declaresFormat || isPlainList || o.usesKeys(format != FormatRalph)
	if r.format == "" && usesKeys && (format == FormatOpenSpec || format == FormatRalphy) {
		format = FormatRalph
	}
	if r.format == "" && format == FormatRalph && r.opts.Unit != UnitItem {
		format = r.detectShape(o, boxes)
	}
	r.format = format
	return usesKeys
}

// checkHiddenText reports steps that Markdown takes for code or for a comment.
func (r *reader) checkHiddenText(o *outline) error {
	if o.unclosedLine > 0 {
		const cause = "this fence or comment is never closed, and hides the list items below it"
		if r.format == FormatRalph {
			return errorAt(o.unclosedLine, "close it", cause)
		}
		r.guess(o.unclosedLine, cause+"; close it")
	}
	say := r.guess
	if slices.Contains([]Format{FormatSuperpowers, FormatRalphex, FormatHeadings, FormatTable}, r.format) {
		// Their steps are not list items.
		say = r.warn
	}
	if o.cutFenceLine > 0 {
		say(o.cutFenceLine, "this fence ends at a line that is not indented; close it, or indent all its lines")
	}
	for _, line := range o.indentedLines {
		say(line, "text that is indented by four spaces is code, so it holds no steps or checks")
	}
	return nil
}

func (r *reader) findSteps(o *outline, boxes []*item, usesKeys bool) ([]*stepSource, error) {
	switch r.format {
	case FormatSpecKit:
		return r.specKitSteps(o, boxes), nil
	case FormatKiro:
		return r.kiroSteps(o), nil
	case FormatOpenSpec, FormatRalphy:
		return r.checklistSteps(o, boxes), nil
	case FormatSuperpowers:
		return r.superpowersSteps(o), nil
	case FormatRalphex:
		return r.ralphexSteps(o), nil
	case FormatBMAD:
		return r.bmadSteps(o), nil
	case FormatHeadings:
		return r.headingSteps(o), nil
	case FormatTable:
		return r.tableSteps(o)
	default:
		return r.ralphSteps(o, boxes, usesKeys), nil
	}
}

// noStepsError gives the most likely reason why a plan has no steps.
func (r *reader) noStepsError(o *outline) error {
	for _, f := range o.fences {
		if hasListItem.MatchString(f.body) {
			const fix = "if the fence holds the plan, remove the fence"
			return errorAt(o.line(f.from), fix, "the plan has no steps outside this code fence")
		}
	}
	if len(o.indentedLines) > 0 {
		const cause = "the plan has no steps, since text that is indented by four spaces is code"
		return errorAt(o.indentedLines[0], "remove the indent", cause)
	}
	if r.format != FormatRalph {
		return errorAt(0, "check --format", "read as %s, the plan has no steps", r.format)
	}
	return checkStepCount(0)
}

func (r *reader) warnOfOpenCheckboxes(o *outline, sources []*stepSource) {
	for _, src := range sources {
		if src.item == nil || !src.done {
			continue
		}
		isOpenInside := func(it *item) bool { return isOpen(it) && it.from < src.to }
		if slices.ContainsFunc(flatten(src.item.children), isOpenInside) {
			r.warn(o.line(src.from), "this step is ticked, so the open checkboxes inside it will not be done")
		}
	}
}

// renameRepeatedIDs makes ids unique, in a format whose own tool allows an id twice.
func (r *reader) renameRepeatedIDs() {
	counts := map[string]int{}
	for _, step := range r.steps {
		id := step.ID
		counts[id]++
		if counts[id] > 1 {
			step.ID += "-" + strconv.Itoa(counts[id])
			r.warn(step.Line, "the id %q is used again, so this step is %q", id, step.ID)
		}
	}
}

// leafSections makes a step of each section that has no subheading, in a plan without lists.
func (o *outline) leafSections() []*stepSource {
	var sources []*stepSource
	for i, s := range o.sections {
		hasHeading := i > 0 && s.heading.to > 0
		hasSubheading := i+1 < len(o.sections) && o.sections[i+1].parent == s
		if hasHeading && !hasSubheading {
			sources = append(sources, &stepSource{span: s.span, section: s, id: strconv.Itoa(len(sources) + 1)})
		}
	}
	return sources
}
