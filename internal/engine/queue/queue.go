// Package queue decides how a target's entries reach it: what is stacked on which
// commit, what is refused, and when the target moves. Events go in and effects come
// out. It has no git, SQL, clock or goroutine: package merging does what it asks.
package queue

import (
	"fmt"
	"slices"
)

// MaxRounds is how often a suite may fail for nobody's fault before it is no longer judged by.
const MaxRounds = 12

// ID names an entry.
type ID struct{ Run, Step string }

// Entry is one step's work, which has passed by itself.
type Entry struct {
	ID
	// Guest is set for an entry of another run than the one whose turn it is.
	Guest bool
	// LastChance is set if no worker would get the work back.
	LastChance bool
}

// Record counts how a run's entries have fared. It decides the size of a batch.
type Record struct{ Passed, Failed int }

// State is what a turn begins with, and leaves.
type State struct {
	// Base is the commit of the target that the run builds on. Tip is Base with Verified on top.
	Base string
	Tip  string
	// Verified holds the entries that are complete and have not landed, and Waiting those
	// that have yet to be judged. Both are in order.
	Verified []Entry
	Waiting  []Entry
	// Red holds the gate's commands that failed on the run's base and have not passed since.
	Red    []string
	Record Record
	// Standing is a block that outlasts the turn: TargetUnverified, or TargetUnfit for one commit.
	Standing Block
}

// Settings holds what a turn needs to know of its run.
type Settings struct {
	Target string
	NoLand bool
	// CatchUp is set if a person has asked the run to go on from whatever the target now is.
	CatchUp bool
	// StepsRemain is set if some step has yet to end, and EndsRun if none is outside the queue.
	StepsRemain bool
	EndsRun     bool
}

// Queue is one run's turn at its target. It is not safe for concurrent use.
type Queue struct {
	State
	settings Settings
	// Block says why the run's work has not landed, or cannot be judged.
	Block Block

	// asked is the question that the next event answers.
	asked Effect
	// halt is a block that lasts for the rest of the turn.
	halt  Block
	moves int
	// onto is the commit of the target that the batch is stacked for.
	onto  string
	batch batch

	effects []Effect
}

// New returns a turn that has yet to Begin.
func New(settings Settings, state State) *Queue { return &Queue{State: state, settings: settings} }

// Apply takes in the answer to the last question, and returns what follows from it. An
// error is a bug of ours: the event does not answer that question.
func (q *Queue) Apply(event Event) ([]Effect, error) {
	asked := q.asked
	q.asked = nil
	q.effects = nil
	var answered bool
	switch question := asked.(type) {
	case nil:
		if _, answered = event.(Begin); answered {
			q.look()
		}
	case Look:
		answered = q.afterLook(event)
	case Stack:
		answered = q.afterStack(event)
	case Check:
		answered = q.afterCheck(question, event)
	case Land:
		answered = q.afterLand(question, event)
	}
	if !answered {
		return nil, fmt.Errorf("the queue asked for %T, and was told %T", asked, event)
	}
	return q.effects, nil
}

func (q *Queue) tell(effect Effect) { q.effects = append(q.effects, effect) }

func (q *Queue) ask(question Effect) {
	q.asked = question
	q.tell(question)
}

func (q *Queue) mayLand() bool { return !q.settings.NoLand && !q.Block.IsSet() }

// drop takes entries out of Waiting.
func (q *Queue) drop(gone func(Entry) bool) {
	q.Waiting = slices.DeleteFunc(slices.Clone(q.Waiting), gone)
}

// releaseGuests leaves the guests to their own runs. They never wait on a run's own branch.
func (q *Queue) releaseGuests() {
	var guests []ID
	for _, entry := range q.Waiting {
		if entry.Guest {
			guests = append(guests, entry.ID)
		}
	}
	if len(guests) > 0 {
		q.drop(isGuest)
		q.tell(Release{IDs: guests})
	}
}

func isGuest(entry Entry) bool { return entry.Guest }
