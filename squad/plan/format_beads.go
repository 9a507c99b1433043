package plan

import (
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
)

// beadsLinks are the types of dependency that are known to say nothing about order.
var beadsLinks = []string{
	"parent-child", "related", "relates-to", "discovered-from", "replies-to", "duplicates", "supersedes",
}

// looksLikeBeads reports whether a file is JSON Lines by its name, or starts with an issue on one line.
func looksLikeBeads(name, src string) bool {
	if slices.Contains([]string{".jsonl", ".ndjson"}, strings.ToLower(path.Ext(name))) {
		return true
	}
	firstLine, _, _ := strings.Cut(strings.TrimSpace(src), "\n")
	if !json.Valid([]byte(firstLine)) {
		return false
	}
	first, err := decodeJSON(firstLine)
	return err == nil && first.get("id") != nil && first.get("title") != nil && detectDataFormat(first) == ""
}

// decodeRecords reads JSON Lines, or the same records as one JSON list.
func decodeRecords(src string) ([]*node, error) {
	if m := wholeFence.FindStringSubmatch(src); m != nil {
		src = m[1] + m[2]
	}
	if strings.HasPrefix(strings.TrimSpace(src), "[") {
		list, err := decodeWithRepair(src, decodeJSON, "\t")
		return list.list(), err
	}
	var records []*node
	for i, text := range strings.Split(src, "\n") {
		if isBlank(text) {
			continue
		}
		record, err := decodeWithRepair(text, decodeJSON, "\t")
		if invalid, ok := errors.AsType[*Error](err); ok {
			return nil, errorAt(i+1, "put each issue on one line, as `bd export` does", "%s", invalid.Cause)
		}
		if err != nil {
			return nil, err
		}
		record.line = i + 1
		records = append(records, record)
	}
	return records, nil
}

// readBeads makes a step of each issue. Only dependencies of the type "blocks" order them.
func (r *reader) readBeads(src string) error {
	records, err := decodeRecords(src)
	if err != nil {
		return err
	}
	deleted := map[string]bool{}
	for _, record := range records {
		kind := record.get("type").text()
		switch {
		case record.get("title") == nil && kind != "" && kind != "issue":
			// An export also holds other records, such as memories.
			r.warn(record.line, "this record is of the type %q, so it is not a step", clip(kind))
		case strings.EqualFold(record.get("status").text(), "tombstone"):
			deleted[record.get("id").text()] = true
		default:
			if err := r.addIssue(record); err != nil {
				return err
			}
		}
	}
	for _, step := range r.steps {
		step.After = slices.DeleteFunc(step.After, func(id string) bool { return deleted[id] })
	}
	r.dropUnknownDependencies()
	return r.shareContext("")
}

func (r *reader) addIssue(issue *node) error {
	step := &parsedStep{explicitAfter: true, withPrevious: true, index: len(r.steps)}
	step.ID = issue.get("id").text()
	step.Title = oneLine(issue.get("title").text())
	step.Line = issue.line
	if step.ID == "" || step.Title == "" {
		return errorAt(step.Line, `give it an "id" and a "title"`, "this line is not an issue")
	}
	step.Body = paragraphs(
		issue.get("description").text(),
		labelled("Design", issue.get("design").text()),
		labelled("Acceptance criteria", issue.get("acceptanceCriteria").prose()),
	)
	// Notes and comments grow while an issue is worked on. As context, they do not make it a new step.
	step.Context = labelled("Notes", issue.get("notes").text())
	var comments []string
	for _, comment := range issue.get("comments").list() {
		comments = append(comments, labelled("Comment", comment.get("text").text()))
	}
	step.Context = paragraphs(step.Context, paragraphs(comments...))

	r.readStatus(step, issue.get("status").text())
	switch {
	case step.Done || step.Approval:
	case issue.get("pinned").text() == "true" || issue.get("isTemplate").text() == "true":
		step.Approval = true
		r.warn(step.Line, "issue %q is pinned or a template, so it waits for approve", step.ID)
	case issue.get("issueType").text() == "epic":
		r.warn(step.Line, "issue %q is an epic, and runs beside its children unless they block it", step.ID)
	}
	for _, dependency := range issue.get("dependencies").list() {
		kind := strings.ToLower(dependency.get("type").text())
		if kind == "blocks" {
			step.After = append(step.After, dependency.get("dependsOnID").text())
		} else if !step.Done && !slices.Contains(beadsLinks, kind) {
			const warning = `issue %q has a dependency of the type %q, and does not wait for it; only "blocks" orders`
			r.warn(step.Line, warning, step.ID, clip(kind))
		}
	}
	r.steps = append(r.steps, step)
	return nil
}
