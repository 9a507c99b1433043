package sched

import (
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// This file decides when to merge, and takes in what a merge has done. Package
// queue decides the rest.

// Each merge checks all that has landed. So that the number of checks grows only
// with the number of steps, batches must grow with the run.
const (
	// minBatchWait is how long a batch that is large enough waits for more steps.
	minBatchWait = 2 * time.Second
	// maxBatchWait is how long any batch waits, unless merges are very slow.
	maxBatchWait = time.Minute
	// fewSteps is how many complete steps cost too little to hold a batch back.
	fewSteps = 4
)

// mergeQueue holds the steps that have passed by themselves. One merge runs at a time.
type mergeQueue struct {
	steps []*node
	// parked holds the steps that are kept out of merges, since their own acceptance
	// fails for a cause outside the run.
	parked []*node
	// since is when the first of the steps came.
	since time.Time
	// began is when the latest merge began.
	began time.Time
	// took is how long the last finished one took.
	took time.Duration

	// isAwaited is set if a person waits for one of the steps, and isNeeded if another step may.
	isAwaited bool
	isNeeded  bool
	// ticked counts the complete steps that are ticked in the plan, and so have nothing to check.
	ticked int
	// catchUp is set until a resumed run has looked at its target.
	catchUp bool
	// requested asks for a merge even with no steps, to follow the target and land.
	requested bool
	// triedWhenIdle is set if the latest merge began with nothing else under way.
	triedWhenIdle bool

	// standing and record go from one merge to the next, until the run is resumed.
	standing queue.Block
	record   queue.Record
}

func (q *mergeQueue) add(s *node, now time.Time) {
	if len(q.steps) == 0 {
		q.since = now
	}
	q.steps = append(q.steps, s)
	q.isAwaited = q.isAwaited || personWaitsFor(s)
	q.isNeeded = q.isNeeded || s.Stage == Carried || len(s.neededBy) > 0
}

// tipAboutToChange reports whether new work would start from an outdated commit.
func (q *mergeQueue) tipAboutToChange() bool { return q.catchUp }

func (r *Run) merging() bool { return r.countJobs(mergeJob) > 0 }

func (r *Run) maybeStartMerge() {
	q := &r.mergeQueue
	isBlocked := r.progress.Block.StopsMerging() || r.base.holdsChecksBack()
	if r.merging() || isBlocked || r.settings.OnlyCommand.mergesNothing() || !r.mergeIsDue() {
		return
	}
	batch := q.steps
	sortForMerge(batch)
	q.steps = nil
	q.requested = false
	q.isAwaited = false
	q.isNeeded = false
	q.triedWhenIdle = len(r.jobs) == 0
	q.began = r.now
	complete := r.where(isComplete)
	var members []*node
	for _, s := range batch {
		members = append(members, s.members...)
	}
	j := r.beginJob(mergeJob, batch...)
	r.emit(StartMerge{
		Job:            j.id,
		Progress:       r.progress,
		Batch:          copies(batch),
		Complete:       copies(complete),
		Members:        copies(members),
		FailedBranches: copies(r.where(func(s *node) bool { return s.Stage == Failed && s.Source != "" })),
		FreeChecks:     r.settings.MaxChecks - r.countJobs(verifyJob),
		EndsRun:        len(complete)+len(batch)+len(members) == len(r.steps),
		StepsRemain:    r.some(isOpen),
		CatchUp:        q.catchUp,
		NoLand:         r.settings.NoLand,
		Standing:       q.standing,
		Record:         q.record,
	})
}

func (r *Run) mergeIsDue() bool {
	q := &r.mergeQueue
	idle := len(r.jobs) == 0
	unlanded := !r.settings.NoLand && r.progress.Tip != r.progress.TargetBase
	switch {
	case q.requested || q.catchUp:
		return true
	case idle:
		// What was in the way of landing may be gone by now.
		return len(q.steps) > 0 || unlanded && !q.triedWhenIdle
	case !slices.ContainsFunc(q.steps, func(s *node) bool { return s.Kind() != BranchStep }):
		// Branches go together, so that their order decides which is blamed.
		return false
	case r.settings.HasMergeGate:
		return r.slowMergeIsDue()
	}
	return q.isAwaited || r.queueHoldsWorkBack() || r.batchHasWaitedEnough() && !r.isAboutToGrow()
}

// personWaitsFor reports whether a person has just approved, submitted or asked for a step's work.
func personWaitsFor(s *node) bool {
	approved := s.ApprovedSnapshot != "" && s.ApprovedSnapshot == s.Attempt.Snapshot
	return approved || s.IsPersonsWork()
}

// slowMergeIsDue waits for the steps that are about to join the batch, and gives
// those that are at work about as long as a merge takes.
func (r *Run) slowMergeIsDue() bool {
	q := &r.mergeQueue
	if r.now.Sub(q.since) >= max(maxBatchWait, q.took) && r.batchHasWaitedEnough() {
		return true
	}
	return !r.anyAboutToJoin() && r.queueHoldsWorkBack()
}

// anyAboutToJoin reports whether some step's worker has ended, and its work is on its way to the queue.
func (r *Run) anyAboutToJoin() bool {
	isAboutToJoin := func(s *node) bool { return s.isOnItsWay() && s.Stage != Working && s.whole == nil }
	for _, j := range r.jobs {
		if slices.ContainsFunc(j.steps, isAboutToJoin) {
			return true
		}
	}
	return slices.ContainsFunc(r.checkQueue, isAboutToJoin)
}

// isAboutToGrow reports whether a short wait would spare a run of the gate.
func (r *Run) isAboutToGrow() bool {
	return len(r.settings.Gate) > 0 && r.now.Sub(r.mergeQueue.since) < maxBatchWait && r.anyAboutToJoin()
}

// queueHoldsWorkBack reports whether some step could start once the queue is merged.
func (r *Run) queueHoldsWorkBack() bool {
	if !r.mergeQueue.isNeeded && !r.anyLostRace {
		return false
	}
	queuedNeeds := map[*node]int{}
	for _, s := range r.mergeQueue.steps {
		if s.Stage == Carried {
			return true
		}
		for _, next := range s.neededBy {
			queuedNeeds[next]++
			if queuedNeeds[next] == next.unmet && next.Stage == Pending {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.workerQueue, func(s *node) bool {
		when, _ := r.placeInLine(s)
		return when == afterMerge
	})
}

func (r *Run) batchHasWaitedEnough() bool {
	q := &r.mergeQueue
	waited := r.now.Sub(q.since)
	if waited < minBatchWait {
		return false
	}
	toCheckAgain := r.count(Stage.Complete) - q.ticked
	toCome := len(r.steps) - r.count(Stage.Ended) - r.inStage[Queued]
	isLargeEnough := len(q.steps)+fewSteps >= toCheckAgain
	// Near the end of a run, the last merge is about to check all of it anyway.
	nearsEnd := toCheckAgain > fewSteps && toCome < len(q.steps)
	return isLargeEnough && !nearsEnd || waited >= max(maxBatchWait, 10*q.took)
}

// onStepsCompleted frees the steps that waited for those now complete.
func (r *Run) onStepsCompleted(e StepsCompleted) {
	if r.jobs[e.Job] == nil {
		return
	}
	if e.Progress.Tip != r.progress.Tip {
		r.base = base{checking: r.base.checking} // the gate has passed on the new tip
	}
	r.progress = e.Progress
	r.tipMoves++
	var freed []*node
	for _, completion := range e.Steps {
		s := r.byID[completion.Step]
		// A step is completed again when it is put on top of the target's new commits.
		if !s.Stage.Complete() {
			if s.Done {
				r.mergeQueue.ticked++
			}
			for _, next := range s.neededBy {
				next.unmet--
				if next.unmet == 0 {
					freed = append(freed, next)
				}
			}
		}
		r.move(s, completion.Stage)
		s.Step = s.With(completion)
	}
	for _, s := range freed {
		r.enqueue(s)
	}
}

func (r *Run) onTipLanded(e TipLanded) {
	if r.jobs[e.Job] == nil {
		return
	}
	r.progress = e.Progress
	for _, s := range r.steps {
		if s.Stage == Merged {
			completed := s.Ended
			r.move(s, Landed)
			s.Ended = completed
		}
	}
}

// onMergeEnded sends back the steps that the merge has refused.
func (r *Run) onMergeEnded(e MergeEnded) {
	j := r.endJob(e.Job)
	if j == nil {
		return
	}
	q := &r.mergeQueue
	r.progress = e.Progress
	if q.standing.Kind != queue.TargetUnverified {
		q.standing = e.Standing
	}
	q.record = e.Record
	if e.NewChecksAt != "" {
		r.onChecksChanged()
	}
	q.catchUp = false
	q.took = r.now.Sub(q.began)
	if e.Progress.Block.Kind == queue.RedBase {
		r.blockBase(e.Progress.Block)
	}
	for _, s := range j.steps {
		if refusal, refused := e.Refused[s.ID]; refused {
			r.onRefusedInMerge(s, refusal)
		} else if !s.Stage.Complete() {
			q.add(s, r.now)
		}
	}
	// Such a branch now changes nothing, and is completed like any other that does not.
	for _, id := range e.MergedBranches {
		s := r.byID[id]
		if s.Stage == Failed {
			s.Pin(s.Source)
			r.revive(s, Command{})
		}
	}
}

func (r *Run) onRefusedInMerge(s *node, refusal MergeRefusal) {
	switch {
	case len(refusal.Findings.Doubts) > 0:
		r.onDoubtsInMerge(s, refusal.Findings)
	case refusal.Block.IsSet():
		r.waitForChecks(s, refusal.Block)
		r.mergeQueue.parked = append(r.mergeQueue.parked, s)
	case len(refusal.Conflicts) > 0:
		r.onConflict(s, refusal.Conflicts, refusal.Rivals)
	case len(refusal.Elsewhere) > 0:
		r.failElsewhere(s, refusal.Failure, refusal.Elsewhere)
	case refusal.LostRace:
		s.Next.LostRace = true
		r.onLostRace(s, refusal.Failure)
	default:
		// The clean room has shown that the pass in the step's own worktree was worth nothing.
		if refusal.Failure.Suite.Step == s.ID && !s.Accepted.InCleanRoom {
			s.Accepted = Accepted{}
		}
		r.refuseWork(s, refusal.Failure)
	}
}
