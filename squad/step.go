package squad

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// step is a step of the plan with its state. Only the driver's loop touches it.
type step struct {
	plan.Step
	task  store.Task
	notes notes

	position int
	// needs holds the steps to wait for, looking through those that are given.
	needs, neededBy []*step
	// unmet counts the needs that are not complete.
	unmet int
	// chain is the length of the longest chain of steps that starts here, and
	// depth that of the longest that leads here.
	chain, depth int
	// parked says why the step cannot go on until the run is resumed.
	parked string
	// stop is set while a job has the step.
	stop context.CancelCauseFunc
}

// notes is what the scheduler keeps about a step besides its task. It is stored
// as JSON, so its field names are a format.
type notes struct {
	// Alias is the task's, which has no column of its own.
	Alias string `json:"alias,omitempty"`
	// Failures counts the attempts that used up one of Config.Attempts.
	Failures int `json:"failures,omitempty"`
	// Turn is the place in the list of providers after the last that failed the step.
	Turn     int  `json:"turn,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// Solo keeps the step out of a native fan-out.
	Solo bool `json:"solo,omitempty"`

	// GateLeft is set when the latest attempt's gate was left to the clean room.
	GateLeft bool `json:"gate_left,omitempty"`

	// Work is what the next attempt starts from.
	Work work `json:"work,omitzero"`
	// Saved is the branch of an interrupted attempt that Work leaves out.
	Saved    string   `json:"saved,omitempty"`
	Feedback string   `json:"feedback,omitempty"`
	Answers  []answer `json:"answers,omitempty"`
	// Conflicted holds the files in which the step has met conflicts.
	Conflicted []string `json:"conflicted,omitempty"`

	Provider string           `json:"provider,omitempty"`
	Session  provider.Session `json:"session,omitzero"`
	Slot     int              `json:"slot,omitempty"`

	// Submitted is how the latest attempt's worker ended, once it has.
	Submitted *submission `json:"submitted,omitempty"`
	// Source is the commit of the step's Branch when the run began.
	Source string `json:"source,omitempty"`
	// Ready is set while Work needs no worker, only verification.
	Ready *readyWork `json:"ready,omitempty"`
	// Carried is set for a step that an earlier run has landed.
	Carried *carried `json:"carried,omitempty"`
	// Unsure says why the step waits to be told to run again: an earlier run
	// landed it, and the target may or may not still hold that work.
	Unsure string `json:"unsure,omitempty"`
}

// work is a change: the commit Snapshot, made on Base.
type work struct {
	Base     string `json:"base"`
	Snapshot string `json:"snapshot"`
}

type answer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// readyWork describes work that exists before the step starts: a branch to
// gate, or what an earlier run verified.
type readyWork struct {
	From string `json:"from"`
	// IfPresent accepts the work only if the target already holds it. The user
	// may have rebased it, or may have thrown it away.
	IfPresent bool `json:"if_present,omitempty"`
}

type carried struct {
	Run      string `json:"run"`
	Commit   string `json:"commit,omitempty"`
	Verified bool   `json:"verified,omitempty"`
	// Step is the step's id in Run.
	Step string `json:"step,omitempty"`
	// Copy is the commit that holds the work since the user has rewritten Commit.
	Copy string `json:"copy,omitempty"`
	// RevertedBy is the commit that has taken the work out again, if any.
	RevertedBy string `json:"reverted_by,omitempty"`
	// Waived is set when the step's checks already failed on the run's base.
	Waived bool `json:"waived,omitempty"`
}

// given reports whether the step was done before the run began.
func (s *step) given() bool { return s.Done || s.notes.Carried != nil }

func (s *step) is(state store.State) bool { return s.task.State == state }

// stored returns the task with the notes in it.
func (s *step) stored() store.Task {
	task := s.task
	kept := s.notes
	kept.Alias = task.Alias
	encoded, _ := json.Marshal(kept) // notes hold only plain data
	task.Notes = string(encoded)
	return task
}

// graph holds a run's steps in plan order.
type graph struct {
	steps []*step
	byID  map[string]*step
}

// newGraph returns the steps of a plan before any has run.
func newGraph(run string, p *plan.Plan) graph {
	g := graph{byID: map[string]*step{}}
	for i, planned := range p.Steps {
		s := &step{Step: planned, position: i, task: store.Task{
			Run: run, ID: planned.ID, Title: planned.Title, Group: planned.Group,
			State: store.Submitted, Outcome: store.OutcomePending,
		}}
		g.steps, g.byID[s.ID] = append(g.steps, s), s
	}
	return g
}

// restore gives the steps their stored state.
func (g graph) restore(tasks []store.Task) error {
	for _, task := range tasks {
		s := g.byID[task.ID]
		if s == nil {
			return fmt.Errorf("the stored plan of run %s lacks its step %s", task.Run, task.ID)
		}
		if err := json.Unmarshal([]byte(task.Notes), &s.notes); err != nil {
			return fmt.Errorf("read step %s of run %s: %w", task.ID, task.Run, err)
		}
		s.task, s.task.Notes = task, ""
		s.task.Alias = s.notes.Alias
	}
	return nil
}

// link works out who waits for whom.
func (g graph) link() {
	through := map[*step][]*step{}
	var needsOf func(*step) []*step
	needsOf = func(s *step) []*step {
		needs, known := through[s]
		if known {
			return needs
		}
		for _, id := range s.After {
			if need := g.byID[id]; need.given() {
				needs = append(needs, needsOf(need)...)
			} else {
				needs = append(needs, need)
			}
		}
		slices.SortFunc(needs, byPosition)
		through[s] = slices.Compact(needs)
		return through[s]
	}
	for _, s := range g.steps {
		if !s.given() {
			s.needs = needsOf(s)
		}
		for _, need := range s.needs {
			if need.neededBy = append(need.neededBy, s); !need.is(store.Completed) {
				s.unmet++
			}
		}
	}
	for _, s := range g.steps {
		s.measure()
	}
	// A step's chain is longer than that of any step after it.
	for _, s := range slices.SortedFunc(slices.Values(g.steps), func(a, b *step) int { return cmp.Compare(b.chain, a.chain) }) {
		for _, next := range s.neededBy {
			next.depth = max(next.depth, s.depth+1)
		}
	}
}

func (s *step) measure() int {
	if s.chain == 0 {
		for _, next := range s.neededBy {
			s.chain = max(s.chain, next.measure())
		}
		s.chain++
	}
	return s.chain
}

// where returns the steps that match, in plan order.
func (g graph) where(match func(*step) bool) (steps []*step) {
	for _, s := range g.steps {
		if match(s) {
			steps = append(steps, s)
		}
	}
	return steps
}

func idsOf(steps []*step) []string {
	ids := make([]string, len(steps))
	for i, s := range steps {
		ids[i] = s.ID
	}
	return ids
}

func byPosition(a, b *step) int { return cmp.Compare(a.position, b.position) }

// byUrgency puts the longest chain first, to its very end.
func byUrgency(a, b *step) int {
	return cmp.Or(cmp.Compare(b.chain, a.chain), cmp.Compare(b.depth, a.depth), byPosition(a, b))
}
