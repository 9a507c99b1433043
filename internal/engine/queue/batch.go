package queue

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file stacks a batch, and takes entries out of it until the rest passes.

// batch is what is known of the waiting entries on one commit of the target.
type batch struct {
	// blamed holds the entries that are to be refused once all before them are decided.
	blamed map[ID]bool
	// restacked holds those that have been put back once.
	restacked   map[ID]bool
	unexplained int

	// entries is what the latest Stack asked for, and stack what became of that.
	entries []Entry
	stack   Stacked
}

// begin begins a batch for a commit of the target.
func (q *Queue) begin(onto string) {
	if !q.mayLand() || len(q.Verified) > 0 {
		q.releaseGuests()
	}
	q.onto = onto
	q.batch = batch{blamed: map[ID]bool{}, restacked: map[ID]bool{}}
	if onto == q.Base && len(q.Waiting) == 0 {
		q.land()
		return
	}
	q.restack()
}

func (q *Queue) restack() {
	on := q.Tip
	q.batch.entries = q.chosen()
	if q.onto != q.Base {
		on = q.onto
		q.batch.entries = slices.Concat(q.Verified, q.batch.entries)
	}
	q.ask(Stack{On: on, Entries: q.batch.entries})
}

// chosen returns the waiting entries to check together: those that came before the last
// culprit, whose search has cleared them, and as many more as are likely to pass.
func (q *Queue) chosen() []Entry {
	cleared := 0
	for i, entry := range q.Waiting {
		if q.batch.blamed[entry.ID] {
			cleared = i + 1
		}
	}
	end := min(len(q.Waiting), cleared+q.size())
	return slices.DeleteFunc(slices.Clone(q.Waiting[:end]), func(e Entry) bool { return q.batch.blamed[e.ID] })
}

// size returns how many entries pass, by the record, for each that fails. A search costs
// more runs than a batch of that size saves. One culprit says too little to go by, and on
// a red base any entry may be the one that mends the gate.
func (q *Queue) size() int {
	if q.Record.Failed < 2 || len(q.Red) > 0 {
		return len(q.Waiting)
	}
	return max(1, q.Record.Passed/q.Record.Failed)
}

func (q *Queue) afterStack(event Event) (answered bool) {
	stack, answered := event.(Stacked)
	if !answered {
		return false
	}
	q.batch.stack = stack
	for _, entry := range q.Verified {
		if files, conflicts := stack.Conflicts[entry.ID]; conflicts {
			q.rejectTarget(fmt.Sprintf("step %s conflicts with it in %s", entry.Step, text.List(files, 5)))
			return true
		}
	}
	holdsAll := len(stack.Conflicts) == 0 && len(q.chosen()) == len(q.Waiting)
	q.ask(Check{
		Target:  q.onto,
		MayLand: q.mayLand(),
		EndsRun: q.settings.EndsRun && holdsAll,
		Shared:  slices.ContainsFunc(q.stacked(), isGuest),
	})
	return true
}

// stacked returns the entries of the latest stack, lowest first.
func (q *Queue) stacked() []Entry {
	byID := make(map[ID]Entry, len(q.batch.entries))
	for _, entry := range q.batch.entries {
		byID[entry.ID] = entry
	}
	entries := make([]Entry, len(q.batch.stack.Order))
	for i, id := range q.batch.stack.Order {
		entries[i] = byID[id]
	}
	return entries
}

func (q *Queue) afterCheck(asked Check, event Event) (answered bool) {
	switch e := event.(type) {
	case Passed:
		q.onPassed(asked, e)
	case Blamed:
		q.onBlamed(e)
	case Unexplained:
		q.batch.unexplained++
		if q.batch.unexplained > MaxRounds {
			q.onCannotJudge(e.Block)
		} else {
			q.restack()
		}
	case Blocked:
		q.onCannotJudge(e.Block)
	case Moved:
		q.onMoved()
	default:
		return false
	}
	return true
}

func (q *Queue) onPassed(asked Check, e Passed) {
	if asked.Shared {
		q.ask(Land{From: q.onto, To: q.batch.stack.Top, Shared: true})
		return
	}
	q.Red = e.Red
	q.accept()
	if e.AfterOutage && q.Block.Kind == TargetUnfit {
		// The outage may be all that was wrong with the target.
		q.Standing = Block{}
		q.look()
		return
	}
	q.land()
}

// accept makes the latest stack the tip, and refuses what was left out of it.
func (q *Queue) accept() {
	if q.onto != q.Base {
		q.Verified = nil
	}
	q.Base = q.onto
	q.Tip = q.batch.stack.Top
	q.Verified = slices.Concat(q.Verified, q.stacked())

	passed := map[ID]bool{}
	for _, id := range q.batch.stack.Order {
		passed[id] = true
	}
	var undecided []Entry
	for _, entry := range q.Waiting {
		_, conflicts := q.batch.stack.Conflicts[entry.ID]
		switch {
		case passed[entry.ID]:
			q.Record.Passed++
		case conflicts || q.batch.blamed[entry.ID]:
			q.settings.EndsRun = false
			q.tell(Refuse{ID: entry.ID})
		default:
			undecided = append(undecided, entry)
		}
	}
	q.Waiting = undecided
}

// onBlamed takes entries out. A later one that was blamed before may have failed only
// together with them. If no worker would get it back, it is stacked once more.
func (q *Queue) onBlamed(e Blamed) {
	if e.AtFault {
		q.Record.Failed++
	}
	isLater := false
	for _, entry := range q.Waiting {
		switch {
		case slices.Contains(e.IDs, entry.ID):
			q.batch.blamed[entry.ID] = true
			isLater = true
		case isLater && entry.LastChance && q.batch.blamed[entry.ID] && !q.batch.restacked[entry.ID]:
			q.batch.restacked[entry.ID] = true
			delete(q.batch.blamed, entry.ID)
		}
	}
	q.restack()
}

func (q *Queue) onCannotJudge(block Block) {
	if q.onto != q.Base {
		q.rejectTarget(block.Reason)
		return
	}
	q.Block = block
	q.releaseGuests()
}
