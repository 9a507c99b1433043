package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// world plays git, the checks and other people, at random. A commit is the names of its changes,
// each followed by a space. A change's first letter says what it does:
//
//	g is good, b is bad, and x is another person's
//	l and r fail together, and two that start with c conflict
//	d needs the good change after its dash, and u undoes that
type world struct {
	rng    *rand.Rand
	target string
	// moves holds each commit that the queue has moved the target to.
	moves []string
	// state stands for the store, and so survives a crash.
	state   State
	refused map[ID]int
	// troubles is how many more crashes, moves and blocks may happen.
	troubles int
	checks   int

	stack Stacked
	base  string
}

func changes(commit string) []string {
	all := strings.Fields(commit)
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return slices.ContainsFunc(all, func(other string) bool { return other[0] == 'u' && needOf(other) == name })
	})
}

func needOf(change string) string {
	_, need, _ := strings.Cut(change, "-")
	return need
}

func holdsKind(commit string, kind byte) bool {
	return slices.ContainsFunc(changes(commit), func(name string) bool { return name[0] == kind })
}

func isRed(commit string) bool {
	lacksNeed := func(name string) bool { return name[0] == 'd' && !slices.Contains(changes(commit), needOf(name)) }
	clashes := holdsKind(commit, 'l') && holdsKind(commit, 'r')
	return holdsKind(commit, 'b') || clashes || slices.ContainsFunc(changes(commit), lacksNeed)
}

func (w *world) trouble(oneIn int) bool {
	if w.troubles == 0 || w.rng.IntN(oneIn) != 0 {
		return false
	}
	w.troubles--
	return true
}

func (w *world) answer(q *Queue, effect Effect) Event {
	if w.trouble(12) {
		w.target += fmt.Sprintf("x%d ", w.troubles)
	}
	switch e := effect.(type) {
	case Look:
		return Looked{Head: w.target, HoldsLanded: true, HoldsTip: strings.HasPrefix(w.target, q.Tip)}
	case Stack:
		w.base = e.On
		w.stack = Stacked{Top: e.On, Conflicts: map[ID][]string{}}
		for _, entry := range e.Entries {
			if entry.Step[0] == 'c' && holdsKind(w.stack.Top, 'c') {
				w.stack.Conflicts[entry.ID] = []string{"file"}
				continue
			}
			w.stack.Top += entry.Step + " "
			w.stack.Order = append(w.stack.Order, entry.ID)
		}
		return w.stack
	case Check:
		return w.check(q, e)
	case Land:
		return w.land(e)
	case Refuse:
		w.refused[e.ID]++
	case Release:
		for _, id := range e.IDs {
			w.refused[id] = released
		}
	}
	return nil
}

// released marks a guest that has gone back to its own run.
const released = -1

func (w *world) check(q *Queue, e Check) Event {
	w.checks++
	switch {
	case w.trouble(15):
		return Unexplained{Block: Block{Kind: Unsteady}}
	case w.trouble(25):
		return Blocked{Block: Block{Kind: Outage}}
	case !isRed(w.stack.Top) && e.MayLand && e.Target != w.target:
		return Moved{}
	case !isRed(w.stack.Top):
		return Passed{}
	}
	commit := w.base
	for _, id := range w.stack.Order {
		commit += id.Step + " "
		if isRed(commit) && !slices.ContainsFunc(q.Waiting, func(e Entry) bool { return e.ID == id }) {
			return Blocked{Block: Block{Kind: Outage}} // complete work fails on what the target has gained
		}
		if isRed(commit) {
			return Blamed{IDs: []ID{id}, AtFault: true}
		}
	}
	panic("the base is red")
}

func (w *world) land(e Land) Event {
	switch {
	case e.From != w.target:
		return Moved{}
	case w.trouble(8):
		return Blocked{Block: Block{Kind: Obstructed}}
	}
	w.target = e.To
	w.moves = append(w.moves, e.To)
	return Landed{}
}

// turn gives the run a turn, which may crash after any effect.
func (w *world) turn(t *testing.T) {
	// A run learns from the target what became of shared entries whose landing was cut short.
	w.state.Waiting = slices.DeleteFunc(slices.Clone(w.state.Waiting), func(e Entry) bool {
		return w.refused[e.ID] != 0 || slices.Contains(strings.Fields(w.target), e.Step)
	})
	w.state.Standing = Block{}
	q := New(Settings{Target: "main", StepsRemain: len(w.state.Waiting) > 0}, w.state)
	for event, steps := Event(Begin{}), 0; event != nil; steps++ {
		effects, err := q.Apply(event)
		if err != nil || steps > 500 {
			t.Fatalf("after %d steps: %v", steps, err)
		}
		event = nil
		for _, effect := range effects {
			event = w.answer(q, effect)
		}
		w.state = q.State
		if slices.ContainsFunc(q.Verified, isGuest) {
			t.Fatalf("a guest waits on the run's own branch: %v", q.Verified)
		}
		if isRed(q.Tip) {
			t.Fatalf("the tip %q is red", q.Tip)
		}
		if w.trouble(20) {
			return
		}
	}
}

func (w *world) addEntries(added *[]Entry) {
	for range 1 + w.rng.IntN(8) {
		name := fmt.Sprintf("%c%d", "gggggblrcdu"[w.rng.IntN(11)], len(*added))
		if name[0] == 'd' || name[0] == 'u' {
			// Like a step, it is queued only once what it needs is complete.
			good := slices.DeleteFunc(changes(w.state.Tip), func(name string) bool { return name[0] != 'g' })
			if len(good) == 0 {
				continue
			}
			name += "-" + good[w.rng.IntN(len(good))]
		}
		entry := Entry{ID: ID{Run: "own", Step: name}, LastChance: w.rng.IntN(2) == 0}
		if w.rng.IntN(4) == 0 {
			entry.Run = "other"
			entry.Guest = true
		}
		*added = append(*added, entry)
		w.state.Waiting = append(w.state.Waiting, entry)
	}
}

// TestSimulation holds the queue to its promises over random entries, moves, blocks and crashes.
func TestSimulation(t *testing.T) {
	for seed := range uint64(5000) {
		rng := rand.New(rand.NewPCG(seed, 1))
		w := &world{rng: rng, target: "x ", state: State{Base: "x ", Tip: "x "}, refused: map[ID]int{}, troubles: rng.IntN(6)}
		var added []Entry
		for range 1 + rng.IntN(3) {
			w.addEntries(&added)
			w.turn(t)
		}
		w.troubles = 0
		w.turn(t)

		isStranded := len(w.state.Verified) > 0 && w.state.Standing.Kind != TargetUnfit
		if len(w.state.Waiting) > 0 || isStranded || slices.ContainsFunc(w.moves, isRed) {
			t.Fatalf("seed %d: the queue is left as %+v, after moving the target to %q", seed, w.state, w.moves)
		}
		for _, entry := range added {
			landings := strings.Count(w.target, " "+entry.Step+" ")
			if slices.Contains(w.state.Verified, entry) {
				landings++
			}
			refusals := w.refused[entry.ID]
			isInnocent := entry.Step[0] == 'g'
			if refusals == released && landings > 0 || refusals != released && landings+refusals != 1 || isInnocent && refusals > 0 {
				t.Fatalf("seed %d: %s has landed %d times, and been refused %d, in %q", seed, entry.Step, landings, refusals, w.target)
			}
		}
		isNotGood := func(name string) bool { return name[0] != 'g' }
		number := func(name string) int {
			n, _ := strconv.Atoi(name[1:])
			return n
		}
		byNumber := func(a, b string) int { return number(a) - number(b) }
		if !slices.IsSortedFunc(slices.DeleteFunc(strings.Fields(w.target), isNotGood), byNumber) {
			t.Fatalf("seed %d: %q is out of order", seed, w.target)
		}
	}
}

func TestBatchesShrinkWhileManyEntriesFail(t *testing.T) {
	for entries, want := range map[string]struct{ checks, moves int }{
		"g0 g1 g2 g3 g4 g5 g6 g7": {1, 1},
		"g0 g1 g2 b3 g4 g5 g6 g7": {2, 1},
		"b0 g1 b2 g3 b4 g5 b6 g7": {7, 3},
		"b0 b1 g2 g3 g4 g5 g6 g7": {7, 5},
	} {
		w := &world{target: "x ", state: State{Base: "x ", Tip: "x "}, refused: map[ID]int{}}
		for name := range strings.FieldsSeq(entries) {
			w.state.Waiting = append(w.state.Waiting, Entry{ID: ID{Step: name}})
		}
		w.turn(t)
		if w.checks != want.checks || len(w.moves) != want.moves {
			t.Errorf("%s: %d checks and %d moves, want %v", entries, w.checks, len(w.moves), want)
		}
	}
}

func TestAnAnswerToAnotherQuestionIsAnError(t *testing.T) {
	q := New(Settings{}, State{})
	if _, err := q.Apply(Begin{}); err != nil {
		t.Fatal(err)
	}
	if _, err := q.Apply(Landed{}); err == nil {
		t.Error("a landing answered a look")
	}
}
