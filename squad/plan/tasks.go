package plan

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// readData reads the formats that are JSON or YAML.
func (r *reading) readData(src string) error {
	root, err := decodeData(r.name, src)
	if err != nil {
		return err
	}
	tasks := root.get("tasks")
	if r.format == "" {
		switch {
		case root.get("userStories") != nil:
			r.format = FormatPRDJSON
		case tasks == nil && len(tags(root)) > 0, slices.ContainsFunc(tasks.list(), isTaskMaster):
			r.format = FormatTaskMaster
		case tasks != nil:
			r.format = FormatRalphyYAML
		default:
			return fault(0, `give it a list under "tasks" or "userStories", or write the plan in Markdown`, "the plan has no steps in any format that is known")
		}
	}
	if r.opts.Unit == UnitHeading {
		return fault(0, "leave out --unit heading", "a %s plan has no headings", r.format)
	}
	switch r.format {
	case FormatPRDJSON:
		err = r.stories(root)
	case FormatTaskMaster:
		err = r.taskMaster(root)
	default:
		err = r.ralphyTasks(root)
	}
	if err != nil {
		return err
	}
	if len(r.drafts) == 0 {
		return fault(0, "add a task, or check --format", "read as %s, the plan has no steps", r.format)
	}
	if len(r.drafts)*len(r.drafts[0].Context) > maxInherited {
		return fault(0, "shorten the description", "the steps inherit more than %d MB of context in all", maxInherited>>20)
	}
	return nil
}

func isTaskMaster(task *node) bool {
	return task.get("id") != nil && task.get("completed") == nil && task.get("parallelGroup") == nil &&
		cmp.Or(task.get("status"), task.get("dependencies"), task.get("subtasks")) != nil
}

// tags returns the names of a Task Master file's task lists.
func tags(root *node) []string {
	var names []string
	for i, name := range root.keys {
		if root.values[i].get("tasks") != nil {
			names = append(names, name)
		}
	}
	return names
}

// task starts a draft. Every field that is not named in read goes into the
// body, since people add fields of their own for the agent.
func (r *reading) task(n *node, position int, read ...string) (*draft, error) {
	d := &draft{Step: Step{ID: "#" + strconv.Itoa(position+1), Line: n.line}, position: position}
	d.Title = oneLine(cmp.Or(n.get("title").text(), n.get("name").text(), n.text()))
	if d.Title == "" {
		return nil, fault(n.line, `give it a "title"`, "task %d has no title", position+1)
	}
	parts := []string{n.get("description").prose()}
	for i, key := range n.keys {
		plain := strings.ToLower(strings.ReplaceAll(key, "_", ""))
		if plain == "title" || plain == "description" || slices.Contains(read, plain) {
			continue
		}
		if s := n.values[i].prose(); s != "" {
			parts = append(parts, key+":\n"+s)
		}
		if plain == keyAccept || plain == "verify" {
			r.warn(n.values[i].line, "%q is given to the agent as text and is not run as a check; add checks to the output of plan --print", key)
		}
	}
	d.Body = paragraphs(parts...)
	r.drafts = append(r.drafts, d)
	return d, nil
}

func flag(task *node, key string) (bool, error) {
	n := task.get(key)
	switch strings.ToLower(n.text()) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, nil
	}
	return false, fault(n.line, "write true or false", "%q is %q", key, clip(n.text()))
}

// ralphyTasks runs a parallel group where its first open task stands.
func (r *reading) ralphyTasks(root *node) error {
	r.title = oneLine(cmp.Or(root.get("name").text(), root.get("metadata").get("name").text()))
	stage, first := map[*draft]int{}, map[string]int{}
	for i, n := range root.get("tasks").list() {
		d, err := r.task(n, i, "completed", "parallelgroup")
		if err != nil {
			return err
		}
		if d.Done, err = flag(n, "completed"); err != nil {
			return err
		}
		stage[d] = i
		if group := n.get("parallelGroup").text(); group != "" && group != "0" {
			d.Group = "Parallel group " + oneLine(group)
			if _, started := first[group]; !started && !d.Done {
				first[group] = i
			}
			if at, started := first[group]; started {
				stage[d] = at
			}
		}
	}
	slices.SortStableFunc(r.drafts, func(a, b *draft) int { return cmp.Compare(stage[a], stage[b]) })
	for i, d := range r.drafts {
		d.joins = i > 0 && d.Group != "" && d.Group == r.drafts[i-1].Group
	}
	return nil
}

// stories runs user stories one at a time, by priority.
func (r *reading) stories(root *node) error {
	r.title = oneLine(cmp.Or(root.get("project").text(), root.get("name").text()))
	context := root.get("description").text()
	priority := map[*draft]float64{}
	for i, n := range root.get("userStories").list() {
		d, err := r.task(n, i, "id", "priority", "passes", "dependson")
		if err != nil {
			return err
		}
		if d.Done, err = flag(n, "passes"); err != nil {
			return err
		}
		d.ID, d.Context = cmp.Or(n.get("id").text(), d.ID), context
		if priority[d], err = strconv.ParseFloat(n.get("priority").text(), 64); err != nil {
			priority[d] = math.Inf(1)
			if given := n.get("priority").text(); given != "" {
				r.warn(n.line, "the priority %q is not a number, so this story runs after those that have one", clip(given))
			}
		}
		for _, dep := range n.get("dependsOn").list() {
			d.After = append(d.After, dep.text())
		}
	}
	slices.SortStableFunc(r.drafts, func(a, b *draft) int { return cmp.Compare(priority[a], priority[b]) })
	// A dependency that is written out outranks a priority.
	steps := make([]Step, len(r.drafts))
	for i, d := range r.drafts {
		steps[i] = d.Step
	}
	byPriority := slices.Clone(r.drafts)
	order, _ := sorted(steps)
	for i, j := range order {
		r.drafts[i] = byPriority[j]
	}
	return nil
}

// taskMaster reads the graph of one tag. Subtasks are their parent's body.
func (r *reading) taskMaster(root *node) error {
	list := root
	if names := tags(root); root.get("tasks") == nil && len(names) > 0 {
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
		d, err := r.task(n, i, "id", "status", "priority", "dependencies", "updatedat", "complexity", "recommendedsubtasks", "expansionprompt")
		if err != nil {
			return err
		}
		d.ID, d.placed, d.joins = cmp.Or(n.get("id").text(), d.ID), true, true
		switch status := strings.ToLower(n.get("status").text()); status {
		case "done", "completed":
			d.Done = true
		case "review", "deferred", "cancelled", "canceled", "blocked":
			// Task Master offers none of these, and lets them block their dependants.
			d.Approval = true
			r.warn(d.Line, "task %q has the status %q, so it and what depends on it wait for approve", d.ID, status)
		case "", "pending", "in-progress":
		default:
			r.warn(d.Line, `task %q has the unknown status %q and will run; write "done" if it is done`, d.ID, clip(status))
		}
		for _, dep := range n.get("dependencies").list() {
			id := dep.text()
			if !ids[id] {
				id, _, _ = strings.Cut(id, ".")
			}
			if id != "" && (id != d.ID || id == dep.text()) {
				d.After = append(d.After, id)
			}
		}
	}
	return nil
}
