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
	r.warnOfUnreadFields(root)
	if r.format == FormatPRDJSON {
		return r.shareContext(root.get("description").text())
	}
	return r.shareContext("")
}

// shareContext ends the reading of a format that has no sections. It gives the context to every step.
func (r *reader) shareContext(context string) error {
	switch {
	case len(r.steps) == 0:
		return errorAt(0, "add a task, or check --format", "read as %s, the plan has no steps", r.format)
	case r.opts.Unit == UnitHeading:
		return errorAt(0, "leave out --unit heading", "a %s plan has no headings above its steps", r.format)
	case len(r.steps)*len(context) > maxInherited:
		return tooMuchContext(0, "move long text into a file that the steps name")
	}
	for _, step := range r.steps {
		step.Context = cmp.Or(step.Context, context)
	}
	return nil
}

// warnOfUnreadFields warns of each field beside the tasks that holds a sentence or more.
func (r *reader) warnOfUnreadFields(root *node) {
	const wordsInSentence = 4
	read := []*node{
		root.get("tasks"), root.get("userStories"), root.get("project"), root.get("name"), root.get("metadata"),
	}
	if r.format == FormatPRDJSON {
		read = append(read, root.get("description"))
	}
	for i, key := range root.keys {
		value := root.values[i]
		isTag := value.get("tasks") != nil
		if !isTag && !slices.Contains(read, value) && len(strings.Fields(value.prose())) >= wordsInSentence {
			r.warn(value.line, "no step is given the field %q; if they need it, move it into the tasks", clip(key))
		}
	}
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
		Step:  Step{ID: positionID(index), Title: title, Body: paragraphs(parts...), Line: task.line},
		index: index,
	}
	r.steps = append(r.steps, step)
	return step, nil
}

// positionID returns the id of a task that has none of its own. The index counts from 0.
func positionID(index int) string { return "#" + strconv.Itoa(index+1) }

func (r *reader) warnOfUnknownStatus(step *parsedStep, status, done string) {
	const warning = "task %q has the unknown status %q and will run; write %q if it is done"
	r.warn(step.Line, warning, step.ID, clip(status), done)
}

// awaitApproval holds back a task whose status keeps its own tool from offering it.
func (r *reader) awaitApproval(step *parsedStep, status string) {
	step.Approval = true
	r.warn(step.Line, "task %q has the status %q, so it and what depends on it wait for approve", step.ID, status)
}

// dropUnknownDependencies is for the formats whose tools let a dependency outlive its task.
func (r *reader) dropUnknownDependencies() {
	known := map[string]bool{}
	for _, step := range r.steps {
		known[step.ID] = true
	}
	for _, step := range r.steps {
		step.After = slices.DeleteFunc(step.After, func(id string) bool {
			if !known[id] && !step.Done {
				const warning = "task %q depends on %q, which is not a step, so it does not wait for it"
				r.warn(step.Line, warning, step.ID, clip(id))
			}
			return !known[id]
		})
	}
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
		priority[step] = r.priorityOf(n)
		for _, dependency := range n.get("dependsOn").list() {
			step.After = append(step.After, dependency.text())
		}
	}
	slices.SortStableFunc(r.steps, func(a, b *parsedStep) int { return cmp.Compare(priority[a], priority[b]) })
	// A dependency that is written out outranks a priority.
	r.sortByDependencies()
	return nil
}

// sortByDependencies moves each step behind those that it depends on, and keeps the order otherwise.
func (r *reader) sortByDependencies() {
	steps := make([]Step, len(r.steps))
	for i, step := range r.steps {
		steps[i] = step.Step
	}
	unsorted := slices.Clone(r.steps)
	order, _ := topologicalOrder(steps)
	for i, j := range order {
		r.steps[i] = unsorted[j]
	}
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
