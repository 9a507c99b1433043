package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file reads a record as a step: an object in JSON or YAML, or a row of a table.

// generalFields are the fields that are read from the records of no particular tool.
var generalFields = slices.Concat(idFields, flagFields, statusFields, dependencyFields)

func hasStatus(record *node) bool {
	return record.get(flagFields...) != nil || record.get(statusFields...) != nil
}

func hasStatuses(list *node) bool { return list.isList && slices.ContainsFunc(list.values, hasStatus) }

func (r *reader) addRecords(records []*node, fields []string, group string) error {
	for _, record := range records {
		step, err := r.readRecord(record, len(r.steps), fields)
		if err != nil {
			return err
		}
		step.Group = group
		r.steps = append(r.steps, step)
	}
	return nil
}

// readRecord makes the step with an index. The fields are those that mean something in the
// plan's format. All others go into the body, since people add fields of their own for the agent.
func (r *reader) readRecord(record *node, index int, fields []string) (*parsedStep, error) {
	if err := checkStepCount(index + 1); err != nil {
		return nil, err
	}
	step := &parsedStep{index: index}
	step.ID = "#" + strconv.Itoa(index+1)
	step.Line = record.line
	title := titleOf(record)
	step.Title = title.text()
	if title != record && title != record.get("title", "name") {
		step.Title, step.Body, _ = strings.Cut(step.Title, "\n")
	}
	if step.Title = oneLine(step.Title); step.Title == "" {
		return nil, errorAt(record.line, `give it a "title"`, "task %d has no title", index+1)
	}
	parts := []string{strings.TrimSpace(step.Body)}
	for i, key := range record.keys {
		switch value := record.values[i]; {
		case value == title && key != "name":
		case sameName(key, "description"):
			parts = slices.Insert(parts, 1, value.prose())
		case !isOneOf(key, fields):
			parts = append(parts, labelled(key, value.prose()))
			if isOneOf(key, []string{keyAccept, "verify"}) {
				r.warn(value.line, "%q is given to the agent as text and is not run as a check; "+
					"add checks to the output of plan --print", key)
			}
		case isOneOf(key, idFields):
			step.ID = cmp.Or(value.text(), step.ID)
		case isOneOf(key, dependencyFields):
			for _, dependency := range value.list() {
				step.After = append(step.After, dependency.text())
			}
		}
	}
	step.After = slices.DeleteFunc(step.After, isBlank)
	step.Body = paragraphs(parts...)
	return step, r.readProgress(step, record, fields)
}

// titleOf returns the value that names a record. A field such as "step" does not if it holds only an id.
func titleOf(record *node) *node {
	for i, field := range titleFields {
		if value := record.get(field); value.text() != "" && (i < 2 || !taskID.MatchString(value.text())) {
			return value
		}
	}
	return record
}

// readProgress reads a field such as "passes", or else the status. The format's own field comes first.
func (r *reader) readProgress(step *parsedStep, record *node, fields []string) error {
	names := slices.Concat(flagFields, statusFields)
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isOneOf(name, fields) })
	value := record.get(append(own, names...)...)
	if _, known := isDone(value.text()); !known && value == record.get(flagFields...) && r.format != FormatTable {
		key := record.keys[slices.Index(record.values, value)]
		return errorAt(value.line, "write true or false", "%q is %q", key, clip(value.text()))
	}
	r.readStatus(step, value.text())
	return nil
}

// statusWords returns a status without its emoji, its markup and a remark after it.
func statusWords(status string) string {
	if end := strings.IndexAny(status, "(—–,;"); end > 0 {
		status = status[:end]
	}
	words := strings.TrimFunc(status, func(r rune) bool { return !isLetterOrDigit(r) })
	return cmp.Or(strings.TrimRightFunc(words, func(r rune) bool { return !unicode.IsLetter(r) }), words)
}

// isDone reads a status. It is not known if it says neither that the task is done nor that it is open.
func isDone(status string) (done, known bool) {
	words := statusWords(status)
	if isOneOf(words, openStatuses) {
		return false, true
	}
	done = isOneOf(words, doneStatuses) || saysDone(status)
	return done, done || words == ""
}

func (r *reader) readStatus(step *parsedStep, status string) {
	var known bool
	step.Done, known = isDone(status)
	const unknown = `task %q has the unknown status %q and will run; write "done" if it is done`
	switch {
	case known:
	case isOneOf(statusWords(status), heldStatuses):
		step.Approval = true
		r.warn(step.Line, "task %q has the status %q, so it and what depends on it wait for approve", step.ID, status)
	case r.format == FormatBacklog || r.format == FormatBeads:
		// These tools let a project name the statuses of its open tasks.
		r.warn(step.Line, unknown, step.ID, clip(status))
	default:
		r.guess(step.Line, unknown, step.ID, clip(status))
	}
}
