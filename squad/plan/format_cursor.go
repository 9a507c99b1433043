package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// cursorTodo matches the field that tells Cursor's todos from any other list in front matter.
var cursorTodo = regexp.MustCompile(`\bcontent"?:`)

func (d *document) looksLikeCursor() bool {
	inPhases := strings.Contains(d.entry("phases"), "todos:") && cursorTodo.MatchString(d.entry("phases"))
	return inPhases || cursorTodo.MatchString(d.entry("todos"))
}

// readCursor makes a step of each todo in the front matter. The Markdown below it is context.
func (r *reader) readCursor(d *document) error {
	o, err := readOutline(d.body())
	if err != nil {
		return err
	}
	todos, err := d.value("todos")
	if err != nil {
		return err
	}
	phases, err := d.value("phases")
	if err != nil {
		return err
	}
	// A todo may stand both in the plan's own list and in a phase.
	inPhase := map[string]bool{}
	for _, phase := range phases.list() {
		for _, todo := range phase.get("todos").list() {
			inPhase[todo.get("id").text()] = true
		}
	}
	delete(inPhase, "")
	own := slices.DeleteFunc(todos.list(), func(todo *node) bool { return inPhase[todo.get("id").text()] })
	if err := r.addTodos(own, "", 0); err != nil {
		return err
	}
	for i, phase := range phases.list() {
		if err := r.addTodos(phase.get("todos").list(), oneLine(phase.get("name").text()), i+1); err != nil {
			return err
		}
	}
	r.title = cmp.Or(oneLine(d.text("name")), o.firstHeading())
	r.renameRepeatedIDs()
	r.dropUnknownDependencies()
	for _, step := range r.steps {
		step.explicitAfter = len(step.After) > 0
	}
	r.sortByDependencies()
	if i := slices.IndexFunc(o.marks, (*mark).isCheck); i >= 0 {
		r.warn(o.line(o.marks[i].from), "a check in a Cursor plan is not run; add checks to the output of plan --print")
	}

	parts := []string{d.text("overview")}
	for _, s := range o.sections {
		parts = append(parts, o.asContext(s))
	}
	return r.shareContext(paragraphs(parts...))
}

func (r *reader) addTodos(todos []*node, groupTitle string, group int) error {
	first := len(r.steps)
	todos = slices.DeleteFunc(todos, func(todo *node) bool {
		cancelled := isOneOf(todo.get("status").text(), []string{"cancelled", "canceled"})
		if cancelled {
			r.warn(todo.line, "the todo %q is cancelled, so it is not a step", clip(todo.get("id").text()))
		}
		return cancelled
	})
	err := r.addRecords(todos, []string{"id", "status", "dependencies", "dependsOn"}, groupTitle)
	for _, step := range r.steps[first:] {
		step.group = group
	}
	return err
}
