package plan

import (
	"regexp"
	"strings"
)

var (
	// specKitID captures a task's id, and the tags after it, such as "[P] [US1] ".
	specKitID = regexp.MustCompile(`^(?:\*\*|\[)?(T\d{2,}[a-zA-Z]?(?:[.-]\d+)?)(?:\*\*|\])?[:.]?(?:\*\*)?(?:[ \t]+|$)` +
		`((?:\[[\w ,-]{1,20}\][ \t]+)*)`)
	parallelTag   = regexp.MustCompile(`(?i)\[P\][ \t]*`)
	dependsOn     = regexp.MustCompile(`(?i)(?:depends on|blocked by):?((?:[ ,&–-]*(?:and )?T\d+[a-z]?)+)`)
	taskReference = regexp.MustCompile(`T\d+[a-z]?`)
)

// These limit the dependencies that one task's text can add.
const (
	maxDependsOnClauses = 8
	maxTaskReferences   = 64
)

// specKitSteps finds spec-kit's tasks. Neighbouring [P] tasks under one heading run together.
func (r *reader) specKitSteps(o *outline, boxes []*item) []*stepSource {
	var sources []*stepSource
	indexOf := map[string]int{}
	var previous *stepSource
	previousIsParallel := false
	for _, it := range boxes {
		match := specKitID.FindStringSubmatch(o.restOfLine(it.textStart))
		if match == nil {
			r.warnOfMissingNumber(o, it, previous)
			continue
		}
		tags := match[2]
		src := itemSource(it)
		src.id = match[1]
		// The title keeps the tags, except for a [P] that comes first.
		src.from = it.textStart + len(match[0]) - len(tags)
		tag := parallelTag.FindStringIndex(tags)
		isParallel := tag != nil
		if isParallel && tag[0] == 0 {
			src.from += tag[1]
		}
		src.withPrevious = isParallel && previousIsParallel && previous.section == it.section
		previous = src
		previousIsParallel = isParallel

		for _, clause := range dependsOn.FindAllStringSubmatch(o.raw(src.span), maxDependsOnClauses) {
			src.after = append(src.after, referencedTasks(clause[1], sources, indexOf)...)
		}
		indexOf[src.id] = len(sources)
		sources = append(sources, src)
	}
	return sources
}

// referencedTasks returns the ids of the earlier tasks in a list such as "T001, T003-T005".
func referencedTasks(list string, earlier []*stepSource, indexOf map[string]int) []string {
	var ids []string
	previousIndex := -1
	previousEnd := 0
	for _, at := range taskReference.FindAllStringIndex(list, maxTaskReferences) {
		index, known := indexOf[list[at[0]:at[1]]]
		if !known {
			continue
		}
		first := index
		endsRange := previousIndex >= 0 && previousIndex < index && strings.ContainsAny(list[previousEnd:at[0]], "-–")
		if endsRange {
			first = max(previousIndex+1, index-maxTaskReferences)
		}
		for _, src := range earlier[first : index+1] {
			ids = append(ids, src.id)
		}
		previousIndex = index
		previousEnd = at[1]
	}
	return ids
}
