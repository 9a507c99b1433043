package evidence

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file gathers the evidence that blame needs.

// Suspicion is a failure that one step may have caused.
type Suspicion struct {
	Step string
	// Failure was seen on a commit that holds the step, and Without is the same commit without it.
	Failure *work.Failure
	Without string
	// Accepted is where the step's own acceptance has passed before, if it has, and
	// Slot the number of the step's worktree.
	Accepted sched.Accepted
	Slot     int
	// Gate is expected to pass on Without. It stands in for an acceptance that has
	// passed nowhere yet, and so does Alike, which is another step's acceptance.
	Gate  work.Suite
	Alike KnownPass
}

// KnownPass is a suite, and a commit on which it has passed in the clean room.
type KnownPass struct {
	Commit string
	Suite  work.Suite
}

// Finding is what became of a Suspicion. If neither field is set, the suite has
// passed with the step after all.
type Finding struct {
	// Proven is set if the suite failed with the step every time, and the control passed.
	Proven *work.Failure
	// Outage is set if the control failed too.
	Outage *Outage
}

// Weigh uses up the retries of a suite that has failed with a step, and runs a control
// without the step. The control comes before the last retry, so that a service which goes
// down, or comes back, between two runs gets no step blamed. The last retry is in the clean
// room, and has the machine to itself.
func (q *Inquiry) Weigh(ctx context.Context, suspicion Suspicion) (Finding, error) {
	failure := suspicion.Failure
	if failure.Settled {
		return Finding{Proven: failure}, nil
	}
	if len(failure.Suite.Commands) == 0 && len(failure.Suite.Files) > 0 {
		return q.weighMissingFile(ctx, suspicion)
	}
	retry := q.InCleanRoom(failure.Commit, Once, failure.Suite)
	verdict := Verdict{Failure: failure}
	var err error
	for verdict.Failure != nil && err == nil && q.runsLeft(runOf(verdict.Failure)) > 1 {
		verdict, err = q.Run(ctx, retry)
	}
	if verdict.Failure == nil || err != nil {
		return Finding{}, err
	}

	outage, err := q.runControl(ctx, suspicion)
	if outage != nil || err != nil {
		return Finding{Outage: outage}, err
	}

	run := runOf(verdict.Failure)
	if q.Retries > 0 || q.mayHaveCollided(run) || !q.failuresOf(run).inClone {
		// The command may have earned more retries meanwhile, by flaking in the control or elsewhere.
		retry.Tries = All
		retry.Alone = true
		verdict, err = q.Run(ctx, retry)
	}
	if verdict.Failure == nil || err != nil {
		return Finding{}, err
	}
	return Finding{Proven: verdict.Failure}, q.settleProven(suspicion, verdict)
}

// settleProven keeps a failure in the ledger, unless its tree is not what has caused it.
func (q *Inquiry) settleProven(suspicion Suspicion, verdict Verdict) error {
	suite := verdict.Failure.Suite
	if len(suite.Commands) == 0 {
		return nil
	}
	with, err := q.Repo.Tree(verdict.Failure.Commit)
	if err != nil {
		return err
	}
	without, err := q.Repo.Tree(suspicion.Without)
	isOwnAcceptance := !suite.IsGate && suite.Step == suspicion.Step
	if err != nil || with == without && !isOwnAcceptance {
		return err
	}
	return q.settle(CleanRoom, verdict)
}

// weighMissingFile is Weigh for an accept-file, which no flake or outage can touch.
func (q *Inquiry) weighMissingFile(ctx context.Context, suspicion Suspicion) (Finding, error) {
	suite := suspicion.Failure.Suite
	if suite.Step == suspicion.Step {
		return Finding{Proven: suspicion.Failure}, nil
	}
	without, err := q.Run(ctx, q.InOwnWorktree(suspicion.Without, Once, suite))
	if without.Failure != nil {
		return Finding{Outage: &Outage{Failure: without.Failure}}, err
	}
	return Finding{Proven: suspicion.Failure}, err
}

// runControl looks for a cause of the failure other than the step.
func (q *Inquiry) runControl(ctx context.Context, suspicion Suspicion) (*Outage, error) {
	suite := suspicion.Failure.Suite
	if suite.IsGate {
		suite.Purpose = work.Purpose{Base: suite.Base}
	}
	if suite.Step != suspicion.Step || suite.Step == "" {
		return q.Control(ctx, suspicion.Without, suite)
	}
	if suspicion.Failure.TimedOut {
		suite.Files = nil
		without, err := q.Run(ctx, q.Aside().InCleanRoom(suspicion.Without, Once, suite))
		if err != nil {
			return nil, err
		}
		if without.Failure != nil && without.Failure.TimedOut {
			q.forgetFailures()
			return &Outage{Failure: without.Failure}, nil
		}
	}
	if q.canRepeat(suspicion.Accepted) {
		return q.repeatAcceptance(ctx, suspicion)
	}
	for _, standIn := range []KnownPass{{Commit: suspicion.Without, Suite: suspicion.Gate}, suspicion.Alike} {
		if standIn.Suite.Empty() {
			continue
		}
		outage, err := q.Control(ctx, standIn.Commit, standIn.Suite)
		if outage != nil || err != nil {
			return outage, err
		}
	}
	return nil, nil
}

// canRepeat reports whether a pass is evidence. One in a step's own worktree may have
// rested on what its worker left in a cache, or on the tools of one machine.
func (c *Checks) canRepeat(accepted sched.Accepted) bool {
	return accepted.InCleanRoom || accepted.Commit != "" && !c.HasCaches && !c.OnFleet
}

// repeatAcceptance runs a step's acceptance as it ran when it passed: on that commit,
// and in that kind of worktree. It returns nil if it still passes.
func (q *Inquiry) repeatAcceptance(ctx context.Context, suspicion Suspicion) (*Outage, error) {
	accepted := suspicion.Accepted
	suite := suspicion.Failure.Suite
	suite.Attempt = accepted.Attempt
	suite.Base = accepted.Base
	request := q.NewInquiry(q.stage, q.log, suspicion.Slot).InOwnWorktree(accepted.Commit, All, suite)
	if accepted.InCleanRoom {
		request.Room = CleanRoom
	}
	outage, err := q.control(ctx, request)
	if outage != nil {
		outage.Step = suspicion.Step
	}
	return outage, err
}

// Control runs a suite in the clean room, with all the retries, whether or not it
// has passed on the commit before. It returns nil if the suite passes.
func (q *Inquiry) Control(ctx context.Context, commit string, suite work.Suite) (*Outage, error) {
	return q.control(ctx, q.InCleanRoom(commit, All, suite))
}

func (q *Inquiry) control(ctx context.Context, request Request) (*Outage, error) {
	request.Anew = true
	verdict, err := q.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	if verdict.Failure != nil {
		q.forgetFailures()
		return &Outage{Failure: verdict.Failure}, nil
	}
	for _, command := range request.Suites[0].Commands {
		q.outages.Delete(command)
	}
	return nil, nil
}
