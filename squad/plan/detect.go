package plan

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	kiroRequirements = regexp.MustCompile(`(?i)[_*](requirements?|要件|需求)\s*[:：]`)
	prdName          = regexp.MustCompile(`(?i)(^|[^a-z])prd([^a-z]|$)|product requirements`)
	superpowersParts = regexp.MustCompile(`superpowers:|\*\*Files:?\*\*|\*\*Step 1\b`)
)

// detectFormat tells the format of a Markdown plan from its content and its file name.
func (o *outline) detectFormat(name string, boxes []*item) Format {
	switch {
	case o.declaresFormat:
		return FormatRalph
	case o.looksLikeSuperpowers():
		return FormatSuperpowers
	}
	ids := o.countIDs(boxes)
	isMost := func(count int) bool { return 2*count > len(boxes) }
	inToolFolder := inFolder(name, ".kiro") || inFolder(name, "openspec") || inFolder(name, ".ralphy")
	switch {
	case isMost(ids.specKit) || ids.specKit >= 3:
		return FormatSpecKit
	case (!inToolFolder || len(boxes) == 0) && o.looksLikeRalphex():
		return FormatRalphex
	case o.looksLikeBMAD():
		return FormatBMAD
	case len(boxes) == 0:
		return FormatRalph
	case isMost(ids.topLevel+ids.dotted) && o.looksLikeKiro(name, ids):
		return FormatKiro
	case isMost(ids.dotted) || inFolder(name, "openspec"):
		return FormatOpenSpec
	case prdName.MatchString(path.Base(name)) || prdName.MatchString(o.firstHeading()) || inFolder(name, ".ralphy"):
		return FormatRalphy
	}
	return FormatRalph
}

// idCounts counts a plan's checkboxes by the kind of id that they start with.
type idCounts struct {
	specKit  int // "T001"
	topLevel int // "1."
	dotted   int // "1.1"
}

func (o *outline) countIDs(boxes []*item) idCounts {
	var counts idCounts
	for _, it := range boxes {
		number, numbered := o.taskNumberOf(it)
		switch {
		case specKitID.MatchString(o.restOfLine(it.textStart)):
			counts.specKit++
		case numbered && number.isSubtask():
			counts.dotted++
		case numbered && number.finalDot:
			counts.topLevel++
		}
	}
	return counts
}

func (o *outline) looksLikeSuperpowers() bool {
	isTask := func(s *section) bool { return taskHeading.MatchString(o.raw(s.heading)) }
	if !slices.ContainsFunc(o.sections, isTask) {
		return false
	}
	return superpowersParts.MatchString(o.src) || len(o.outerItems()) == 0
}

// looksLikeKiro decides for a plan whose checkboxes are mostly numbered.
func (o *outline) looksLikeKiro(name string, ids idCounts) bool {
	if inFolder(name, ".kiro") || kiroRequirements.MatchString(o.src) {
		return true
	}
	if ids.topLevel == 0 || o.usesKeys(true) {
		return false
	}
	return o.hasSubtasks() || strings.HasPrefix(o.firstHeading(), "Implementation Plan")
}

func (o *outline) hasSubtasks() bool {
	return slices.ContainsFunc(flatten(o.outerItems()), func(it *item) bool {
		number, numbered := o.taskNumberOf(it)
		return it.checkbox && numbered && number.isSubtask()
	})
}

func inFolder(name, folder string) bool { return slices.Contains(strings.Split(name, "/"), folder) }
