package sched

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file takes a step from the exit of its worker to the check queue.

// onWorkerExited stores how a worker ended. The driver saves its worktree only
// after that, so that after a crash a snapshot is known to be whole or partial.
func (r *Run) onWorkerExited(e WorkerExited) {
	for _, exited := range e.Steps {
		s := r.byID[exited.Step]
		if s.job == nil || s.job.id != e.Job || s.Stage != Working {
			continue
		}
		agent := r.providers[s.Attempt.Provider]
		if agent != nil && exited.Exit.Error == "" {
			agent.onServed(r.now)
			if exited.Exit.Unpriced {
				r.warnUncounted(agent)
			}
		}
		if len(s.neededBy) > 0 {
			r.justExited[s] = r.now
		}
		r.move(s, Saving)
		s.Attempt.Exit = new(exited.Exit)
		s.Attempt.Session = exited.Session
		r.save(s)
	}
}

func (r *Run) onWorkEnded(e WorkEnded) {
	if r.endJob(e.Job) == nil {
		return
	}
	for _, result := range e.Results {
		r.onAttemptEnded(r.byID[result.Step], result)
	}
}

func (r *Run) onRecovered(e Recovered) {
	r.toJoin = e.StillRunning
	for _, id := range e.Lost {
		r.onWorkLost(r.byID[id])
	}
	for _, result := range e.Results {
		r.onAttemptEnded(r.byID[result.Step], result)
	}
}

// onWorkLost has a step start afresh, at no attempt. A branch starts from its own commit, and
// what a section has gathered is on a branch of its own.
func (r *Run) onWorkLost(s *node) {
	if s.HandedIn || s.Next.Work.Snapshot == s.Source {
		return
	}
	s.Next.Work = Change{}
	s.Next.Existing = nil
	s.Accepted = Accepted{}
	if s.Source != "" {
		s.Pin(s.Source)
	}
	if s.Whole {
		s.useSection()
	}
	switch {
	case !s.Stage.HasSnapshot() && s.Stage != Held:
		r.save(s)
	case s.IsPersonsWork():
		r.retryOrFail(s, &work.Failure{Summary: "git has lost its work"}, usesNoAttempt)
	default:
		r.putBack(s, "git has lost its work, so it is done again")
	}
}

// onAttemptEnded takes in what a step's worker has left.
func (r *Run) onAttemptEnded(s *node, result AttemptResult) {
	s.Next.Conflicted = union(s.Next.Conflicted, result.Conflicts)
	if result.Snapshot != "" {
		s.Attempt.Base = cmp.Or(result.NewerBase, s.Attempt.Base)
		s.Attempt.Snapshot = result.Snapshot
		s.Attempt.Tree = result.Tree
		s.Attempt.Branch = result.Branch
		s.Attempt.Files = result.Files
		s.Attempt.Slot = result.Slot
		s.Attempt.Session = result.Session
		if result.Exit == nil || s.Stage.leftItsJob() {
			r.keepPartialWork(s)
		}
	}
	r.emit(EndAttempt{Step: s.Step})

	switch {
	case s.Stage.leftItsJob():
		r.save(s)
	case result.Interrupted:
		r.putBack(s, "it was interrupted")
	case result.Refusal != nil:
		s.Attempts--
		agent := r.providers[s.Attempt.Provider]
		r.putBack(s, agent.onRefusal(r.now, result.Refusal, r.settings.RateLimitWait))
	case result.Exit != nil:
		r.setupFailingSince = time.Time{}
		r.onSnapshot(s, result)
	case s.Kind() == WholeStep && result.WorkGone:
		gone := "the work of its section is no longer there: run the plan again"
		r.retryOrFail(s, &work.Failure{Summary: gone}, usesAllAttempts)
	case s.Next.Existing != nil:
		r.onExistingWorkUnusable(s, result)
	case r.base.when != BaseIsSound:
		r.suspectBase(s, "no worker can start: "+result.Failure.Summary)
	case result.Failure.Command != "":
		r.onSetupFailed(s, result.Failure)
	default:
		r.retryOrFail(s, result.Failure, usesAttempt)
	}
}

// keepPartialWork decides what becomes of work that was cut short. An agent that
// remembers it goes on from there. Any other worker starts again from the same
// input, which gives the same result as if nothing had happened.
func (r *Run) keepPartialWork(s *node) {
	agent := r.providers[s.Attempt.Provider]
	switch {
	case s.Next.Existing != nil:
	case agent != nil && agent.Capabilities.Resume && s.Kind() != CommandStep:
		s.goOnFromSnapshot()
	case len(s.Attempt.Files) > 0:
		s.Next.InterruptedBranch = s.Attempt.Branch
	}
}

func (s *node) goOnFromSnapshot() {
	s.Next.Work = Change{Base: s.Attempt.Base, Snapshot: s.Attempt.Snapshot}
	s.Next.InterruptedBranch = ""
}

// onExistingWorkUnusable hands a step to a worker, since the work that it came
// with is gone or does not merge.
func (r *Run) onExistingWorkUnusable(s *node, result AttemptResult) {
	from := s.Next.Existing.From
	s.Next.Existing = nil
	switch {
	case result.WorkGone:
		s.Next.Work = Change{}
		r.retryOrFail(s, &work.Failure{Summary: "the work of " + from + " is no longer there"}, usesNoAttempt)
	case len(result.Conflicts) > 0:
		r.onConflict(s, result.Conflicts, result.Rivals)
	default:
		r.retryOrFail(s, result.Failure, usesAttempt)
	}
}

// onSnapshot takes in the saved files of a worker that ended by itself.
func (r *Run) onSnapshot(s *node, result AttemptResult) {
	exit := *result.Exit
	if result.MovedTarget != "" {
		exit.Error = fmt.Sprintf("the worker moved %s itself", r.settings.Target)
		reason := fmt.Sprintf("the worker of step %s moved %s from %s to %s, "+
			"which nothing has verified: look at that commit, and keep it or put the branch back",
			s.ID, r.settings.Target, text.ShortCommit(r.progress.TargetBase), text.ShortCommit(result.MovedTarget))
		r.mergeQueue.standing = queue.Block{Kind: queue.TargetUnverified, Reason: reason}
		r.warn(reason)
	}
	if s.Next.Existing == nil && s.Kind() == AgentStep {
		exit.EmptyHanded = len(s.Attempt.Files) == 0 && !work.DeclaresNoChange(exit.Output)
	}
	if !exit.Spoilt {
		s.goOnFromSnapshot()
	}
	r.move(s, Checking)
	s.Attempt.Exit = &exit
	s.Next.Existing = nil
	r.save(s)
	r.emit(LogEvidence{Step: s.Step, Patch: result.Patch})
	r.enqueue(s)
}

// divertUnlessCheckable moves a step out of Checking if there is nothing to
// verify: its worker has failed, has asked a question or has not touched it.
func (r *Run) divertUnlessCheckable(s *node) {
	exit := s.Attempt.Exit
	switch {
	case exit.Error != "":
		cost := usesAttempt
		if exit.Shared && !exit.Spoilt {
			cost = usesNoAttempt // any step of the fan-out may be the cause
		}
		r.retryOrFail(s, &work.Failure{Summary: exit.Error, Output: exit.Output, Hint: exit.Hint}, cost)
	case exit.Question != "":
		r.onQuestion(s, exit.Question)
	case exit.Shared && len(s.Attempt.Files) == 0:
		r.retryOrFail(s, &work.Failure{Summary: "the fan-out left it untouched"}, usesNoAttempt)
	case exit.EmptyHanded && r.isBuiltin(s.Attempt.Provider):
		r.onQuestion(s, lastMessageAsQuestion(exit.Output))
	}
}

func (r *Run) isBuiltin(name string) bool {
	agent := r.providers[name]
	return agent != nil && agent.Builtin
}

// lastMessageAsQuestion returns the question of an agent that has changed nothing
// and has not said that no change is needed. Such an agent is stuck, or has asked
// in its own words.
func lastMessageAsQuestion(output string) string {
	const maxQuestion = 2000
	message := strings.TrimSpace(output)
	if message == "" {
		return "The agent changed nothing, and said nothing. How should it go on?"
	}
	return text.Tail(message, maxQuestion)
}
