package squad

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// maxReviewedPatch is how much of a patch goes into a reviewer's prompt.
const maxReviewedPatch = 100 << 10

// startReview has a second agent read verified work. It can only refuse it.
func (d *driver) startReview(s *step, reviewer *agent) {
	a := d.take(s)
	d.working++
	d.spawn(func() error {
		undecided, err := d.review(a, reviewer)
		err = errors.Join(a.absorb(err), d.leave(a))
		d.post(func() error {
			if d.working--; err != nil {
				return nil
			}
			return d.reviewed(s, a, reviewer, undecided)
		})
		return err
	})
}

// review asks for a verdict, twice if need be. Undecided says why there is none.
func (w *workshop) review(a *attempt, reviewer *agent) (undecided string, err error) {
	patch, err := w.repo.Patch(a.task.Base, a.task.Snapshot)
	if err != nil {
		return "", err
	}
	if err := w.occupy(a); err != nil {
		return "", err
	}
	purpose := a.purpose()
	purpose.ReadOnly = true
	for range 2 {
		if err := a.slot.Reset(a.ctx, a.task.Snapshot); err != nil {
			return "", err
		}
		a.log.Printf("ralph: %s reviews the work", reviewer.name)
		result, err := w.converse(a.ctx, call{name: "review " + rand.Text(), agent: reviewer, attempts: []*attempt{a},
			site: w.runner.Site(purpose, a.slot), access: provider.ReadOnly,
			prompt: reviewPrompt(a, text.Head(w.runner.Mask(patch.Text), maxReviewedPatch))})
		if _, fatal := errors.AsType[*storeError](err); fatal || err != nil && a.ctx.Err() != nil {
			return "", err
		}
		if refusal, ok := errors.AsType[*provider.Error](err); ok && refusal.Kind != provider.Failed {
			a.refusal = refusal
			return "", nil
		}
		output := w.runner.Mask(result.Output)
		decision := readVerdict(output)
		switch {
		case err != nil:
			undecided = text.Line(w.runner.Mask(err.Error()), 300)
		case decision == noVerdict:
			undecided = "it must end with a line RALPH_REVIEW: APPROVE or RALPH_REVIEW: REJECT"
		case decision == approved:
			return "", nil
		default:
			return "", &check.Failure{Summary: fmt.Sprintf("the reviewer %s refused it", reviewer.name),
				Output: reviewReasons(output)}
		}
	}
	return undecided, nil
}

// reviewed takes in the end of a review.
func (d *driver) reviewed(s *step, a *attempt, reviewer *agent, undecided string) error {
	s.leaveJob()
	switch {
	case s.is(store.Canceled) || a.interrupted:
		return nil
	case a.refusal != nil:
		plan := d.runner.Mask(reviewer.refused(a.refusal, d.cfg.RateLimitWait))
		return errors.Join(d.record(s, store.KindWaiting, plan), d.place(s))
	case a.failure != nil:
		reviewer.answered()
		return d.sendBack(s, a.failure, false)
	case undecided != "":
		s.parked = fmt.Sprintf("the reviewer %s gave no verdict: %s", reviewer.name, undecided)
		return errors.Join(d.record(s, store.KindWaiting, s.parked), d.place(s))
	}
	reviewer.answered()
	s.task.Phase = store.PhaseQueued
	return errors.Join(d.record(s, store.KindVerified, "the reviewer "+reviewer.name+" has no objection"), d.place(s))
}
