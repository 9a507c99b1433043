package squad

import (
	"errors"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/store"
)

// How long verified work waits for company: a batch that is large enough, and
// any batch.
const gatherFor, gatherAtMost = 2 * time.Second, time.Minute

// fewLanded is how many steps cost too little to check again to hold a batch back.
const fewLanded = 4

// mergeQueue holds the steps that have passed alone. One merge runs at a time.
type mergeQueue struct {
	steps []*step
	since time.Time
	// merging holds the steps of the merge under way, and busy says there is one.
	merging []*step
	busy    bool
	// took is how long the last merge took.
	took time.Duration

	// wanted asks for a merge even with no steps, to follow the target and land.
	wanted bool
	// opening is set until a resumed run has caught up with its target.
	opening bool
	// triedLast is set once the tip has been offered with nothing else to do.
	triedLast bool
	noLand    bool
	// avoid is a commit of the target that the run cannot be moved onto.
	avoid impasse
	// frozen says why nothing may land, and jam why nothing may be merged, until
	// the run is resumed.
	frozen, jam string
}

type impasse struct{ commit, reason string }

func (q *mergeQueue) add(s *step) {
	if len(q.steps) == 0 {
		q.since = time.Now()
	}
	q.steps = append(q.steps, s)
}

// settling reports whether the tip that new work would start from is about to change.
func (q *mergeQueue) settling() bool { return q.opening && q.jam == "" }

// flush starts a merge if one is due.
func (d *driver) flush() {
	q := &d.queue
	idle := d.running == 0
	if q.busy || q.jam != "" || d.errand == store.VerbCancel || d.ctx.Err() != nil {
		return
	}
	lastTry := idle && !q.triedLast && !q.noLand && d.run.Tip != d.run.Landed
	if !q.wanted && !q.opening && !lastTry && (len(q.steps) == 0 || !idle && !d.due()) {
		return
	}
	slices.SortFunc(q.steps, byPosition)
	q.merging, q.steps, q.busy, q.wanted, q.triedLast = q.steps, nil, true, false, idle
	m := &merge{
		driver: d, run: d.run, noLand: q.noLand, frozen: q.frozen, avoid: q.avoid,
		done:  candidates(d.where(func(s *step) bool { return s.is(store.Completed) })),
		fresh: candidates(q.merging),
	}
	m.last = len(m.done)+len(m.fresh) == len(d.steps)
	m.gateLeft = map[string]bool{}
	for _, s := range q.merging {
		m.gateLeft[s.ID] = s.notes.GateLeft
	}
	m.more = slices.ContainsFunc(d.steps, func(s *step) bool { return !s.task.State.Terminal() })
	began := time.Now()
	d.spawn(func() error {
		err := m.do(d.ctx)
		if d.ctx.Err() != nil {
			err = nil
		}
		d.post(func() error {
			q.took = time.Since(began)
			return d.merged(m, err != nil || d.ctx.Err() != nil)
		})
		return err
	})
}

// due reports whether the queue should be merged although work is under way.
// Each merge checks all that has landed, so batches must grow with it if the
// number of checks is to grow only with the steps.
func (d *driver) due() bool {
	queued := d.queue.steps
	if !slices.ContainsFunc(queued, func(s *step) bool { return s.Branch == "" }) {
		return false // branches go together, so that their order decides who is blamed
	}
	met := map[*step]int{}
	for _, s := range queued {
		if s.given() || len(s.notes.Conflicted) > 0 {
			return true
		}
		for _, next := range s.neededBy {
			if met[next]++; met[next] == next.unmet && next.is(store.Submitted) {
				return true
			}
		}
	}
	waited := time.Since(d.queue.since)
	if waited < gatherFor {
		return false
	}
	landed := len(d.where(func(s *step) bool { return s.is(store.Completed) && !s.Done }))
	return len(queued)+fewLanded >= landed || waited >= max(gatherAtMost, 10*d.queue.took)
}

// completed takes in the steps that the orchestrator has completed, and frees
// those that waited for them.
func (d *driver) completed(run store.Run, tasks []store.Task) error {
	d.run = run
	var freed []*step
	for _, task := range tasks {
		s := d.byID[task.ID]
		if !s.is(store.Completed) {
			for _, next := range s.neededBy {
				if next.unmet--; next.unmet == 0 {
					freed = append(freed, next)
				}
			}
		}
		s.task, s.task.State, s.task.Phase = task, store.Completed, ""
	}
	var errs []error
	for _, s := range freed {
		errs = append(errs, d.place(s))
	}
	return errors.Join(errs...)
}

// merged takes in the end of a merge, and sends back what it turned down.
func (d *driver) merged(m *merge, cutShort bool) error {
	q := &d.queue
	batch := q.merging
	d.run, q.avoid, q.jam = m.run, m.avoid, m.jam
	q.merging, q.busy, q.opening = nil, false, false
	for _, c := range m.done {
		if s := d.byID[c.step.ID]; s.is(store.Completed) {
			s.task.Outcome = c.task.Outcome
		}
	}
	var errs []error
	for _, s := range batch {
		switch refusal, refused := m.refused[s.ID]; {
		case s.is(store.Completed):
		case !refused || cutShort || q.jam != "":
			q.add(s)
		case len(refusal.conflicts) > 0:
			errs = append(errs, d.sendBackConflict(s, refusal.conflicts))
		default:
			errs = append(errs, d.sendBack(s, refusal.failure, false))
		}
	}
	return errors.Join(errs...)
}
