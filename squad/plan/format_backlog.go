package plan

import (
	"regexp"
	"slices"
)

var (
	// backlogRequest matches the headings under which a Backlog.md task says what is wanted.
	backlogRequest = regexp.MustCompile(`(?i)^(description|acceptance criteria)\b`)
	// backlogRecord matches the headings that the tool fills in while the task is worked on.
	backlogRecord = regexp.MustCompile(`(?i)^(implementation (plan|notes)|notes|final summary|comments` +
		`|definition of done)\b`)
)

// looksLikeBacklog tells a Backlog.md task from a checklist that has front matter of its own.
func (d *document) looksLikeBacklog(o *outline) bool {
	if !d.has("id") || !d.has("title") || !d.has("status") {
		return false
	}
	boxes := outerCheckboxes(o.outerItems())
	hasWork := slices.ContainsFunc(boxes, func(it *item) bool { return !o.isClosing(it.section) })
	return d.has("created_date") || len(boxes) > 0 && !hasWork
}

// readBacklog reads a Backlog.md task as one step. What the tool adds to the file later goes
// into the context, so that a later run still knows the step by its text.
func (r *reader) readBacklog(d *document) error {
	if d.text("id") == "" || d.text("title") == "" {
		const fix = `start the file with front matter that has an "id" and a "title"`
		return errorAt(0, fix, "read as %s, the plan has no steps", r.format)
	}
	o, err := readOutline(d.body())
	if err != nil {
		return err
	}
	o.activateMarks(o.usesKeys(true))
	var s settings
	for _, m := range o.marks {
		if m.active && (m.isCheck() || m.isFlag()) {
			if err := s.apply(m, o.line(m.from)); err != nil {
				return err
			}
		}
	}
	var request, record []string
	inRecord := false
	for _, sec := range o.sections {
		if sec.level <= 2 && backlogRecord.MatchString(o.headingOf(sec)) {
			inRecord = true
		} else if sec.level <= 2 && backlogRequest.MatchString(o.headingOf(sec)) {
			inRecord = false
		}
		if inRecord {
			record = append(record, o.asContext(sec))
		} else {
			request = append(request, o.text(sec.span))
		}
	}
	step := &parsedStep{Step: s.Step}
	step.ID = oneLine(d.text("id"))
	step.Title = oneLine(d.text("title"))
	step.Body = paragraphs(request...)
	step.Context = paragraphs(record...)
	step.Line = d.lineOf("id")
	r.readStatus(step, d.text("status"))
	if !step.Done {
		r.warnOfOtherFiles(d, "dependencies")
	}
	r.title = step.Title
	r.steps = append(r.steps, step)
	return nil
}
