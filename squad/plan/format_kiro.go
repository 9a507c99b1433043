package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// kiroTask is a numbered checkbox. Not every one becomes a step.
type kiroTask struct {
	*stepSource
	number taskNumber
}

// kiroSteps finds Kiro's tasks. A task's number gives its parent, since
// children may or may not be indented.
func (r *reader) kiroSteps(o *outline) []*stepSource {
	tasks := r.kiroTasks(o)
	var sources []*stepSource
	var topLevel *stepSource
	var previous kiroTask
	for i, task := range tasks {
		if !task.number.isSubtask() {
			topLevel = task.stepSource
		}
		if topLevel != nil && (task.stepSource == topLevel || strings.HasPrefix(task.id, topLevel.id+".")) {
			task.group = topLevel.from
			task.groupTitle = strings.TrimSpace(o.restOfLine(topLevel.from))
		}
		// A parent with no details of its own is only a title for its children.
		isParent := i+1 < len(tasks) && strings.HasPrefix(tasks[i+1].id, task.id+".")
		_, details, _ := strings.Cut(o.raw(task.span), "\n")
		if isParent && isBlank(details) {
			continue
		}
		if task.number.parallel && previous.number.parallel {
			task.withPrevious = previous.section == task.section && parentID(previous.id) == parentID(task.id)
		}
		sources = append(sources, task.stepSource)
		previous = task
	}
	orderByWaves(sources, r.readWaves(o))
	return sources
}

// kiroTasks returns the numbered checkboxes at any depth.
func (r *reader) kiroTasks(o *outline) []kiroTask {
	var tasks []kiroTask
	var previous *stepSource
	for _, it := range flatten(o.outerItems()) {
		if !it.checkbox {
			continue
		}
		insidePrevious := previous != nil && it.from < previous.to
		number, numbered := o.taskNumberOf(it)
		if !numbered {
			if !insidePrevious {
				r.warnOfMissingNumber(o, it, previous)
			}
			continue
		}
		if insidePrevious {
			// A parent's text ends where its first child starts.
			previous.to = max(it.from, previous.from)
		}
		src := itemSource(it)
		src.id = number.id
		src.from = number.end
		if (it.optional || number.optional) && !it.done {
			r.warn(o.line(it.from), "task %s is optional and will run; tick it to leave it out", src.id)
		}
		tasks = append(tasks, kiroTask{src, number})
		previous = src
	}
	return tasks
}

func parentID(id string) string { return id[:max(0, strings.LastIndex(id, "."))] }

// readWaves returns the wave of each task that Kiro's dependency graph lists, counted from 1.
func (r *reader) readWaves(o *outline) map[string]int {
	waveOf := map[string]int{}
	for _, f := range o.fences {
		if !strings.Contains(f.body, `"waves"`) {
			continue
		}
		var graph struct {
			Waves []struct{ Tasks []json.RawMessage }
		}
		if err := json.Unmarshal([]byte(f.body), &graph); err != nil {
			r.warn(o.line(f.from), "the waves cannot be read, so the tasks run in the order of the document")
			continue
		}
		for i, wave := range graph.Waves {
			for _, id := range wave.Tasks {
				waveOf[strings.Trim(string(id), `".`)] = i + 1
			}
		}
	}
	return waveOf
}

// orderByWaves sorts the tasks by wave, and lets those of one wave run together. A task that
// is in no wave keeps its place, and the tasks on each side of it are sorted separately.
func orderByWaves(sources []*stepSource, waveOf map[string]int) {
	if len(waveOf) == 0 {
		return
	}
	byWave := func(a, b *stepSource) int { return cmp.Compare(waveOf[a.id], waveOf[b.id]) }
	for len(sources) > 0 {
		listed := 0
		for listed < len(sources) && waveOf[sources[listed].id] > 0 {
			listed++
		}
		stretch := sources[:max(listed, 1)]
		slices.SortStableFunc(stretch, byWave)
		for i, src := range stretch {
			src.withPrevious = i > 0 && byWave(src, stretch[i-1]) == 0
		}
		sources = sources[len(stretch):]
	}
}
