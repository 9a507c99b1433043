package merging

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/store"
)

// This file deals with the whole of a section. That is one entry and one layer, which
// answers for its members' acceptances, and completes them too.

// addMember gives a step to the entry of its whole, if there is one.
func (m *merge) addMember(member *sched.Step) {
	for _, e := range m.entries {
		if e.step.Whole && e.step.Together == member.Together {
			e.members = append(e.members, member)
			return
		}
	}
}

// member returns the entry's member with an id, or nil.
func (e *entry) member(id string) *sched.Step {
	at := slices.IndexFunc(e.members, func(s *sched.Step) bool { return s.ID == id })
	if at < 0 {
		return nil
	}
	return e.members[at]
}

// withMembers returns a stack that has a layer for each step, with the commit of its whole for a member.
func (s stack) withMembers() stack {
	spread := stack{base: s.base, sharedTop: s.sharedTop}
	for _, l := range s.layers {
		for _, member := range l.members {
			spread.layers = append(spread.layers, layer{
				entry:   &entry{Entry: l.Entry, step: member},
				commit:  l.commit,
				changed: l.changed && len(member.Attempt.Files) > 0,
			})
		}
		spread.layers = append(spread.layers, l)
	}
	return spread
}

// body returns the text that describes an entry in its commit.
func (e *entry) body() string {
	if !e.step.Whole {
		return e.step.Body
	}
	const maxListed = 20
	var lines []string
	for _, member := range e.members[:min(len(e.members), maxListed)] {
		lines = append(lines, "- "+text.Line(member.Title, 70))
	}
	if more := len(e.members) - maxListed; more > 0 {
		lines = append(lines, "- and "+text.Count(more, "more step"))
	}
	return strings.Join(lines, "\n")
}

// memberTrailers returns the lines that follow the trailers of an entry's own step.
func (e *entry) memberTrailers(run store.Run) string {
	var lines strings.Builder
	for _, member := range e.members {
		lines.WriteString("\n" + trailers.Format(e.Run, member.ID) + trailers.FormatKey(rerun.Key(run, member)))
	}
	return lines.String()
}
