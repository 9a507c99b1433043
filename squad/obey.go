package squad

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
)

var errCanceled = errors.New("canceled")

// obey carries out the open orders, and reports whether it closed any. One
// that must wait for a job to end stays open.
func (d *driver) obey() (closed bool, err error) {
	orders, err := d.db.OpenOrders(d.id)
	for _, order := range orders {
		// A run that is stopping leaves all but a cancel to its next driver.
		if d.ctx.Err() != nil && order.Verb != store.VerbCancel || d.errand != "" && order.Verb != d.errand {
			continue
		}
		steps, refusal := d.vet(order)
		reason := ""
		if refusal != nil {
			reason = refusal.Error()
		} else if done, err := d.execute(order, steps); err != nil {
			return closed, err
		} else if !done {
			continue
		}
		if err := d.db.Write(func(tx *store.Tx) error { return tx.CloseOrder(order.Seq, reason) }); err != nil {
			return closed, err
		}
		closed = true
	}
	return closed, err
}

// vet returns the steps that an order names, or why it cannot be carried out.
// A refusal is final, so none rests on a read that may fail.
func (d *driver) vet(order store.Order) (steps []*step, refusal error) {
	for _, id := range order.Tasks {
		s := d.byID[id]
		if s == nil {
			return nil, d.db.UnknownTask(d.id, id, idsOf(d.steps))
		}
		if !slices.Contains(steps, s) {
			steps = append(steps, s)
		}
	}
	for _, s := range steps {
		problem := ""
		switch blocker := slices.IndexFunc(s.needs, func(need *step) bool { return need.lost() && !slices.Contains(steps, need) }); {
		case order.Verb == store.VerbAnswer && s.task.Question == "":
			problem = "has no open question"
		case order.Verb == store.VerbApprove && !s.awaitsApproval():
			problem = "does not wait for approval"
		case order.Verb == store.VerbRetry && !s.lost():
			problem = "has not failed"
		case order.Verb == store.VerbRetry && blocker >= 0:
			problem = fmt.Sprintf("depends on %s, so retry that", s.needs[blocker].ID)
		case order.Verb == store.VerbCancel && s.task.State.Terminal():
			problem = "has ended already"
		}
		if problem != "" {
			return nil, fmt.Errorf("in run %s, step %s %s: it is %s", d.id, s.ID, problem, s.task.State)
		}
	}
	open := slices.ContainsFunc(d.steps, func(s *step) bool { return !s.task.State.Terminal() })
	switch {
	case len(steps) > 0:
	case order.Verb == store.VerbCancel && !open && d.running == 0 && d.run.Hold == "" && !d.canceled:
		return nil, fmt.Errorf("run %s has ended already", d.id)
	case order.Verb == store.VerbLand:
		if target, err := d.repo.Branch(d.run.Target); err == nil && target == "" {
			return nil, fmt.Errorf("there is no local branch %s to land on: merge %s yourself", d.run.Target, d.run.Branch)
		}
	case order.Verb != store.VerbCancel:
		return nil, fmt.Errorf("name a step to %s", order.Verb)
	}
	return steps, nil
}

func (s *step) awaitsApproval() bool {
	return !s.task.State.Terminal() && (s.notes.Unsure != "" || s.Approval && !s.notes.Approved)
}

// execute carries out an order that has been vetted, unless it must wait.
func (d *driver) execute(order store.Order, steps []*step) (done bool, err error) {
	switch {
	case order.Verb == store.VerbLand:
		return d.allowLanding()
	case len(steps) == 0:
		return d.cancelRun()
	case slices.ContainsFunc(steps, func(s *step) bool {
		return slices.Contains(d.queue.merging, s) || order.Verb == store.VerbRetry && s.stop != nil
	}):
		return false, nil
	}
	for _, s := range steps {
		switch order.Verb {
		case store.VerbAnswer:
			s.notes.Answers = append(slices.Clip(s.notes.Answers), answer{s.task.Question, order.Text})
			err = d.reopenStep(s, "was answered: "+text.Line(d.runner.Mask(order.Text), 200))
		case store.VerbApprove:
			s.notes.Approved = true
			s.notes.Unsure = ""
			err = d.reopenStep(s, "was approved")
		case store.VerbRetry:
			err = d.retry(s)
		case store.VerbCancel:
			if !s.task.State.Terminal() {
				err = errors.Join(d.cancel(s, store.OutcomeFailed, "it was canceled"), d.skipAfter(s))
			}
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// reopenStep has a step that waited for a person go on.
func (d *driver) reopenStep(s *step, news string) error {
	s.set(store.Submitted, store.OutcomePending, "")
	return errors.Join(d.record(s, store.KindSteered, news), d.place(s))
}

func (d *driver) retry(s *step) error {
	if !s.lost() || slices.ContainsFunc(s.needs, (*step).lost) {
		return nil // it comes back with the step that it waits for
	}
	s.notes.Failures, s.parked = 0, ""
	if s.Branch != "" {
		// Its author may have mended it.
		if commit, err := d.repo.Resolve(s.Branch); err != nil {
			return err
		} else if commit != "" && (commit != s.notes.Source || !s.needsAgent(d.cfg)) {
			s.pin(commit)
		}
	}
	if err := d.reopenStep(s, "is tried again"); err != nil {
		return err
	}
	for _, next := range s.neededBy {
		if next.task.Outcome == store.OutcomeSkipped {
			if err := d.retry(next); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *driver) cancel(s *step, outcome store.Outcome, reason string) error {
	same := func(other *step) bool { return other == s }
	d.pending, d.queue.steps = slices.DeleteFunc(d.pending, same), slices.DeleteFunc(d.queue.steps, same)
	if s.stop != nil {
		s.stop(errCanceled)
	}
	s.set(store.Canceled, outcome, reason)
	return d.record(s, store.KindSteered, reason)
}

func (d *driver) cancelRun() (done bool, err error) {
	d.canceled = true
	if d.halt(errCanceled); d.running > 0 {
		return false, nil
	}
	for _, s := range d.where(func(s *step) bool { return !s.task.State.Terminal() }) {
		if err := d.cancel(s, store.OutcomeSkipped, "the run was canceled"); err != nil {
			return false, err
		}
	}
	return true, nil
}

// allowLanding lifts all that the user's word can lift, and asks for a merge.
func (d *driver) allowLanding() (done bool, err error) {
	if d.queue.busy {
		return false, nil
	}
	if err := d.repo.CheckCommitting(d.run.Tip); err != nil {
		return false, err
	}
	cfg := d.cfg
	cfg.NoLand = false
	encoded, err := json.Marshal(cfg)
	if err != nil {
		return false, err
	}
	d.run.Config = string(encoded)
	d.queue.noLand, d.queue.frozen, d.queue.avoid, d.queue.wanted = false, "", impasse{}, true
	return true, d.db.Write(func(tx *store.Tx) error { return tx.SaveRun(d.run) })
}
