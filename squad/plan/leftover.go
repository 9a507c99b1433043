package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file deals with the sections that hold no step. Each is given to steps as context, or is warned of.

const (
	draftAdvice   = "have an agent rewrite the plan with `ralph squad draft --from FILE`"
	headingAdvice = "make a step of each section with --unit heading, or " + draftAdvice
)

var (
	openCheckbox   = regexp.MustCompile(`(?m)^([ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+)\[ \][ \t]+`)
	tickedCheckbox = regexp.MustCompile(`(?m)^([ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+)\[[xX]\][ \t]+`)
)

// withoutCheckboxes rewrites a checklist as a plain list, so that Plan.Markdown can write it as context.
func withoutCheckboxes(s string) string {
	return tickedCheckbox.ReplaceAllString(openCheckbox.ReplaceAllString(s, "$1"), "$1(ticked) ")
}

// asContext returns a section that holds no step, with its heading in bold.
func (o *outline) asContext(s *section) string {
	if s.heading.to == 0 {
		return o.contentOf(s)
	}
	return paragraphs("**"+o.headingOf(s)+"**", o.contentOf(s))
}

// contentOf returns the text of a section that holds no step, without its heading.
func (o *outline) contentOf(s *section) string {
	var lists []span
	for _, it := range s.items {
		if last := len(lists) - 1; last >= 0 && lists[last].to == it.from {
			lists[last].to = it.to
		} else {
			lists = append(lists, it.span)
		}
	}
	textAt := map[int]string{}
	for _, block := range s.prose {
		textAt[block.from] = o.text(block)
	}
	for _, list := range lists {
		textAt[list.from] = withoutCheckboxes(o.text(list))
	}
	var parts []string
	for _, offset := range slices.Sorted(maps.Keys(textAt)) {
		parts = append(parts, textAt[offset])
	}
	return paragraphs(parts...)
}

// steplessSections returns the sections that have no step in or below them, and are not part of one.
func (o *outline) steplessSections(sources []*stepSource) []*section {
	holdsStep := map[*section]bool{}
	endOfStep := map[*section]int{}
	for _, src := range sources {
		for s := src.section; s != nil; s = s.parent {
			holdsStep[s] = true
		}
		if src.item == nil {
			endOfStep[src.section] = src.to
		}
	}
	var stepless []*section
	end := 0
	for _, s := range o.sections[1:] {
		end = max(end, endOfStep[s])
		if !holdsStep[s] && s.from >= end {
			stepless = append(stepless, s)
		}
	}
	return stepless
}

func firstOffset(sources []*stepSource) int {
	return slices.MinFunc(sources, func(a, b *stepSource) int { return cmp.Compare(a.from, b.from) }).from
}

// laterSections returns the stepless sections that come after the first step.
func (o *outline) laterSections(sources []*stepSource) []*section {
	first := firstOffset(sources)
	return slices.DeleteFunc(o.steplessSections(sources), func(s *section) bool { return s.to <= first })
}

// unlistedWork returns the sections of a plan in our own format that seem to be work, although they hold no
// step. If the steps are in numbered sections, those are the other numbered sections.
func (o *outline) unlistedWork(sources []*stepSource, isFreeForm bool) []*section {
	numbered := slices.ContainsFunc(sources, func(src *stepSource) bool { return o.isInNumbered(src.section) })
	if !numbered && !isFreeForm {
		return nil
	}
	onlyNotes := !slices.ContainsFunc(sources, func(src *stepSource) bool { return !o.isNotes(src.section) })
	first := firstOffset(sources)
	stepless := o.steplessSections(sources)
	numbered = numbered || slices.ContainsFunc(stepless, o.isNumbered)
	var work []*section
	taken := map[*section]bool{}
	for _, s := range stepless {
		isWork := o.isNumbered(s)
		if !numbered {
			isWork = (s.from > first || onlyNotes) && !o.isUnder(s, notesHeading) && o.contentOf(s) != ""
		}
		if isWork && !taken[s.parent] {
			work = append(work, s)
		}
		taken[s] = isWork || taken[s.parent]
	}
	return work
}

func (o *outline) isInNumbered(s *section) bool {
	return s != nil && (o.isNumbered(s) || o.isInNumbered(s.parent))
}

// withUnlistedWork returns the sources for UnitHeading: each section of unlisted work is added, and a
// free-form plan's notes become context.
func (r *reader) withUnlistedWork(o *outline, sources []*stepSource, isFreeForm bool) []*stepSource {
	work := o.unlistedWork(sources, isFreeForm)
	kept := slices.Clone(sources)
	if isFreeForm {
		numbered := slices.ContainsFunc(work, o.isNumbered)
		kept = slices.DeleteFunc(kept, func(src *stepSource) bool {
			if numbered {
				return !o.isInNumbered(src.section)
			}
			return o.isNotes(src.section)
		})
	}
	if len(work) == 0 && (len(kept) == 0 || len(kept) == len(sources)) {
		return sources
	}
	r.sharesOtherSections = true
	for _, s := range work {
		last := o.sections[s.index+len(o.subtree(s))-1]
		kept = append(kept, &stepSource{
			span:       span{s.from, last.to},
			section:    s,
			id:         "L" + strconv.Itoa(o.line(s.from)),
			group:      s.from,
			groupTitle: o.headingOf(s),
		})
	}
	slices.SortStableFunc(kept, func(a, b *stepSource) int { return cmp.Compare(a.from, b.from) })
	return kept
}

// warnOfLeftovers warns of work that no step does, and of text that no step is given.
func (r *reader) warnOfLeftovers(o *outline, sources []*stepSource, isFreeForm bool) {
	var work []*section
	if r.format == FormatRalph && sources[0].item != nil && !r.sharesOtherSections {
		work = o.unlistedWork(sources, isFreeForm)
	}
	isWork := map[*section]bool{}
	for _, s := range work {
		isWork[s] = true
	}
	if len(work) > 0 {
		const warning = "there is no step under %s, so no agent is asked to do what it says; if it is work, %s"
		say := r.guess
		if first := sources[0]; first.item.checkbox && !o.isAmongWork(first.section, work[0]) {
			// Beside a checklist, numbered sections are most often a design.
			say = r.warnFirst
		}
		say(o.line(work[0].from), warning, o.listHeadings(work), headingAdvice)
	}
	if r.sharesOtherSections {
		return
	}
	dropped := slices.DeleteFunc(o.laterSections(sources), func(s *section) bool {
		isWork[s] = isWork[s] || isWork[s.parent]
		content := o.contentOf(s)
		holdsWaves := r.format == FormatKiro && strings.Contains(content, `"waves"`)
		return isWork[s] || content == "" || holdsWaves
	})
	if len(dropped) > 0 {
		r.warnFirst(o.line(dropped[0].from),
			"no step is given the text under %s; if they need it, move it above the first step, or %s",
			o.listHeadings(dropped), draftAdvice)
	}
}

// isAmongWork reports whether a section is numbered in one row with the section of a step.
func (o *outline) isAmongWork(step, s *section) bool {
	isLeftOut := o.isMarkedDone(s) || laterHeading.MatchString(o.raw(s.heading))
	return !isLeftOut && step.parent == s.parent && o.isNumbered(step) && !o.isUnder(step, workHeading)
}

func (o *outline) listHeadings(sections []*section) string {
	const maxShown = 4
	headings := make([]string, len(sections))
	for i, s := range sections {
		headings[i] = fmt.Sprintf("%q", clip(o.headingOf(s)))
	}
	return text.List(headings, maxShown)
}
