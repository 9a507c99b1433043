package plan

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// readData reads the formats that are JSON or YAML.
func (r *reader) readData(src string) error {
	root, err := decodeData(r.name, src)
	if err != nil {
		return err
	}
	if r.format == "" {
		r.format = detectDataFormat(root)
	}
	if r.format == "" {
		const fix = `give it a list under "tasks" or "userStories", or write the plan in Markdown`
		return errorAt(0, fix, "the plan has no steps in any format that is known")
	}
	if r.opts.Unit == UnitHeading {
		return errorAt(0, "leave out --unit heading", "a %s plan has no headings", r.format)
	}
	switch r.format {
	case FormatPRDJSON:
		err = r.readStories(root)
	case FormatTaskMaster:
		err = r.readTaskMaster(root)
	default:
		err = r.readRalphyTasks(root)
	}
	if err != nil {
		return err
	}
	if len(r.steps) == 0 {
		return errorAt(0, "add a task, or check --format", "read as %s, the plan has no steps", r.format)
	}
	if len(r.steps)*len(r.steps[0].Context) > maxInherited {
		return tooMuchContext(0, "shorten the description")
	}
	return nil
}

// detectDataFormat returns "" for JSON or YAML that is in no known format.
func detectDataFormat(root *node) Format {
	tasks := root.get("tasks")
	switch {
	case root.get("userStories") != nil:
		return FormatPRDJSON
	case tasks == nil && len(taskMasterTags(root)) > 0, slices.ContainsFunc(tasks.list(), isTaskMasterTask):
		return FormatTaskMaster
	case tasks != nil:
		return FormatRalphyYAML
	}
	return ""
}

func isTaskMasterTask(task *node) bool {
	hasRalphyField := task.get("completed") != nil || task.get("parallelGroup") != nil
	hasOwnField := task.get("status") != nil || task.get("dependencies") != nil || task.get("subtasks") != nil
	return task.get("id") != nil && hasOwnField && !hasRalphyField
}

// taskMasterTags returns the names of a Task Master file's task lists.
func taskMasterTags(root *node) []string {
	var names []string
	for i, name := range root.keys {
		if root.values[i].get("tasks") != nil {
			names = append(names, name)
		}
	}
	return names
}

// addTask adds the step for a task. The caller deals with the handled fields. All others go
// into the body, since people add fields of their own for the agent.
func (r *reader) addTask(task *node, index int, handled ...string) (*parsedStep, error) {
	title := oneLine(cmp.Or(task.get("title").text(), task.get("name").text(), task.text()))
	if title == "" {
		return nil, errorAt(task.line, `give it a "title"`, "task %d has no title", index+1)
	}
	parts := []string{task.get("description").prose()}
	for i, key := range task.keys {
		field := strings.ToLower(strings.ReplaceAll(key, "_", ""))
		if field == "title" || field == "description" || slices.Contains(handled, field) {
			continue
		}
		value := task.values[i]
		if prose := value.prose(); prose != "" {
			parts = append(parts, key+":\n"+prose)
		}
		if field == keyAccept || field == "verify" {
			const warning = "%q is given to the agent as text and is not run as a check; " +
				"add checks to the output of plan --print"
			r.warn(value.line, warning, key)
		}
	}
	step := &parsedStep{
		Step:  Step{ID: "#" + strconv.Itoa(index+1), Title: title, Body: paragraphs(parts...), Line: task.line},
		index: index,
	}
	r.steps = append(r.steps, step)
	return step, nil
}

func readBool(task *node, key string) (bool, error) {
	n := task.get(key)
	switch strings.ToLower(n.text()) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, nil
	}
	return false, errorAt(n.line, "write true or false", "%q is %q", key, clip(n.text()))
}

// readRalphyTasks reads ralphy's tasks. A parallel group runs where its first open task stands.
func (r *reader) readRalphyTasks(root *node) error {
	r.title = oneLine(cmp.Or(root.get("name").text(), root.get("metadata").get("name").text()))
	runOrder := map[*parsedStep]int{}
	firstOpen := map[string]int{} // by parallel group
	for i, n := range root.get("tasks").list() {
		step, err := r.addTask(n, i, "completed", "parallelgroup")
		if err != nil {
			return err
		}
		step.Done, err = readBool(n, "completed")
		if err != nil {
			return err
		}
		runOrder[step] = i
		if group := n.get("parallelGroup").text(); group != "" && group != "0" {
			step.Group = "Parallel group " + oneLine(group)
			if _, started := firstOpen[group]; !started && !step.Done {
				firstOpen[group] = i
			}
			if at, started := firstOpen[group]; started {
				runOrder[step] = at
			}
		}
	}
	slices.SortStableFunc(r.steps, func(a, b *parsedStep) int { return cmp.Compare(runOrder[a], runOrder[b]) })
	for i, step := range r.steps {
		step.withPrevious = i > 0 && step.Group != "" && step.Group == r.steps[i-1].Group
	}
	return nil
}

// readStories reads a prd.json. Its user stories run one at a time, by priority.
func (r *reader) readStories(root *node) error {
	r.title = oneLine(cmp.Or(root.get("project").text(), root.get("name").text()))
	context := root.get("description").text()
	priority := map[*parsedStep]float64{}
	for i, n := range root.get("userStories").list() {
		step, err := r.addTask(n, i, "id", "priority", "passes", "dependson")
		if err != nil {
			return err
		}
		step.Done, err = readBool(n, "passes")
		if err != nil {
			return err
		}
		step.ID = cmp.Or(n.get("id").text(), step.ID)
		step.Context = context
		priority[step] = r.priorityOf(n)
		for _, dependency := range n.get("dependsOn").list() {
			step.After = append(step.After, dependency.text())
		}
	}
	slices.SortStableFunc(r.steps, func(a, b *parsedStep) int { return cmp.Compare(priority[a], priority[b]) })
	// A dependency that is written out outranks a priority.
	steps := make([]Step, len(r.steps))
	for i, step := range r.steps {
		steps[i] = step.Step
	}
	byPriority := slices.Clone(r.steps)
	order, _ := topologicalOrder(steps)
	for i, j := range order {
		r.steps[i] = byPriority[j]
	}
	return nil
}

// priorityOf returns a story's priority. A story that has none runs last.
func (r *reader) priorityOf(story *node) float64 {
	given := story.get("priority").text()
	priority, err := strconv.ParseFloat(given, 64)
	if err == nil {
		return priority
	}
	if given != "" {
		r.warn(story.line,
			"the priority %q is not a number, so this story runs after those that have one", clip(given))
	}
	return math.Inf(1)
}

// taskMasterFields are the fields of a task that the agent is not shown.
var taskMasterFields = []string{
	"id", "status", "priority", "dependencies", "updatedat", "complexity", "recommendedsubtasks", "expansionprompt",
}

// readTaskMaster reads the tasks of one tag. Subtasks go into their parent's body.
func (r *reader) readTaskMaster(root *node) error {
	list := root
	if names := taskMasterTags(root); root.get("tasks") == nil && len(names) > 0 {
		tag := names[max(0, slices.Index(names, "master"))]
		list = root.values[slices.Index(root.keys, tag)]
		if len(names) > 1 {
			r.warn(0, "only the tag %q is read, of the %d in the file", clip(tag), len(names))
		}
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
			step.Approval = true
			r.warn(step.Line,
				"task %q has the status %q, so it and what depends on it wait for approve", step.ID, status)
		case "", "pending", "in-progress":
		default:
			r.warn(step.Line,
				`task %q has the unknown status %q and will run; write "done" if it is done`, step.ID, clip(status))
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
