package squad

import (
	"context"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
)

// verify has the orchestrator verify a snapshot, until it passes or the evidence
// shows why it does not. It leaves the event's Job and Checks to the caller.
func (d *driver) verify(
	ctx context.Context, session *check.Session, request sched.StartVerify, snapshot check.Snapshot,
) (sched.VerifyEnded, error) {
	var ended sched.VerifyEnded
	gateToExamine := request.Gate
	for round := 0; ; round++ {
		failure, err := orch.Verify(ctx, session, snapshot)
		if failure == nil && err == nil && request.Step.IsAgentsWork() {
			ended.Findings, failure, err = d.examine(ctx, request, gateToExamine, session)
		}
		if failure == nil || failure.Command == "" || err != nil {
			ended.Failure = failure // no command ran, so there is nothing to run again
			return ended, err
		}
		if round == check.MaxRounds {
			return sched.VerifyEnded{Blocked: check.Unsteady(failure)}, nil
		}
		finding, err := session.Weigh(ctx, suspicionOf(request, failure))
		if finding.Proven != nil || err != nil {
			ended.Failure = failure
			return ended, err
		}
		outage := finding.Outage
		if outage == nil {
			continue
		}
		if outage.Failure.Suite.IsGate && outage.Commit != request.Tip {
			// The tip may have mended what is wrong with the commit that the step began from.
			outage, err = session.Control(ctx, request.Tip, outage.Failure.Suite)
			if err != nil {
				return ended, err
			}
			if outage == nil {
				snapshot.Step.Attempt.GateLeftOut = true
				ended.GateLeftOut = true
				gateToExamine = nil
				continue
			}
		}
		over, err := session.Await(ctx, outage)
		if !over {
			return sched.VerifyEnded{Blocked: outage.Reason(), TooSlow: outage.Failure.TimedOut}, err
		}
	}
}

func suspicionOf(request sched.StartVerify, failure *work.Failure) check.Suspicion {
	attempt := request.Step.Attempt
	suspicion := check.Suspicion{
		Step:    request.Step.ID,
		With:    attempt.Snapshot,
		Failure: failure,
		Without: attempt.Base,
		Gate:    work.Suite{Purpose: work.Purpose{Base: request.Tip}, IsGate: true, Commands: request.Gate},
	}
	if !failure.Suite.IsGate {
		// The tip is the commit that the gate is known to pass on.
		suspicion.Without = request.Tip
	}
	return suspicion
}
