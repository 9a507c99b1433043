package evidence

import (
	"context"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// Outage is a failure that shows without the work that is being judged, so that
// its cause is outside that work: a service that is down, or a limit that is too low.
type Outage struct {
	Failure *work.Failure
	// Step is set if the suite is that step's own acceptance, and has passed on
	// that commit before. No other step need wait then.
	Step string
}

// evidence says what shows that the cause is outside the work.
func (o *Outage) evidence() string {
	if o.Step != "" {
		return "on " + text.ShortCommit(o.Failure.Commit) + ", where it passed before"
	}
	return "without the new work, on " + text.ShortCommit(o.Failure.Commit)
}

// Block tells a person why steps wait, and what to do.
func (o *Outage) Block() queue.Block {
	kind := queue.Outage
	advice := "Mend the cause, and go on with `ralph squad resume`."
	if o.Failure.TimedOut {
		kind = queue.TooSlow
		advice = "Raise the limit with `ralph squad resume --check-timeout D`."
	}
	if o.Failure.Suite.IsGate && len(o.Failure.Tests) > 0 && !o.Failure.TimedOut {
		advice += " To have these tests excused instead, start the run again with --allow-known-failures."
	}
	reason := fmt.Sprintf("no step is to blame, since %s, %s\n%s", o.evidence(), o.Failure.Brief(), advice)
	return queue.Block{Kind: kind, Reason: reason}
}

// Unsteady words the block after queue.MaxRounds.
func Unsteady(failure *work.Failure) queue.Block {
	const format = "the checks fail and pass too often to judge by. The last time, %s\n" +
		"Mend them, or go on with `ralph squad resume --check-retries N`."
	return queue.Block{Kind: queue.Unsteady, Reason: fmt.Sprintf(format, failure.Brief())}
}

// Outlast waits for an outage to end, and returns a block if it does not. A base that has
// never passed is not waited for.
func (c *Checks) Outlast(ctx context.Context, outage *Outage) (queue.Block, error) {
	failure := outage.Failure
	if failure.Commit == c.UnprovenBase && (failure.Suite.IsGate || failure.Suite.Empty()) {
		passedBefore, err := c.History.HasPass(failure.Commit)
		if !passedBefore || err != nil {
			return queue.Block{Kind: queue.RedBase, Reason: c.DescribeRedBase(failure)}, err
		}
	}
	over, err := c.await(ctx, outage)
	if over {
		return queue.Block{}, err
	}
	return outage.Block(), err
}

// await runs the failing suite now and then, and reports whether it has come to
// pass. It gives up once the outage has lasted for OutageWait, counted
// from when any inquiry first met it.
func (c *Checks) await(ctx context.Context, outage *Outage) (over bool, err error) {
	failure := outage.Failure
	if failure.TimedOut || failure.Command == "" {
		return false, nil
	}
	first, known := c.outages.LoadOrStore(failure.Command, time.Now())
	began := first.(time.Time)
	if !known {
		err := c.Warn(fmt.Sprintf("%s, also %s: the cause is outside the run, so steps wait and use no attempt",
			failure.Summary, outage.evidence()))
		if err != nil {
			return false, err
		}
	}
	for time.Since(began) < c.OutageWait {
		lasted := time.Since(began)
		select {
		case <-ctx.Done():
			return false, context.Canceled
		case <-time.After(min(max(time.Second, lasted/3), c.OutageWait-lasted)):
		}
		// An inquiry that had seen the outage would take its end for a flake.
		poll := c.NewInquiry(store.StageMerge, store.MergeLogName, 0).InCleanRoom(failure.Commit, Once, failure.Suite)
		poll.Anew = true
		still, err := c.Run(ctx, poll)
		if err != nil {
			return false, err
		}
		if still.Failure == nil {
			c.outages.Delete(failure.Command)
			return true, nil
		}
	}
	return false, nil
}
