package squad

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/store"
)

// Answer answers a step's question, and has the step dispatched again.
//
// Like Approve and Retry, it returns once a live run has taken the order in.
// A stopped run is resumed, and the call then ends as Run does.
func (s *Squad) Answer(ctx context.Context, run, step, answer string) (*Status, error) {
	if strings.TrimSpace(answer) == "" {
		return nil, errors.New("the answer is empty")
	}
	return s.steer(ctx, run, store.Order{Verb: store.VerbAnswer, Tasks: []string{step}, Text: answer})
}

// Approve lets steps that wait for approval start, now or when their turn comes.
func (s *Squad) Approve(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, store.Order{Verb: store.VerbApprove, Tasks: steps})
}

// Retry gives failed or canceled steps their attempts anew, and revives the
// steps that were skipped for them.
func (s *Squad) Retry(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, store.Order{Verb: store.VerbRetry, Tasks: steps})
}

// Cancel gives up steps or, with none named, the whole run. Their work stays on
// their branches. It starts no work.
func (s *Squad) Cancel(ctx context.Context, run string, steps ...string) (*Status, error) {
	return s.steer(ctx, run, store.Order{Verb: store.VerbCancel, Tasks: steps})
}

// Land moves the target to what a run has completed, after checking it again if
// the target has moved. It lifts Config.NoLand, and starts no work.
func (s *Squad) Land(ctx context.Context, run string) (*Status, error) {
	return s.steer(ctx, run, store.Order{Verb: store.VerbLand})
}

// steer leaves an order for the run's driver, and becomes that driver if there
// is none.
func (s *Squad) steer(ctx context.Context, run string, order store.Order) (*Status, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	order.Run = record.ID
	if err := s.db.Write(func(tx *store.Tx) (err error) {
		order.Seq, err = tx.AddOrder(order)
		return err
	}); err != nil {
		return nil, err
	}
	for {
		held, lockErr := lock.Try(s.db.LockPath(order.Run))
		if order, err = s.db.Order(order.Seq); err != nil || order.Done {
			held.Release()
			if err == nil && order.Refusal != "" {
				err = errors.New(order.Refusal)
			}
			if err != nil {
				return nil, err
			}
			return s.Status(order.Run)
		}
		if lockErr == nil {
			return s.carryOut(ctx, order, held)
		} else if !errors.Is(lockErr, lock.ErrHeld) {
			return nil, s.withdraw(order, lockErr)
		}
		select {
		case <-ctx.Done():
			return nil, s.withdraw(order, context.Cause(ctx))
		case <-time.After(pulse / 4):
		}
	}
}

// carryOut drives a stopped run for an order that it would accept.
func (s *Squad) carryOut(ctx context.Context, order store.Order, held *lock.Lock) (*Status, error) {
	defer held.Release()
	record, err := s.db.Run(order.Run)
	if err != nil {
		return nil, err
	}
	if order.Verb != store.VerbCancel {
		plan, err := s.lockPlan(ctx, record)
		if err != nil {
			return nil, s.withdraw(order, err)
		}
		defer plan.Release()
		// The lock's last holder may have replaced the run.
		record, err = s.db.Run(order.Run)
		if err != nil {
			return nil, s.withdraw(order, err)
		}
	}
	var errand store.Verb
	if order.Verb == store.VerbCancel || order.Verb == store.VerbLand {
		errand = order.Verb
	}
	d, err := s.reopen(ctx, record, Limits{}, held, errand)
	if err != nil {
		return nil, s.withdraw(order, err)
	}
	if _, err := d.vet(order); err != nil {
		return nil, errors.Join(s.withdraw(order, err), d.close())
	}
	return d.drive(ctx)
}

// withdraw closes an order that will not be carried out, and returns why.
func (s *Squad) withdraw(order store.Order, why error) error {
	return errors.Join(why, s.db.Write(func(tx *store.Tx) error { return tx.CloseOrder(order.Seq, why.Error()) }))
}
