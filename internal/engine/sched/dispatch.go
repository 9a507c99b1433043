package sched

import (
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/provider"
)

// reserveTime is how long a free worker is kept for a more urgent step that is
// about to be ready. Light checks end within it, and nothing waits for heavy
// ones. Without it, a chain loses its worker to another step at every link.
const reserveTime = 200 * time.Millisecond

// enqueue adds an idle step to the worker, check or merge queue, according to
// its stage.
func (r *Run) enqueue(s *node) {
	if !r.started {
		return // Start enqueues every step
	}
	if r.settings.OnlyCommand == Undo && s.Kind() != UndoStep {
		return
	}
	switch s.Stage {
	case Pending:
		r.enqueuePending(s)
	case Checking:
		r.divertUnlessCheckable(s)
		if s.Stage == Checking {
			r.checkQueue = append(r.checkQueue, s)
		}
	case Reviewing:
		r.addToWorkerQueue(s)
	case Queued, Carried:
		if s.whole == nil {
			r.mergeQueue.add(s, r.now)
		}
	}
}

func (r *Run) enqueuePending(s *node) {
	switch {
	case s.DoneBefore():
		r.move(s, Carried)
		r.mergeQueue.add(s, r.now)
	case s.Unsure != "":
		r.move(s, NeedsApproval)
		s.Reason = s.Unsure + ": approve it to run it again, or tick it in the plan"
		r.announce(s, LogWaiting, "waits for approval")
	case s.unmet > 0:
		if i := slices.IndexFunc(s.needs, isGivenUp); i >= 0 {
			r.skip(s, s.needs[i])
		}
	case s.Approval && !s.Approved:
		r.move(s, NeedsApproval)
		s.Reason = "it needs approval"
		r.announce(s, LogWaiting, "waits for approval")
	default:
		r.addToWorkerQueue(s)
	}
}

func (r *Run) addToWorkerQueue(s *node) {
	r.anyLostRace = r.anyLostRace || s.hasLostRace()
	at, found := slices.BinarySearchFunc(r.workerQueue, s, byUrgency)
	if !found {
		r.workerQueue = slices.Insert(r.workerQueue, at, s)
	}
}

// sortWorkerQueue follows a change of the graph.
func (r *Run) sortWorkerQueue() {
	r.workerQueue = slices.DeleteFunc(r.workerQueue, func(s *node) bool { return s.unmet > 0 })
	slices.SortFunc(r.workerQueue, byUrgency)
}

// dispatch starts every worker, review and verification that can start.
func (r *Run) dispatch() {
	r.rateLimited = false
	if r.settings.OnlyCommand != "" && r.settings.OnlyCommand != Undo || r.mergeQueue.tipAboutToChange() {
		return
	}
	r.startGathering()
	if r.base.awaited && !r.base.block.IsSet() {
		r.startBaseCheck()
	}
	if r.base.awaited || r.base.block.IsSet() {
		return
	}
	for !r.base.holdsChecksBack() && r.countJobs(verifyJob) < r.settings.MaxChecks {
		at := slices.IndexFunc(r.checkQueue, func(s *node) bool { return !s.block.IsSet() })
		if at < 0 {
			break
		}
		s := r.checkQueue[at]
		r.checkQueue = slices.Delete(r.checkQueue, at, at+1)
		r.startVerify(s)
	}
	for i := 0; i < len(r.workerQueue) && r.hasWorkerFor(r.workerQueue[i]); {
		if !r.tryToStart(r.workerQueue[i]) {
			i++
		}
	}
}

// hasWorkerFor reports whether a worker is free, and not reserved for a more
// urgent step than s.
func (r *Run) hasWorkerFor(s *node) bool {
	free := r.settings.MaxWorkers - r.countJobs(workJob, reviewJob)
	if free <= 0 || len(r.jobs) == 0 {
		return free > 0
	}
	waitsOnlyForIt := func(next *node) bool { return next.unmet == 1 && byUrgency(next, s) < 0 }
	for exited, at := range r.justExited {
		if !exited.Stage.Active() || r.now.Sub(at) >= reserveTime {
			delete(r.justExited, exited)
		} else if slices.ContainsFunc(exited.neededBy, waitsOnlyForIt) {
			free--
		}
	}
	return free > 0
}

// tryToStart gives a step of the worker queue to a job, if nothing is in its way.
func (r *Run) tryToStart(s *node) (started bool) {
	agent, obstacle := r.agentFor(s)
	when, _ := r.placeInLine(s)
	_, current := r.startOf(s)
	switch {
	case obstacle != "" || when != startNow || !current && s.Stage == Pending:
		return false
	case agent != nil && agent.limitedAt(r.now), r.now.Before(s.notBefore):
		r.rateLimited = true
		return false
	case s.Stage == Reviewing:
		r.startReview(s, agent)
	case s.Kind() == FixStep && s.Next.Existing == nil:
		return r.tryToStartRound(s)
	case s.Next.CheckTargetFirst && s.Attempt.Base != r.progress.Tip:
		r.startTargetCheck(s)
	case agent != nil && !r.takeAgentCall():
		return false
	default:
		r.startWork(r.fanoutGroup(s, agent), agent)
	}
	return true
}

// agentFor returns the agent for a step of the worker queue, if it needs one,
// or the obstacle that only a person can remove.
func (r *Run) agentFor(s *node) (agent *providerState, obstacle string) {
	switch {
	case s.block.IsSet():
		return nil, s.block.Reason
	case s.Stage == Reviewing:
		// Past the budget too, since verified work is to land.
		return r.providers.pick([]string{r.settings.Reviewer}, 0)
	case s.Next.Existing != nil || s.Kind() == FixStep:
		return nil, ""
	case r.settings.Budget > 0 && r.spent >= r.settings.Budget:
		return nil, fmt.Sprintf("the budget of $%.2f is spent ($%.2f): raise it with `ralph squad resume --budget USD`",
			r.settings.Budget, r.spent)
	case s.Kind() == CommandStep:
		return nil, ""
	case !r.mayUseAgent(s):
		return nil, "no agent may mend the branch"
	}
	return r.providers.pick(r.providersLeft(s), s.Next.ProviderIndex)
}

// fanoutGroup returns the steps that go to one worker with s: the waiting steps
// of its heading if the agent has a native fan-out, and else s alone.
func (r *Run) fanoutGroup(s *node, agent *providerState) []*node {
	mayJoin := func(other *node) bool {
		isAlike := other.Group == s.Group && other.Model == s.Model && other.whole == s.whole
		return other.Stage == Pending && !other.Next.SkipFanout && isAlike
	}
	if agent == nil || !agent.Capabilities.NativeFanout || !mayJoin(s) {
		return []*node{s}
	}
	group := []*node{s}
	for _, other := range r.workerQueue {
		if other == s || len(group) >= r.settings.FanoutSize || !mayJoin(other) {
			continue
		}
		if itsAgent, _ := r.agentFor(other); itsAgent == agent {
			group = append(group, other)
		}
	}
	slices.SortFunc(group, byPosition)
	return group
}

// startWork begins the next attempt of each step, and starts their one worker.
func (r *Run) startWork(group []*node, agent *providerState) {
	name := ""
	if agent != nil {
		name = agent.Name
	}
	j := r.beginJob(workJob, group...)
	for _, s := range group {
		r.workerQueue = without(r.workerQueue, s)
		r.beginAttempt(s, name, len(group))
	}
	r.emit(StartWork{Job: j.id, Steps: copies(group), Agent: name, Gate: r.gate(), Around: r.surroundings(group)})
	if agent != nil && agent.Builtin && !agent.Capabilities.ReportsCost {
		r.warnUncounted(agent)
	}
}

func (r *Run) beginAttempt(s *node, agent string, groupSize int) {
	s.Attempt.Base = r.chooseBase(s)
	r.move(s, Working)
	if s.Started.IsZero() {
		s.Started = r.now
	}
	s.Next.CheckTargetFirst = false
	s.Attempts++
	s.Attempt.Number++
	s.Attempt.Snapshot = ""
	s.Attempt.Tree = ""
	s.Attempt.Findings = Findings{}
	if s.Next.Existing == nil {
		s.Attempt.Exit = nil
	}
	if agent != "" && agent != s.Attempt.Provider {
		s.Attempt.Provider = agent
		s.Attempt.Session = provider.Session{}
	}

	worker := agent
	if s.Next.Existing != nil && s.Next.Existing.From == foundMended {
		worker = "nothing to mend"
	} else if s.Next.Existing != nil {
		worker = "the work of " + s.Next.Existing.From
	} else if agent == "" {
		worker = "a command"
	}
	if groupSize > 1 {
		worker += fmt.Sprintf(", in a fan-out of %d", groupSize)
	}
	if s.Attempts > 1 {
		worker += fmt.Sprintf(", attempt %d", s.Attempts)
	}
	r.emit(BeginAttempt{Step: s.Step, Agent: agent, News: "started with " + worker + ": " + text.Line(s.Title, 100)})
}
