package sched

import (
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/squad/plan"
)

// This file takes a FixStep through its rounds. Each adds parts to the run: steps that mend
// some files. The FixStep waits in the worker queue until they have ended. Once its checker
// passes, it is verified and merged like any work that changes nothing.

// maxFurther is how often a part may go back, at no attempt, for findings that it was not given.
const maxFurther = 5

// foundMended is where the work comes from of a step that has nothing to mend.
const foundMended = "the checker"

// Count says how far a FixStep has come. It is stored as JSON, so its names are a format.
type Count struct {
	// Round is the number of the latest round that made steps.
	Round int `json:"round"`
	// Found is the most findings that any tree has had, and Left how many the latest has.
	Found int `json:"found"`
	Left  int `json:"left"`
}

// SavedPart is work for some files that an earlier run has not landed. It is stored as JSON.
type SavedPart struct {
	Run     string   `json:"run"`
	Items   []string `json:"items"`
	Work    Change   `json:"work"`
	WasHeld bool     `json:"was_held,omitempty"`
}

// SaveProgress stores the run's Progress.
type SaveProgress struct{ write }

// StartRound asks what a FixStep's checker reports on a commit, and for the steps
// that mend it. RoundPlanned must follow.
type StartRound struct {
	action
	Job    string
	Step   Step
	Commit string
	// Steps holds all the steps of the run.
	Steps []Step
	// IsRetry is set if the step has failed on this commit before.
	IsRetry bool
}

// JobID implements StartJob.
func (e StartRound) JobID() string { return e.Job }

// RoundPlanned ends a StartRound. With no Parts, Failure or Block, the checker has passed.
type RoundPlanned struct {
	Job    string
	Commit string
	// Left counts the findings.
	Left  int
	Parts []Step
	// Red holds the commands of the gate that fail on the base, if the findings are why. Parts then
	// are members of a section, and end with its whole unless the run has that already.
	Red []string
	// Warning names the files that get no step, if others do.
	Warning     string
	Failure     *work.Failure
	Block       queue.Block
	Interrupted bool
}

// FindingsCounted gives the findings of a FixStep's checker on a tree that is merged or gathered.
type FindingsCounted struct {
	Job    string
	Step   string
	Commit string
	Found  findings.List
}

func (RoundPlanned) isEvent()    {}
func (FindingsCounted) isEvent() {}

// Checker returns the command that a FixStep's parts are judged by.
func (s *Step) Checker() plan.Mending { return plan.Mending{Step: s.ID, Command: s.Findings} }

// IsPartOf reports whether a FixStep has made the step.
func (s *Step) IsPartOf(id string) bool { return s.Mends != nil && s.Mends.Step == id }

// ToMend returns the findings that a part's next worker is given.
func (s *Step) ToMend() findings.List {
	if len(s.Next.Reported) > 0 && s.Kind() != CommandStep {
		return s.Next.Reported
	}
	return s.Reported
}

// HasMended reports whether a part has mended all that it was given, although some findings are left.
func (s *Step) HasMended(left findings.List) bool { return len(left.Without(s.ToMend())) == len(left) }

// takeFindingsLeft notes what a part's work has left, and returns what that costs.
func (s *node) takeFindingsLeft(left findings.List) failureCost {
	breaksFile := slices.ContainsFunc(left, findings.Finding.IsSyntaxError)
	cameLate := s.Kind() == AgentStep && s.HasMended(left) && !breaksFile
	s.Next.Reported = left
	if cameLate && s.Attempts-s.Failures <= maxFurther {
		return usesNoAttempt
	}
	return usesAttempt
}

func (r *Run) partsOf(s *node) []*node {
	if s.Kind() != FixStep {
		return nil
	}
	return r.where(func(other *node) bool { return other.IsPartOf(s.ID) })
}

func isUnfinished(part *node) bool { return isOpen(part) && !part.HandedIn }

// partsAwaitMore reports whether the members of a section that have passed are parts, and
// wait for others. Each gathering runs their checker, so batches grow as the merge queue's do.
func (r *Run) partsAwaitMore(whole *node, passed []*node) bool {
	isNotQueued := func(s *node) bool { return s.Stage != Queued }
	isUrgent := func(s *node) bool {
		return s.Mends == nil || personWaitsFor(s) || slices.ContainsFunc(s.neededBy, func(next *node) bool {
			return next != whole && !slices.ContainsFunc(next.needs, isNotQueued)
		})
	}
	if whole.partsWaitSince.IsZero() {
		whole.partsWaitSince = r.now
	}
	waited := r.now.Sub(whole.partsWaitSince)
	gathered := len(r.where(func(s *node) bool { return s.whole == whole && s.HandedIn }))
	hasWaitedEnough := waited >= minBatchWait && len(passed)+fewSteps >= gathered || waited >= maxBatchWait
	moreAreComing := len(r.jobs) > 0 && slices.ContainsFunc(whole.members, (*node).isOnItsWay)
	if len(passed) > 0 && moreAreComing && !hasWaitedEnough && !slices.ContainsFunc(passed, isUrgent) {
		return true
	}
	whole.partsWaitSince = time.Time{}
	return false
}

func (r *Run) tryToStartRound(s *node) (started bool) {
	if r.some(func(other *node) bool { return other.IsPartOf(s.ID) && isUnfinished(other) }) {
		return false
	}
	r.workerQueue = without(r.workerQueue, s)
	commit, _ := r.startOf(s)
	j := r.beginJob(tipJob, s)
	r.emit(StartRound{
		Job:     j.id,
		Step:    s.Step,
		Commit:  commit,
		Steps:   r.Steps(),
		IsRetry: s.roundFailedOn == commit,
	})
	return true
}

func (r *Run) onRoundPlanned(e RoundPlanned) {
	j := r.endJob(e.Job)
	if j == nil || j.steps[0].Stage != Pending || e.Interrupted {
		return
	}
	s := j.steps[0]
	if s.Started.IsZero() {
		s.Started = r.now
	}
	// Meanwhile a person may have retried a part, or given the run a step with the id of a new one.
	isTaken := func(part Step) bool { return r.byID[part.ID] != nil }
	switch {
	case slices.ContainsFunc(r.partsOf(s), isUnfinished) || slices.ContainsFunc(e.Parts, isTaken):
	case e.Block.IsSet():
		r.waitForChecks(s, e.Block)
	case e.Failure != nil:
		if e.Left > 0 {
			s.count(e.Left)
		}
		s.roundFailedOn = e.Commit
		r.move(s, Failed)
		s.Reason = e.Failure.Brief()
		r.announce(s, LogFailed, "failed: "+e.Failure.Summary)
		r.skipDependents(s)
	case len(e.Parts) > 0:
		r.addParts(s, e)
	default:
		s.count(0)
		s.skipWorker(e.Commit, "`"+text.Line(s.Findings, 200)+"` passes.")
		r.save(s)
	}
	r.enqueue(s)
}

func (s *node) count(left int) {
	s.Count.Left = left
	s.Count.Found = max(s.Count.Found, left)
}

// skipWorker gives a step work that changes nothing.
func (s *node) skipWorker(commit, why string) {
	s.Next.Work = Change{Base: commit, Snapshot: commit}
	s.Next.Existing = &ExistingWork{From: foundMended}
	s.Attempt.Exit = &work.Exit{Ran: foundMended, Output: why}
}

func (r *Run) addParts(s *node, e RoundPlanned) {
	s.count(e.Left)
	s.Count.Round++
	s.Reason = ""
	s.Together = e.Parts[0].Together
	if len(e.Red) > 0 {
		r.progress.Red = e.Red
		r.base = base{}
		r.emit(SaveProgress{})
		r.emit(Log{Kind: LogWaiting, Text: "the gate is red with these findings, so the steps will land as one commit"})
	}
	added := r.add(e.Parts)
	for _, part := range added {
		part.Next.Hints = s.Next.Hints
		part.ChosenProvider = s.ChosenProvider
		s.handDownSavedWork(part)
	}
	r.sortWorkerQueue()
	r.emit(AddSteps{Steps: r.Steps(), New: len(added)})
	parts := slices.DeleteFunc(slices.Clone(added), func(step *node) bool { return step.Whole })
	r.announce(s, LogFindings, fmt.Sprintf("round %d: %s, and %s to mend them",
		s.Count.Round, text.Count(e.Left, "finding"), text.Count(len(parts), "step")))
	if e.Warning != "" {
		r.warn(e.Warning)
	}
	for _, part := range added {
		r.enqueue(part)
	}
}

// handDownSavedWork gives a new part the work that an earlier run has left for its files.
func (s *node) handDownSavedWork(part *node) {
	at := slices.IndexFunc(s.Saved, func(saved SavedPart) bool { return slices.Equal(saved.Items, part.Items) })
	if at < 0 {
		return
	}
	part.Next.Work = s.Saved[at].Work
	part.Next.Existing = &ExistingWork{From: "run " + s.Saved[at].Run}
	part.WasHeld = s.Saved[at].WasHeld
	s.Saved = slices.Delete(slices.Clone(s.Saved), at, at+1)
}

// onFindingsCounted also brings up to date the parts that have yet to start. Other work may have mended their files.
func (r *Run) onFindingsCounted(e FindingsCounted) {
	s := r.byID[e.Step]
	if r.jobs[e.Job] == nil || s.Stage != Pending {
		return
	}
	s.count(len(e.Found))
	r.announce(s, LogFindings, fmt.Sprintf("%d of %s left", s.Count.Left, text.Count(s.Count.Found, "finding")))
	byFile := e.Found.ByFile()
	for _, part := range r.partsOf(s) {
		if part.Stage != Pending || part.Attempt.Number > 0 || part.Next.Existing != nil {
			continue
		}
		var left findings.List
		for _, file := range part.Items {
			left = append(left, byFile[file]...)
		}
		if len(left) > 0 {
			part.Reported = left
			continue
		}
		part.skipWorker(e.Commit, "Other work has mended its findings.")
		r.save(part)
	}
}

func (r *Run) cancelParts(s *node) {
	for _, part := range r.partsOf(s) {
		if isUnfinished(part) {
			r.giveUp(part, Canceled, "it was canceled with "+s.ID)
		}
	}
}

// withGivenUpParts adds to some steps those of their parts that have been given up.
func (r *Run) withGivenUpParts(steps []*node) []*node {
	for _, s := range steps {
		for _, part := range r.partsOf(s) {
			if isGivenUp(part) && !part.HandedIn && !slices.Contains(steps, part) {
				steps = append(steps, part)
			}
		}
	}
	return steps
}
