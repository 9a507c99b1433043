package sched

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
)

// This file holds sections: the steps that share a Together, and land as one commit.
//
// A section has one more step, its whole. Each other step, a member, passes its own checks
// but never the gate. Its work is then gathered into the whole, and later members start
// from that. The whole waits for all members, and from there on is a step like any other
// whose work exists already: its agent, if it needs one, makes the repair. The members
// are completed with it. A step that is added with the section's name is a member too.

// WholeID starts the id of each section's whole.
const WholeID = "together"

// Section is the work that has been gathered into a whole. It is stored as JSON.
type Section struct {
	Change
	// ByAgent is set if an agent has done some of it.
	ByAgent bool `json:"by_agent,omitempty"`
}

// WithWholes returns a plan in which each section that has work left ends with its whole.
func WithWholes(p *plan.Plan) *plan.Plan {
	used := map[string]bool{}
	last := map[string]int{}
	hasWhole := map[string]bool{}
	namesAgent := map[string]plan.Step{}
	for i, s := range slices.Backward(p.Steps) {
		used[s.ID] = true
		hasWhole[s.Together] = hasWhole[s.Together] || s.Whole
		if _, found := last[s.Together]; !found && s.Together != "" && !s.Done {
			last[s.Together] = i
		}
		if s.Provider != "" {
			namesAgent[s.Together] = s
		}
	}
	extended := *p
	extended.Steps = nil
	for i, s := range p.Steps {
		extended.Steps = append(extended.Steps, s)
		if at, found := last[s.Together]; !found || at != i || hasWhole[s.Together] {
			continue
		}
		id := WholeID
		for n := 2; used[id]; n++ {
			id = fmt.Sprintf("%s-%d", WholeID, n)
		}
		used[id] = true
		extended.Steps = append(extended.Steps, plan.Step{
			ID:       id,
			Title:    s.Together,
			Body:     "Make the work of this section's steps pass the checks as a whole.",
			Group:    s.Group,
			Provider: namesAgent[s.Together].Provider,
			Model:    namesAgent[s.Together].Model,
			Together: s.Together,
			Whole:    true,
		})
	}
	return &extended
}

// IsMember reports whether the step's work lands only as a part of its section's whole.
func (s *Step) IsMember() bool { return s.Together != "" && !s.Whole && !s.DoneBefore() }

// IsUnrepairedWhole reports whether the step is a whole that no agent has worked on.
func (s *Step) IsUnrepairedWhole() bool { return s.Whole && s.Attempt.Provider == "" }

// WholeOf returns the whole of a step's section, or nil.
func WholeOf(steps []Step, section string) *Step {
	at := slices.IndexFunc(steps, func(s Step) bool { return s.Whole && s.Together == section })
	if at < 0 {
		return nil
	}
	return &steps[at]
}

// linkSections tells each whole and its members of each other.
func (g *graph) linkSections() {
	wholes := map[string]*node{}
	g.wholes = g.where(func(s *node) bool { return s.Kind() == WholeStep })
	for _, s := range g.wholes {
		wholes[s.Together] = s
	}
	for _, s := range g.steps {
		if whole := wholes[s.Together]; whole != nil && s.IsMember() {
			s.whole = whole
			whole.members = append(whole.members, s)
		}
	}
}

// needsWithSections returns the steps to wait for, given those that the plan names.
func (s *node) needsWithSections(planned []*node) []*node {
	if s.HandedIn {
		return []*node{s.whole}
	}
	var needs []*node
	for _, need := range slices.Concat(planned, s.members) {
		switch {
		case need.whole != nil && need.whole != s.whole && need.whole != s:
			needs = append(needs, need.whole)
		case !need.HandedIn:
			needs = append(needs, need)
		}
	}
	slices.SortFunc(needs, byPosition)
	return slices.Compact(needs)
}

// startOf returns the commit that a step's work starts from: the run's tip, with the work
// that its section has gathered. It is not current until that has been put on the newest tip.
func (r *Run) startOf(s *node) (commit string, current bool) {
	if s.whole == nil || s.whole.Section.Snapshot == "" {
		return r.progress.Tip, true
	}
	section := s.whole.Section
	return section.Snapshot, section.Base == r.progress.Tip || s.whole.gatheredOn == r.progress.Tip
}

// StartGather has a section's work put on the tip, and that of members on top. GatherEnded must follow.
type StartGather struct {
	action
	Job     string
	Tip     string
	Whole   Step
	Members []Step
	// HandedIn holds the members that the section has gathered before.
	HandedIn []Step
}

// JobID implements StartJob.
func (e StartGather) JobID() string { return e.Job }

// GatherEnded ends a StartGather.
type GatherEnded struct {
	Job string
	// Work is all of the section's. It stays on its old base if it conflicts with the tip.
	Work Change
	// Refused holds, by id, the members that do not merge with it.
	Refused     map[string]MergeRefusal
	Interrupted bool
}

func (GatherEnded) isEvent() {}

// startGathering starts a job for each section that has none, and members that wait for one.
func (r *Run) startGathering() {
	for _, whole := range r.wholes {
		if whole.gathering {
			continue
		}
		passed := slices.DeleteFunc(slices.Clone(whole.members), func(s *node) bool {
			return s.Stage != Queued || s.block.IsSet()
		})
		if r.partsAwaitMore(whole, passed) {
			passed = nil
		}
		waitsForTip := func(s *node) bool {
			_, current := r.startOf(s)
			return !current && s.Stage == Pending && s.unmet == 0
		}
		if len(passed) == 0 && !slices.ContainsFunc(whole.members, waitsForTip) {
			continue
		}
		j := r.beginJob(gatherJob, passed...)
		j.whole = whole
		j.tip = r.progress.Tip
		whole.gathering = true
		handedIn := copies(r.where(func(s *node) bool { return s.whole == whole && s.HandedIn }))
		r.emit(StartGather{Job: j.id, Tip: j.tip, Whole: whole.Step, Members: copies(passed), HandedIn: handedIn})
	}
}

func (r *Run) onGatherEnded(e GatherEnded) {
	j := r.endJob(e.Job)
	if j == nil {
		return
	}
	whole := j.whole
	whole.gathering = false
	if e.Interrupted {
		return
	}
	whole.gatheredOn = j.tip
	whole.Section.Change = e.Work
	whole.useSection()

	var waiting []*node
	for _, s := range j.steps {
		if _, refused := e.Refused[s.ID]; !refused {
			waiting = append(waiting, s.neededBy...)
			r.handIn(s)
		}
	}
	r.save(whole)
	r.relink()
	r.sortWorkerQueue()
	for _, s := range waiting {
		if s.unmet == 0 {
			r.enqueue(s)
		}
	}
	for _, s := range j.steps {
		if refusal, refused := e.Refused[s.ID]; refused {
			r.onRefusedInMerge(s, refusal)
		}
	}
	if whole.Stage.GivenUp() {
		r.skipDependents(whole)
	}
}

// handIn leaves a member's work with its whole.
func (r *Run) handIn(s *node) {
	s.HandedIn = true
	s.whole.Section.ByAgent = s.whole.Section.ByAgent || s.IsAgentsWork()
	r.move(s, Gathered)
	s.Reason = LandsWith(s.whole.ID)
	r.save(s)
}

// LandsWith returns the Reason of a member that has been gathered.
func LandsWith(whole string) string { return "its work is done, and lands with step " + whole }

// useSection makes what has been gathered the work of a whole, with no repair.
func (s *node) useSection() {
	const from = "its section"
	s.Next.Work = s.Section.Change
	s.Next.Existing = &ExistingWork{From: from}
	s.Attempt.Provider = ""
	s.Attempt.Exit = &work.Exit{Ran: from, Output: "The work is that of the section's steps."}
}

// costToWhole returns what a failure costs a whole. Its attempts are those of its repair.
func (r *Run) costToWhole(s *node, cost failureCost) failureCost {
	switch {
	case !r.mayUseAgent(s):
		return usesAllAttempts
	case s.IsUnrepairedWhole() && cost == usesAttempt:
		return usesNoAttempt
	}
	return cost
}

// standIns returns the steps that a command means when it names one. The whole has the work
// of a member that has been gathered, and to cancel a whole is to cancel what it waits for.
func (s *node) standIns(verb Verb) []*node {
	if s.HandedIn && !s.Stage.Complete() && slices.Contains([]Verb{Approve, Reject, Retry, Cancel}, verb) {
		s = s.whole
	}
	atWork := slices.DeleteFunc(slices.Clone(s.members), func(m *node) bool { return m.HandedIn || !isOpen(m) })
	if verb == Cancel && len(atWork) > 0 {
		return atWork
	}
	return []*node{s}
}

// problemWithJoining says why a new step cannot be a member of its section.
func (r *Run) problemWithJoining(added Step) string {
	for _, s := range r.steps {
		isClosed := s.Attempt.Number > 0 || s.DoneBefore() || s.Stage == Taken || s.Next.Work != s.Section.Change
		if s.Whole && s.Together == added.Together && isClosed {
			return fmt.Sprintf("step %s comes too late for %q, whose steps have all been done: "+
				"run the plan again once the run has stopped", added.ID, s.Together)
		}
	}
	return ""
}
