package squad

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
)

// The workers that are no agents.
const (
	workerRun   = "run"
	workerReady = "merge"
)

// place puts a step that no job has where it can go on from.
func (d *driver) place(s *step) error {
	switch {
	case s.task.State.Terminal() || s.is(store.InputRequired):
	case s.given() || s.task.Phase == store.PhaseQueued:
		d.queue.add(s)
	case s.unmet > 0:
		if i := slices.IndexFunc(s.needs, (*step).lost); i >= 0 {
			return d.skip(s, s.needs[i])
		}
	case s.Approval && !s.notes.Approved:
		s.set(store.InputRequired, store.OutcomeWaiting, "it needs approval")
		return d.record(s, store.KindWaiting, "waits for approval")
	default:
		if at, found := slices.BinarySearchFunc(d.pending, s, byUrgency); !found {
			d.pending = slices.Insert(d.pending, at, s)
		}
	}
	return nil
}

// dispatch starts a job for each pending step that can have one.
func (d *driver) dispatch() error {
	d.paused = false
	if d.errand != "" || d.queue.settling() {
		return nil
	}
	spent, err := d.overBudget()
	for i := 0; err == nil && i < len(d.pending) && d.working < d.cfg.Jobs; {
		s := d.pending[i]
		if d.running > 0 && d.working+d.imminent(s) >= d.cfg.Jobs {
			break
		}
		agent, obstacle := d.assess(s, spent)
		switch {
		case obstacle != "" || d.contested(s):
			i++
		case agent != nil && agent.paused():
			d.paused = true
			i++
		case s.task.Phase == store.PhaseReviewing:
			d.startReview(s, agent)
		case s.is(store.Working):
			d.startRecheck(s)
		default:
			err = d.startWork(d.party(s, agent, spent), agent)
		}
	}
	return err
}

// handover is how long a free job is kept for a more urgent step that is about
// to be ready. Light checks end within it, and no job waits for heavy ones.
const handover = 200 * time.Millisecond

// imminent counts the steps more urgent than s that wait only for the checks of
// work that has just been submitted.
func (d *driver) imminent(s *step) (n int) {
	for ended, at := range d.justEnded {
		if !ended.is(store.Working) || time.Since(at) >= handover {
			delete(d.justEnded, ended)
		} else if slices.ContainsFunc(ended.neededBy, func(next *step) bool { return next.unmet == 1 && byUrgency(next, s) < 0 }) {
			n++
		}
	}
	return n
}

// overBudget says why no agent may start, if the budget is spent.
func (d *driver) overBudget() (string, error) {
	if d.cfg.Budget == 0 || len(d.pending) == 0 {
		return "", nil
	}
	spent, err := d.db.Spent(d.id)
	if spent = roundCost(spent); err != nil || spent < d.cfg.Budget {
		return "", err
	}
	return fmt.Sprintf("the budget of $%.2f is spent ($%.2f): raise it with `ralph squad resume --budget USD`", d.cfg.Budget, spent), nil
}

// assess returns the agent for a pending step's next job, if that needs one, or
// what keeps the step waiting for a person.
func (d *driver) assess(s *step, spent string) (a *agent, obstacle string) {
	names := s.providers(d.cfg)
	switch {
	case s.parked != "":
		return nil, s.parked
	case s.task.Phase == store.PhaseReviewing:
		// Past the budget too, since verified work is to land.
		names = []string{d.cfg.Review}
	case s.is(store.Working) || s.notes.Ready != nil:
		return nil, ""
	case spent != "":
		return nil, spent
	case s.Run != "":
		return nil, ""
	case !s.needsAgent(d.cfg):
		return nil, "no agent may mend the branch"
	}
	a, err := d.agents.pick(names, s.notes.Turn)
	if err != nil {
		return nil, err.Error()
	}
	return a, ""
}

// contested reports whether another step is resolving conflicts in the same
// files. Both at once would only conflict again.
func (d *driver) contested(s *step) bool {
	return len(s.notes.Conflicted) > 0 && s.is(store.Submitted) && slices.ContainsFunc(d.steps, func(other *step) bool {
		return other.is(store.Working) && (other.stop != nil || other.task.Phase == store.PhaseQueued) &&
			overlap(other.notes.Conflicted, s.notes.Conflicted)
	})
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// party returns the steps that go to one invocation with s: the ready steps of
// its group where the agent fans out by itself, and else s alone.
func (d *driver) party(s *step, a *agent, spent string) []*step {
	fresh := func(s *step) bool { return s.is(store.Submitted) && !s.notes.Solo }
	if a == nil || d.cfg.Fanout == FanoutWorkers || !a.Capabilities().NativeFanout || !fresh(s) {
		return []*step{s}
	}
	var party []*step
	for _, other := range d.pending {
		if len(party) < d.cfg.FanoutSize && other.Group == s.Group && other.Model == s.Model && fresh(other) {
			if same, _ := d.assess(other, spent); same == a {
				party = append(party, other)
			}
		}
	}
	slices.SortFunc(party, byPosition)
	return party
}

// take hands a pending step to a job, and returns the job's own copy of it.
func (d *driver) take(s *step) *attempt {
	d.pending = slices.DeleteFunc(d.pending, func(other *step) bool { return other == s })
	s.task.Outcome = store.OutcomePending
	a := &attempt{step: s.Step, task: s.task, notes: s.notes}
	a.gate = slices.DeleteFunc(slices.Clone(d.cfg.Gate), func(command string) bool { return slices.Contains(d.run.Red, command) })
	a.ctx, s.stop = context.WithCancelCause(d.ctx)
	return a
}

// startWork claims the next attempt of each step and starts their one worker.
func (d *driver) startWork(party []*step, agent *agent) error {
	var attempts []*attempt
	if err := d.db.Write(func(tx *store.Tx) error {
		var errs []error
		for _, s := range party {
			errs = append(errs, d.claim(tx, s, agent, len(party)))
		}
		return errors.Join(errs...)
	}); err != nil {
		return err
	}
	for _, s := range party {
		attempts = append(attempts, d.take(s))
	}
	d.working++
	d.spawn(func() error { return d.work(attempts, agent) })
	if agent != nil && !agent.Capabilities().ReportsCost && agent.builtin() {
		return d.warnUncounted(agent)
	}
	return nil
}

// warnUncounted says, once, that a budget does not hold an agent back.
func (d *driver) warnUncounted(a *agent) error {
	if d.cfg.Budget == 0 || a.warned {
		return nil
	}
	fix := "have it print a RALPH_USAGE line"
	if a.warned = true; a.builtin() {
		fix = "set prices under [providers." + a.name + "]"
	}
	return d.say(store.KindWarning, "%s reports no cost, so the budget cannot count it: %s", a.name, fix)
}

func (d *driver) claim(tx *store.Tx, s *step, agent *agent, party int) error {
	now := time.Now()
	s.set(store.Working, store.OutcomePending, s.task.Reason)
	s.task.Phase, s.task.Base, s.task.Snapshot = store.PhaseWorking, d.run.Tip, ""
	s.task.Attempt++
	s.task.Attempts++
	if s.task.Started.IsZero() {
		s.task.Started = now
	}
	worker, by := workerRun, "a command"
	switch {
	case s.notes.Ready != nil:
		worker, by = workerReady, "the work of "+s.notes.Ready.From
	case agent != nil:
		worker, by = agent.name, agent.name
		if s.notes.Provider != agent.name {
			s.notes.Provider, s.notes.Session = agent.name, noSession
		}
		// The cost is unknown until the agent tells it.
		if err := tx.SaveUsage(store.Usage{Run: d.id, Task: s.ID, Attempt: s.task.Attempt, Call: callWorker, Provider: worker}); err != nil {
			return err
		}
	}
	if party > 1 {
		by += fmt.Sprintf(", in a fan-out of %d", party)
	}
	if s.task.Attempts > 1 {
		by += fmt.Sprintf(", attempt %d", s.task.Attempts)
	}
	if err := tx.Claim(s.stored(), store.Attempt{Run: d.id, Task: s.ID, Number: s.task.Attempt, Worker: worker,
		Base: s.task.Base, Started: now}); err != nil {
		return err
	}
	return errors.Join(tx.Log(s.message(store.KindStarted, fmt.Sprintf("started with %s: %s", by, text.Line(s.Title, 100)))),
		d.acknowledge(tx, s))
}

// startRecheck goes on with work that was submitted before the run stopped.
func (d *driver) startRecheck(s *step) {
	a := d.take(s)
	d.spawn(func() error { return d.judge(a) })
}

// explainWaiting says of each step that could not go on what it waits for.
func (d *driver) explainWaiting() error {
	spent, err := d.overBudget()
	if err != nil {
		return err
	}
	for _, s := range slices.Concat(d.pending, d.queue.steps) {
		obstacle := d.queue.jam
		if s.task.Phase != store.PhaseQueued && !s.given() {
			_, obstacle = d.assess(s, spent)
		}
		if obstacle == "" {
			continue
		}
		s.task.Outcome, s.task.Reason = store.OutcomeWaiting, obstacle
		if err := d.record(s, "", ""); err != nil {
			return err
		}
	}
	return nil
}
