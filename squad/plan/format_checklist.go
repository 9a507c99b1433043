package plan

import (
	"regexp"
	"strconv"
	"strings"
)

// checklistSteps finds the steps of OpenSpec and ralphy: the outer checkboxes, one at a time.
func (r *reader) checklistSteps(o *outline, boxes []*item) []*stepSource {
	var sources []*stepSource
	for _, it := range boxes {
		src := itemSource(it)
		src.id = "L" + strconv.Itoa(o.line(it.from))
		if number, ok := o.taskNumberOf(it); ok && r.format == FormatOpenSpec {
			src.id = number.id
			src.from = number.end
		}
		sources = append(sources, src)
	}
	return sources
}

// taskNumber is the number with which an item of Kiro or OpenSpec starts, such as "2.1* (P)".
type taskNumber struct {
	id       string
	finalDot bool
	optional bool
	parallel bool
	// end is the offset of the text after the number.
	end int
}

var taskNumberPattern = regexp.MustCompile(
	`^(?:\*\*)?(\d{1,6}(?:\.\d{1,6})*[a-z]?)(\.?)(\\?\*)?(?:\*\*)?(?:[ \t]+|$)(\(P\)[ \t]*)?`)

func (o *outline) taskNumberOf(it *item) (taskNumber, bool) {
	match := taskNumberPattern.FindStringSubmatch(o.restOfLine(it.textStart))
	if match == nil {
		return taskNumber{}, false
	}
	return taskNumber{
		id:       match[1],
		finalDot: match[2] != "",
		optional: match[3] != "",
		parallel: match[4] != "",
		end:      it.textStart + len(match[0]),
	}, true
}

func (n taskNumber) isSubtask() bool { return strings.Contains(n.id, ".") }

// warnOfMissingNumber names a checkbox that is no task. In a list of tasks, it was likely meant as one.
func (r *reader) warnOfMissingNumber(o *outline, it *item, previous *stepSource) {
	say := r.warn
	if previous != nil && previous.item.to == it.from {
		say = r.guess
	}
	if !it.done {
		say(o.line(it.from),
			"the checkbox %q has no task number, so it is not a step", clip(o.restOfLine(it.textStart)))
	}
}
