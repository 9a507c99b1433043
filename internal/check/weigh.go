package check

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file gathers the evidence that blame needs.

// Suspicion is a failure that one step may have caused.
type Suspicion struct {
	Step string
	// With is a commit that holds the step, and Failure what was seen on it.
	With    string
	Failure *work.Failure
	// Without is the same commit without the step.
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

// Weigh uses up the retries of a suite that has failed with a step, and runs a
// control without the step. The control comes before the last retry, so that a
// service which goes down, or comes back, between two runs gets no step blamed.
func (s *Session) Weigh(ctx context.Context, suspicion Suspicion) (Finding, error) {
	failure := suspicion.Failure
	suite := failure.Suite
	if len(suite.Commands) == 0 && len(suite.Files) > 0 {
		return s.weighMissingFile(suspicion)
	}
	for s.runsLeft(failedRun(suspicion.With, failure)) > 1 && s.inCleanRoom() {
		var err error
		failure, err = s.TryOnce(ctx, suspicion.With, suite)
		if failure == nil || err != nil {
			return Finding{}, err
		}
	}

	outage, err := s.runControl(ctx, suspicion)
	if outage != nil || err != nil {
		s.tally.remove(func(commandRun) bool { return true }) // a later pass will be no flake
		return Finding{Outage: outage}, err
	}

	// The command may have earned more retries meanwhile, by flaking in the control or elsewhere.
	runsLeft := s.runsLeft(failedRun(suspicion.With, failure))
	// Any worker may have spoilt the caches of a step's own worktree.
	distrustsWorktree := !s.inCleanRoom() && (s.checker.HasCaches || suite.Empty())
	if distrustsWorktree {
		s.movedToCleanRoom = true
		s.tally.remove(func(run commandRun) bool { return run.commit == suspicion.With })
	}
	if s.checker.Retries > 0 || distrustsWorktree {
		runsLeft = max(runsLeft, 1)
	}
	for range runsLeft {
		failure, err = s.TryOnce(ctx, suspicion.With, suite)
		if failure == nil || err != nil {
			return Finding{}, err
		}
	}
	return Finding{Proven: failure}, nil
}

// weighMissingFile is Weigh for an accept-file, which no flake or outage can touch.
func (s *Session) weighMissingFile(suspicion Suspicion) (Finding, error) {
	suite := suspicion.Failure.Suite
	if suite.Step == suspicion.Step {
		return Finding{Proven: suspicion.Failure}, nil
	}
	missing, err := s.lookForFiles(suspicion.Without, suite)
	if missing != nil {
		return Finding{Outage: &Outage{Commit: suspicion.Without, Failure: missing}}, err
	}
	return Finding{Proven: suspicion.Failure}, err
}

// runControl looks for a cause of the failure other than the step.
func (s *Session) runControl(ctx context.Context, suspicion Suspicion) (*Outage, error) {
	suite := suspicion.Failure.Suite
	if suite.IsGate {
		suite.Purpose = work.Purpose{Base: suite.Base}
	}
	if suite.Step != suspicion.Step || suite.Step == "" {
		return s.Control(ctx, suspicion.Without, suite)
	}
	if suspicion.Failure.TimedOut {
		fork := s.fork()
		defer s.join(fork)
		suite.Files = nil
		failure, err := fork.TryOnce(ctx, suspicion.Without, suite)
		if err != nil {
			return nil, err
		}
		if failure != nil && failure.TimedOut {
			return &Outage{Commit: suspicion.Without, Failure: failure}, nil
		}
	}
	if s.checker.canRepeat(suspicion.Accepted) {
		return s.repeatAcceptance(ctx, suspicion)
	}
	for _, standIn := range []KnownPass{{Commit: suspicion.Without, Suite: suspicion.Gate}, suspicion.Alike} {
		if standIn.Suite.Empty() {
			continue
		}
		outage, err := s.Control(ctx, standIn.Commit, standIn.Suite)
		if outage != nil || err != nil {
			return outage, err
		}
	}
	return nil, nil
}

// canRepeat reports whether a pass is evidence. One in a step's own worktree may have
// rested on what its worker left in a cache, or on the tools of one machine.
func (c *Checker) canRepeat(accepted sched.Accepted) bool {
	return accepted.InCleanRoom || accepted.Commit != "" && !c.HasCaches && !c.OnFleet
}

// repeatAcceptance runs a step's acceptance as it ran when it passed: on that commit,
// and in that kind of worktree. It returns nil if it still passes.
func (s *Session) repeatAcceptance(ctx context.Context, suspicion Suspicion) (*Outage, error) {
	accepted := suspicion.Accepted
	suite := suspicion.Failure.Suite
	suite.Attempt = accepted.Attempt
	suite.Base = accepted.Base
	if accepted.InCleanRoom {
		outage, err := s.Control(ctx, accepted.Commit, suite)
		if outage != nil {
			outage.Step = suspicion.Step
		}
		return outage, err
	}
	own := s.checker.InOwnWorktree(suspicion.Slot, s.log)
	defer s.join(own)
	failure, err := own.Try(ctx, accepted.Commit, suite)
	if failure == nil || err != nil {
		return nil, err
	}
	return &Outage{Commit: accepted.Commit, Failure: failure, Step: suspicion.Step}, nil
}

// Control runs a suite in the clean room, with all the retries, whether or not it
// has passed on the commit before. It returns nil if the suite passes.
func (s *Session) Control(ctx context.Context, commit string, suite work.Suite) (*Outage, error) {
	s.checker.passed.Delete(passOf(commit, suite))
	s.checker.passed.Delete(passOf(commit, work.Suite{}))
	fork := s.fork()
	defer s.join(fork)
	failure, err := fork.Try(ctx, commit, suite)
	if err != nil {
		return nil, err
	}
	if failure == nil {
		for _, command := range suite.Commands {
			s.checker.outages.Delete(command)
		}
		return nil, nil
	}
	s.tally.remove(func(commandRun) bool { return true }) // a later pass will be no flake
	return &Outage{Commit: commit, Failure: failure}, s.checker.History.DropPasses(commit)
}
