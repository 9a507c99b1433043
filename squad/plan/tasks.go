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
	r.format = cmp.Or(r.format, detectDataFormat(root), FormatList)
	r.title = oneLine(cmp.Or(root.get("project", "name").text(), root.get("metadata").get("name").text()))
	context := ""
	switch r.format {
	case FormatList:
		context, err = r.readList(root)
	case FormatPRDJSON:
		context = root.get("description").text()
		err = r.readStories(root.get("userStories").list())
	case FormatTaskMaster:
		err = r.readTaskMaster(root)
	default:
		err = r.readRalphyTasks(root.get("tasks").list())
	}
	if err != nil {
		return err
	}
	if r.format != FormatList {
		r.warnOfUnreadFields(root, context)
	}
	return r.shareContext(context)
}

// warnOfUnreadFields warns of each field beside the tasks that holds a sentence or more.
func (r *reader) warnOfUnreadFields(root *node, context string) {
	const wordsInSentence = 4
	for i, key := range root.keys {
		value := root.values[i]
		isRead := isOneOf(key, []string{"tasks", "userStories", "project", "name", "metadata"}) ||
			value.get("tasks") != nil || value.prose() == context
		if !isRead && len(strings.Fields(value.prose())) >= wordsInSentence {
			r.warn(value.line, "no step is given the field %q; if they need it, move it into the tasks", clip(key))
		}
	}
}

// readList reads a list of records from any tool. It returns the file's other fields, as context.
func (r *reader) readList(root *node) (string, error) {
	lists := []*node{root}
	if !root.isList {
		lists = taskLists(root)
	}
	if len(lists) == 0 {
		const fix = `give it a list under "tasks" or "userStories", or write the plan in Markdown`
		return "", errorAt(0, fix, "the plan has no steps in any format that is known")
	}
	if len(lists) > 1 {
		r.guess(lists[1].line, "this list is only context, since the first list holds the steps; "+
			"if it is work too, join the lists")
	}
	if err := r.addList(lists[0], ""); err != nil {
		return "", err
	}
	r.renameRepeatedIDs()
	r.dropUnknownDependencies()
	r.sortByDependencies()
	return otherFields(root, lists[0]), nil
}

// addList adds a list's records. One that has no status and holds a list of tasks is a group, such as a phase.
func (r *reader) addList(list *node, group string) error {
	for _, record := range list.list() {
		var err error
		if inner := taskLists(record); len(inner) == 1 && !hasStatus(record) && hasStatuses(inner[0]) {
			first := len(r.steps)
			err = r.addList(inner[0], oneLine(record.get(titleFields...).text()))
			context := otherFields(record, inner[0])
			for _, step := range r.steps[first:] {
				step.Context = cmp.Or(step.Context, context)
			}
		} else {
			err = r.addRecords([]*node{record}, generalFields, group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// taskLists returns the lists in an object whose records have a status, or else those that are named as work.
func taskLists(object *node) []*node {
	var withStatus, named []*node
	for i, key := range object.keys {
		if list := object.values[i]; hasStatuses(list) {
			withStatus = append(withStatus, list)
		} else if list.isList && (workHeading.MatchString(key) || key == "features") {
			named = append(named, list)
		}
	}
	if len(withStatus) > 0 {
		return withStatus
	}
	return named
}

func otherFields(object, list *node) string {
	var parts []string
	for i, key := range object.keys {
		if object.values[i] != list {
			parts = append(parts, labelled(key, object.values[i].prose()))
		}
	}
	return paragraphs(parts...)
}

// readRalphyTasks reads ralphy's tasks. A parallel group runs where its first open task stands.
func (r *reader) readRalphyTasks(tasks []*node) error {
	if err := r.addRecords(tasks, []string{"completed", "parallelGroup"}, ""); err != nil {
		return err
	}
	runOrder := map[*parsedStep]int{}
	firstOpen := map[string]int{} // by parallel group
	for i, step := range r.steps {
		runOrder[step] = i
		if group := tasks[i].get("parallelGroup").text(); group != "" && group != "0" {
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

// readStories reads a prd.json. Its user stories run one at a time, by priority. One that has none runs last.
func (r *reader) readStories(stories []*node) error {
	if err := r.addRecords(stories, []string{"id", "priority", "passes", "dependsOn"}, ""); err != nil {
		return err
	}
	priorities := make([]float64, len(stories))
	for i, story := range stories {
		given := story.get("priority").text()
		var err error
		if priorities[i], err = strconv.ParseFloat(cmp.Or(given, "Inf"), 64); err != nil {
			priorities[i] = math.Inf(1)
			r.warn(story.line,
				"the priority %q is not a number, so this story runs after those that have one", clip(given))
		}
	}
	slices.SortStableFunc(r.steps, func(a, b *parsedStep) int {
		return cmp.Compare(priorities[a.index], priorities[b.index])
	})
	// A dependency that is written out outranks a priority.
	r.sortByDependencies()
	return nil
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
		step.Context = paragraphs(context, step.Context)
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
	case slices.ContainsFunc(tasks.list(), isGeneralTask):
		return FormatList
	case tasks != nil:
		return FormatRalphyYAML
	}
	return ""
}

func hasRalphyField(task *node) bool { return task.get("completed", "parallelGroup") != nil }

func isGeneralTask(task *node) bool {
	return task.get("id") != nil && task.get("status") != nil && !hasRalphyField(task)
}

func isTaskMasterTask(task *node) bool {
	hasOwnField := task.get("dependencies", "subtasks", "testStrategy") != nil
	return task.get("id") != nil && hasOwnField && !hasRalphyField(task)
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
