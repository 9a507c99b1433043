package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// mergeGroups replaces the steps of each group with one step, for UnitHeading.
func (r *reader) mergeGroups() error {
	// Validate first, so that an error names the item and not its group.
	if _, err := addDependencies(r.steps); err != nil {
		return err
	}
	slices.SortStableFunc(r.steps, func(a, b *parsedStep) int { return cmp.Compare(a.Line, b.Line) })
	var groups [][]*parsedStep
	groupID := map[string]string{}
	for i, step := range r.steps {
		if i == 0 || step.group != r.steps[i-1].group {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], step)
		groupID[step.ID] = strconv.Itoa(len(groups))
	}
	r.steps = nil
	for _, items := range groups {
		merged, err := mergeItems(items, groupID)
		if err != nil {
			return err
		}
		merged.Title = cmp.Or(merged.Group, r.title, items[0].Title)
		r.steps = append(r.steps, merged)
	}
	return nil
}

// mergeItems makes one step of a group's items. groupID maps each item's id to its group's.
func mergeItems(items []*parsedStep, groupID map[string]string) (*parsedStep, error) {
	const fix = "use --unit item, or move the item under a heading of its own"
	first := items[0]
	merged := &parsedStep{
		Step: Step{
			ID:      groupID[first.ID],
			Group:   first.Group,
			Context: first.Context,
			Line:    first.Line,
			Body:    asChecklist(items),
			Done:    !slices.ContainsFunc(items, func(it *parsedStep) bool { return !it.Done }),
		},
		explicitAfter: true,
	}
	if first.isSection {
		merged.Body = first.Body
	}
	mayChangeAnyPath := false
	for _, it := range items {
		if it.Done && !merged.Done {
			continue
		}
		if it.Run+it.Findings != "" && len(items) > 1 {
			return nil, errorAt(it.Line, fix, "an item with `run` or `findings` cannot share a step with other items")
		}
		if conflict(it.Provider, merged.Provider) || conflict(it.Model, merged.Model) {
			return nil, errorAt(it.Line, fix, "the items of this section name different providers or models")
		}
		merged.Run = it.Run
		merged.Findings = it.Findings
		merged.Together = cmp.Or(merged.Together, it.Together)
		merged.Provider = cmp.Or(merged.Provider, it.Provider)
		merged.Model = cmp.Or(merged.Model, it.Model)
		merged.Accept = append(merged.Accept, it.Accept...)
		merged.AcceptFiles = append(merged.AcceptFiles, it.AcceptFiles...)
		merged.Paths = append(merged.Paths, it.Paths...)
		merged.Approval = merged.Approval || it.Approval
		merged.Hold = merged.Hold || it.Hold
		merged.explicitAfter = merged.explicitAfter && it.explicitAfter
		mayChangeAnyPath = mayChangeAnyPath || len(it.Paths) == 0
		for _, id := range it.After {
			if groupID[id] != merged.ID {
				merged.After = append(merged.After, groupID[id])
			}
		}
	}
	if mayChangeAnyPath {
		merged.Paths = nil
	}
	merged.Accept = text.Distinct(merged.Accept)
	merged.AcceptFiles = text.Distinct(merged.AcceptFiles)
	merged.Paths = text.Distinct(merged.Paths)
	return merged, nil
}

// conflict reports whether two settings are both given, and differ.
func conflict(a, b string) bool { return a != "" && b != "" && a != b }

func asChecklist(items []*parsedStep) string {
	var list strings.Builder
	for _, it := range items {
		list.WriteString(listItem("- "+checkboxText(it.Done), it.Title, it.Body))
	}
	return strings.TrimSuffix(list.String(), "\n")
}
