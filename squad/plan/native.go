package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (r *reading) readMarkdown(src string) error {
	o, err := readOutline(src)
	if err != nil {
		return err
	}
	boxes := outerBoxes(o.outerItems())
	looks := r.format
	if looks == "" {
		looks = o.detect(r.name, boxes)
	}
	keyed := o.declared || o.usesKeys(looks != FormatRalph) || looks == FormatRalph && len(boxes) == 0
	if r.format == "" {
		r.format = looks
		if keyed && (looks == FormatOpenSpec || looks == FormatRalphy) {
			r.format = FormatRalph
		}
	}
	o.judge(keyed)
	if o.unclosed > 0 {
		const cause = "this fence or comment is never closed, and hides the list items below it"
		if r.format == FormatRalph {
			return fault(o.unclosed, "close it", cause)
		}
		r.warn(o.unclosed, cause)
	}
	for _, line := range o.indented {
		r.warn(line, "text that is indented by four spaces is code, so it holds no steps or checks")
	}

	var picks []*pick
	switch r.format {
	case FormatSpecKit:
		picks = r.specKit(o, boxes)
	case FormatKiro:
		picks = r.kiro(o)
	case FormatOpenSpec, FormatRalphy:
		picks = r.checklist(o, boxes)
	case FormatSuperpowers:
		picks = o.superpowers()
		r.warnOfHiddenTasks(o, picks)
	default:
		picks = r.native(o, boxes, keyed)
	}
	if len(picks) == 0 && r.opts.Unit == UnitHeading {
		picks = o.leafSections()
	}
	if i := slices.IndexFunc(o.fences, func(f fence) bool { return itemLines.MatchString(f.body) }); len(picks) == 0 && i >= 0 {
		return fault(o.line(o.fences[i].from), "if the fence holds the plan, remove the fence", "the plan has no steps outside this code fence")
	}
	if len(picks) == 0 && len(o.indented) > 0 {
		return fault(o.indented[0], "remove the indent", "the plan has no steps, since text that is indented by four spaces is code")
	}
	if len(picks) == 0 && r.format != FormatRalph {
		return fault(0, "check --format", "read as %s, the plan has no steps", r.format)
	}
	if err := r.build(o, picks); err != nil {
		return err
	}
	if r.format != FormatRalph {
		r.renameRepeats()
	}
	r.warnOfOpenBoxes(o, picks)
	if r.opts.Unit == UnitHeading && picks[0].item != nil {
		return r.mergeGroups()
	}
	return nil
}

var notWork = regexp.MustCompile(`(?i)^(notes?|summary|background|context|overview|references|(non-)?goals|constraints|out of scope|success criteria):?$`)

// native picks the steps of a plan in our own format.
func (r *reading) native(o *outline, boxes []*item, keyed bool) []*pick {
	items := o.outerItems()
	if len(boxes) > 0 && !o.boxesAreDetail(items) {
		r.warnOfPlainItems(o, items)
		items = boxes
	}
	var picks []*pick
	var last *item
	group, n := 0, 0
	for _, it := range items {
		if strings.TrimSpace(o.src[it.text:it.to]) == "" {
			r.warn(o.line(it.from), "this list item is empty, so it is not a step")
			continue
		}
		if last == nil || last.section != it.section {
			group, n, last = group+1, 0, nil
			if heading := o.headingOf(it.section); notWork.MatchString(heading) && len(o.marksIn(it.section.extent)) == 0 {
				r.warn(o.line(it.from), "the items under %q are steps; if they are not work, write them as paragraphs", heading)
			}
		}
		n++
		p := pickItem(it)
		p.id = fmt.Sprintf("%d.%d", group, n)
		p.joins = keyed && last != nil && !it.ordered && !last.ordered && last.parent == it.parent
		picks, last = append(picks, p), it
	}
	return picks
}

// boxesAreDetail reports whether all checkboxes are nested, and an item above
// them has keys, which shows that the outer items are the steps.
func (o *outline) boxesAreDetail(outer []*item) bool {
	keys := false
	for _, it := range outer {
		if it.boxed {
			return false
		}
		own := it.extent
		if boxes := outerBoxes(it.children); len(boxes) > 0 {
			own.to = boxes[0].from
		}
		keys = keys || slices.ContainsFunc(o.marksIn(own), func(m *mark) bool { return m.live })
	}
	return keys
}

// warnOfPlainItems points out an item that lacks the checkbox of its neighbour.
func (r *reading) warnOfPlainItems(o *outline, items []*item) {
	for i, it := range items {
		beside := i > 0 && items[i-1].boxed && items[i-1].to == it.from || i+1 < len(items) && items[i+1].boxed && items[i+1].from == it.to
		if beside && len(outerBoxes([]*item{it})) == 0 {
			r.warn(o.line(it.from), "%q has no checkbox, so it is context and not a step", clip(o.restOfLine(it.text)))
		}
	}
}

func (r *reading) warnOfOpenBoxes(o *outline, picks []*pick) {
	for _, p := range picks {
		if p.item == nil || !p.done {
			continue
		}
		if slices.ContainsFunc(flatten(p.item.children), func(c *item) bool { return c.boxed && !c.done && c.from < p.to }) {
			r.warn(o.line(p.from), "this step is ticked, so the open checkboxes inside it will not be done")
		}
	}
}

// leafSections picks the sections that have no subheading, in a plan of prose.
func (o *outline) leafSections() []*pick {
	var picks []*pick
	for i, s := range o.sections {
		if i > 0 && s.heading.to > 0 && (i+1 == len(o.sections) || o.sections[i+1].parent != s) {
			picks = append(picks, &pick{section: s, extent: s.extent, id: strconv.Itoa(len(picks) + 1)})
		}
	}
	return picks
}
