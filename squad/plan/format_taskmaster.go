package plan

import (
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
		say := r.warn
		if tag != "master" && tag != r.opts.CurrentTag {
			say = r.guess
		}
		say(0, "only the tag %q is read, of the %d in the file; --tag chooses another", clip(tag), len(names))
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
	if err := r.addRecords(list.get("tasks").list(), taskMasterFields, ""); err != nil {
		return err
	}
	ids := map[string]bool{}
	for _, step := range r.steps {
		ids[step.ID] = true
	}
	for _, step := range r.steps {
		step.explicitAfter = true
		step.withPrevious = true
		written := step.After
		step.After = nil
		for _, id := range written {
			// A dependency on the subtask "3.1" is one on the task "3".
			if task, _, isSubtask := strings.Cut(id, "."); ids[id] || !isSubtask {
				step.After = append(step.After, id)
			} else if task != step.ID {
				step.After = append(step.After, task)
			}
		}
	}
	return nil
}
