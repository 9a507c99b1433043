package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// taskMasterFields are the fields of a task that the agent is not shown.
var taskMasterFields = []string{
	"id", "status", "priority", "dependencies", "updatedat", "complexity", "recommendedsubtasks", "expansionprompt",
}

// chooseTag returns the task list to read.
func (r *reader) chooseTag(root *node) (*node, error) {
	// Task Master takes a file from before it had tags for the tag "master".
	names := []string{"master"}
	isTagged := root.get("tasks") == nil && len(taskMasterTags(root)) > 0
	if isTagged {
		names = taskMasterTags(root)
	}
	tag := names[max(0, slices.Index(names, "master"))]
	switch {
	case r.opts.Tag != "" && slices.Contains(names, r.opts.Tag):
		tag = r.opts.Tag
	case r.opts.Tag != "":
		fix := suggest(r.opts.Tag, names, "use one of "+text.List(names, maxWarnings))
		return nil, errorAt(0, fix, "the file has no tag %q", clip(r.opts.Tag))
	case r.opts.CurrentTag != "" && slices.Contains(names, r.opts.CurrentTag):
		tag = r.opts.CurrentTag
	case r.opts.CurrentTag != "":
		r.warn(0, "the file lacks the current tag %q, so %q is read", clip(r.opts.CurrentTag), clip(tag))
	}
	if len(names) > 1 && r.opts.Tag == "" {
		r.warn(0, "only the tag %q is read, of the %d in the file; --tag chooses another", clip(tag), len(names))
	}
	if !isTagged {
		return root, nil
	}
	return root.values[slices.Index(root.keys, tag)], nil
}

// readTaskMaster reads the tasks of one tag. Subtasks go into their parent's body.
func (r *reader) readTaskMaster(root *node) error {
	list, err := r.chooseTag(root)
	if err != nil {
		return err
	}
	r.title = oneLine(list.get("metadata").get("projectName").text())
	ids := map[string]bool{}
	for _, n := range list.get("tasks").list() {
		ids[n.get("id").text()] = true
	}
	for i, n := range list.get("tasks").list() {
		step, err := r.addTask(n, i, taskMasterFields...)
		if err != nil {
			return err
		}
		step.ID = cmp.Or(n.get("id").text(), step.ID)
		step.explicitAfter = true
		step.withPrevious = true
		switch status := strings.ToLower(n.get("status").text()); status {
		case "done", "completed":
			step.Done = true
		case "review", "deferred", "cancelled", "canceled", "blocked":
			// Task Master offers none of these, and lets them block their dependants.
			r.awaitApproval(step, status)
		case "", "pending", "in-progress":
		default:
			r.warnOfUnknownStatus(step, status, "done")
		}
		for _, dependency := range n.get("dependencies").list() {
			id := dependency.text()
			if !ids[id] {
				// A dependency on the subtask "3.1" is one on the task "3".
				id, _, _ = strings.Cut(id, ".")
			}
			isOwnSubtask := id == step.ID && id != dependency.text()
			if id != "" && !isOwnSubtask {
				step.After = append(step.After, id)
			}
		}
	}
	return nil
}
