package check

import (
	"context"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// MaxRounds is how often a suite may fail for no step's fault, and then pass,
// before one job stops trying to judge by it.
const MaxRounds = 12

// Outage is a failure that shows without the work that is being judged, so that
// its cause is outside that work: a service that is down, or a limit that is too low.
type Outage struct {
	Commit  string
	Failure *work.Failure
	// Step is set if the suite is that step's own acceptance, and has passed on
	// Commit before. No other step need wait then.
	Step string
}

// evidence says what shows that the cause is outside the work.
func (o *Outage) evidence() string {
	if o.Step != "" {
		return "on " + text.ShortCommit(o.Commit) + ", where it passed before"
	}
	return "without the new work, on " + text.ShortCommit(o.Commit)
}

// Reason tells a person why steps wait, and what to do.
func (o *Outage) Reason() string {
	advice := "Mend the cause, and go on with `ralph squad resume`."
	if o.Failure.TimedOut {
		advice = "Raise the limit with `ralph squad resume --check-timeout D`."
	}
	if o.Failure.Suite.IsGate && len(o.Failure.Tests) > 0 && !o.Failure.TimedOut {
		advice += " To have these tests excused instead, start the run again with --allow-known-failures."
	}
	return fmt.Sprintf("no step is to blame, since %s, %s\n%s", o.evidence(), o.Failure.Brief(), advice)
}

// Unsteady words the reason to wait after MaxRounds.
func Unsteady(failure *work.Failure) string {
	return fmt.Sprintf("the checks fail and pass too often to judge by. The last time, %s\n"+
		"Mend them, or go on with `ralph squad resume --check-retries N`.", failure.Brief())
}

// Await runs the failing suite now and then, and reports whether it has come to
// pass. It gives up once the outage has lasted for Checker.OutageWait, counted
// from when any session first met it.
func (s *Session) Await(ctx context.Context, outage *Outage) (over bool, err error) {
	failure := outage.Failure
	if failure.TimedOut || failure.Command == "" {
		return false, nil
	}
	c := s.checker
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
		// The session's own tally would take the end of the outage for a flake.
		poll := s.fork()
		poll.tally = newTally()
		still, err := poll.TryOnce(ctx, outage.Commit, failure.Suite)
		s.join(poll)
		if err != nil {
			return false, err
		}
		if still == nil {
			c.outages.Delete(failure.Command)
			return true, nil
		}
	}
	return false, nil
}
