package squad

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// linger is how long an attempt keeps its worktree while it waits for a turn at
// checking. After that, putting its files back costs less than a new worktree.
const linger = 250 * time.Millisecond

// attempt is a job's copy of a step, and what the job finds out.
type attempt struct {
	ctx   context.Context
	step  plan.Step
	task  store.Task
	notes notes
	// gate leaves out the commands that are excused on a red base.
	gate []string

	slot *worktree.Slot
	log  *joblog.Log
	// narrator is set while the worker has updates written for it.
	narrator *progress.Narrator
	// conflicts holds the files in which earlier work conflicts with the base.
	conflicts []string
	// head is the commit that the worker left checked out, if it moved HEAD.
	head   string
	checks []store.Check

	// At most one of these says why the attempt goes no further.
	failure     *check.Failure
	refusal     *provider.Error
	interrupted bool
	// free is set for a failure that uses up none of the step's attempts.
	free bool
}

// submission is how a worker ended. It is stored before the worktree is saved,
// so that a crash never has the work done twice.
type submission struct {
	Ran      string `json:"ran"`
	ExitCode int    `json:"exit_code,omitempty"`
	Output   string `json:"output,omitempty"`
	// Error says why the worker has submitted nothing, whatever it left.
	Error    string `json:"error,omitempty"`
	Question string `json:"question,omitempty"`
	// Unpriced is set when an agent did not say what its work cost.
	Unpriced bool `json:"unpriced,omitempty"`
	// Shared is set when the worker had other steps too.
	Shared bool `json:"shared,omitempty"`
	// Spoilt is set when what the worker left is no start for another attempt.
	Spoilt  bool     `json:"spoilt,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
	Denied  []string `json:"denied,omitempty"`
}

func (a *attempt) ended() bool { return a.failure != nil || a.refusal != nil || a.interrupted }

// absorb takes the errors that are part of an attempt's life, and returns those
// that must stop the run.
func (a *attempt) absorb(err error) error {
	failure, failed := errors.AsType[*check.Failure](err)
	switch {
	case err == nil:
	case a.ctx.Err() != nil:
		a.interrupted = true
	case failed:
		a.failure = failure
	case errors.Is(err, worktree.ErrUnmergeable):
		a.failure = &check.Failure{Summary: err.Error()}
	default:
		return fmt.Errorf("step %s: %w", a.step.ID, err)
	}
	return nil
}

func (a *attempt) purpose() runner.Purpose {
	p := runner.Purpose{Step: a.step.ID, Attempt: a.task.Attempt, Base: a.task.Base}
	if n := len(a.notes.Answers); n > 0 {
		p.Env = []string{"RALPH_ANSWER=" + text.Head(a.notes.Answers[n-1].Answer, 32<<10)}
	}
	return p
}

func (a *attempt) release() {
	if a.slot != nil {
		a.slot.Release()
		a.slot = nil
	}
}

// work is the job of one worker, which has one step or, in a native fan-out,
// several. From the moment the worker ends, each step goes its own way.
func (d *driver) work(attempts []*attempt, agent *agent) error {
	fence := d.report(attempts, agent)
	var preparing, finishing errgroup.Group
	for _, a := range attempts {
		preparing.Go(func() error { return a.absorb(d.prepare(a)) })
	}
	err := preparing.Wait()
	var party []*attempt
	for _, a := range attempts {
		if a.interrupted = a.interrupted || err != nil; !a.ended() && a.notes.Ready == nil {
			party = append(party, a)
		}
	}
	if len(party) > 0 {
		err = d.employ(party, agent)
	}
	err = errors.Join(err, fence())
	refused := slices.ContainsFunc(party, func(a *attempt) bool { return a.refusal != nil })
	var saved sync.WaitGroup
	for _, a := range attempts {
		saved.Add(1)
		finishing.Go(func() error {
			err := d.save(a)
			saved.Done()
			if err != nil {
				return errors.Join(fmt.Errorf("step %s: %w", a.step.ID, err), d.leave(a))
			}
			return d.judge(a)
		})
	}
	saved.Wait()
	if refused {
		// The loop must learn of it first, or it would give the provider the next step.
		_ = finishing.Wait() // the error is taken below
	}
	d.post(func() error { d.working--; return nil })
	return errors.Join(err, finishing.Wait())
}

// prepare gives an attempt a worktree at its base, with its earlier work on top.
func (w *workshop) prepare(a *attempt) (err error) {
	if err := w.openLog(a); err != nil {
		return err
	}
	if a.slot, err = w.pool.Acquire(a.ctx, a.task.Base, a.notes.Slot); err != nil {
		return err
	}
	a.notes.Slot = a.slot.Number()
	start, err := w.startingPoint(a)
	if err != nil {
		return err
	}
	if a.notes.Ready != nil {
		return w.adopt(a, start)
	}
	a.notes.Submitted = nil
	// Earlier work that breaks set-up is for the worker to mend.
	err = a.slot.Reset(a.ctx, start)
	if _, setup := errors.AsType[*check.Failure](err); err != nil && (!setup || start == a.task.Base) {
		return err
	}
	if err := a.slot.SetHead(a.task.Base); err != nil {
		return err
	}
	return a.slot.Assign(worktree.Assignment{Run: w.id, Branch: attemptBranch(a.task), Message: a.draftMessage(), Parents: a.parents()})
}

func (w *workshop) openLog(a *attempt) (err error) {
	if a.log == nil {
		a.log, err = w.runner.OpenLog(w.db.LogPath(a.task, a.task.Attempt))
	}
	return err
}

func (a *attempt) draftMessage() string {
	return fmt.Sprintf("%s\n\nAttempt %d of step %s in run %s.", text.Line(a.step.Title, commitmsg.MaxSubject), a.task.Attempt, text.Line(a.step.ID, 500), a.task.Run)
}

func (a *attempt) parents() []string {
	if a.notes.Source != "" {
		return []string{a.task.Base, a.notes.Source}
	}
	return []string{a.task.Base}
}

// startingPoint returns the base with the step's earlier work applied, conflict
// markers and all. A command always starts afresh.
func (w *workshop) startingPoint(a *attempt) (string, error) {
	base, earlier := a.task.Base, a.notes.Work
	if earlier.Snapshot == "" || a.step.Run != "" && a.notes.Ready == nil {
		return base, nil
	}
	// After `clean --force`, git may have dropped it.
	if _, err := w.repo.Tree(earlier.Snapshot); err != nil {
		a.notes.Work = work{}
		return base, nil
	}
	if earlier.Base == base {
		return earlier.Snapshot, nil
	}
	merged, err := apply(a.ctx, a.slot, base, earlier, a.notes.Source != "")
	if err != nil {
		return "", err
	}
	a.conflicts = merged.Conflicts
	tree, err := a.slot.NoteConflicts(a.ctx, merged)
	if err != nil {
		return "", err
	}
	return w.repo.Draft(tree, a.draftMessage(), a.parents()...)
}

// apply merges a change into onto. For a branch, git finds the merge base.
func apply(ctx context.Context, slot *worktree.Slot, onto string, change work, branch bool) (worktree.Merged, error) {
	if branch {
		return slot.Merge(ctx, onto, change.Snapshot)
	}
	return slot.Pick(ctx, onto, change.Base, change.Snapshot)
}

// adopt submits work that exists already, as a worker would.
func (w *workshop) adopt(a *attempt, commit string) error {
	changed, err := w.repo.ChangedPaths(a.task.Base, commit)
	switch {
	case err != nil:
		return err
	case a.notes.Work.Snapshot == "" || a.notes.Ready.IfPresent && len(changed) > 0:
		a.notes.Work, a.conflicts, a.free = work{}, nil, true
		return &check.Failure{Summary: "the work of " + a.notes.Ready.From + " is no longer there"}
	case len(a.conflicts) > 0:
		return &check.Failure{} // the loop knows what it conflicts with
	}
	if a.notes.Submitted == nil {
		a.notes.Submitted = &submission{Ran: a.notes.Ready.From}
	}
	a.task.Snapshot = commit
	return w.repo.SetBranch(attemptBranch(a.task), commit)
}

// save commits what the worker left, however it ended.
func (d *driver) save(a *attempt) error {
	if a.slot == nil || !a.slot.Assigned() {
		return nil
	}
	if sub := a.notes.Submitted; !a.ended() {
		d.await(func() error { return d.submitted(d.byID[a.step.ID], *sub, a.notes.Session) })
	}
	snap, err := a.slot.Snapshot()
	if err != nil {
		return err
	}
	a.task.Snapshot, a.head = snap.Commit, snap.Head
	if sub := a.notes.Submitted; sub != nil {
		if sub.LeftOut = snap.LeftOut[:min(len(snap.LeftOut), 100)]; snap.Fault != "" {
			sub.Error, sub.Spoilt = snap.Fault, true
		}
	}
	return nil
}

// judge takes an attempt from its snapshot to a verdict, and hands it back.
func (d *driver) judge(a *attempt) error {
	var patch worktree.Patch
	var err error
	if a.task.Snapshot != "" {
		if a.task.Files, err = d.repo.ChangedPaths(a.task.Base, a.task.Snapshot); len(a.task.Files) > 0 {
			patch, err = d.repo.Patch(a.task.Base, a.task.Snapshot)
		}
		if err == nil && a.task.Phase != store.PhaseChecking {
			d.await(func() error { return d.saved(d.byID[a.step.ID], a, patch.Text) })
		}
	}
	if err == nil && !a.ended() {
		a.weigh()
	}
	if err == nil && !a.ended() && a.notes.Submitted.Question == "" {
		err = a.absorb(d.verify(a, patch.Markers))
	}
	if err = errors.Join(err, d.leave(a)); err == nil {
		d.post(func() error { return d.settle(d.byID[a.step.ID], a) })
	}
	return err
}

// weigh refuses a submission that is not worth checking.
func (a *attempt) weigh() {
	switch sub := a.notes.Submitted; {
	case sub.Error != "":
		a.failure, a.free = &check.Failure{Summary: sub.Error, Output: sub.Output}, sub.Shared && !sub.Spoilt
	case sub.Shared && sub.Question == "" && len(a.task.Files) == 0:
		a.failure, a.free = &check.Failure{Summary: "the fan-out left it untouched"}, true
	}
}

// verify has the orchestrator check the snapshot, when a turn at that is free.
func (w *workshop) verify(a *attempt, markers []worktree.Marker) error {
	if err := w.awaitTurn(a); err != nil {
		return err
	}
	defer func() { <-w.checks }()
	if err := w.occupy(a); err != nil {
		return err
	}
	session := w.session(a.slot, a.log, store.StageStep, a.purpose())
	failure, err := orch.Verify(a.ctx, session, check.Submission{
		Step: a.step, Task: a.task, Output: a.notes.Submitted.Output, LeftOut: a.notes.Submitted.LeftOut,
		Markers: markers, Conflicted: a.notes.Conflicted, Gate: a.gate, GateLeftOut: a.notes.GateLeft, Protect: w.cfg.Protect,
		Reporting: w.cfg.onlyReports(a.step),
	})
	a.checks, a.failure = session.Results, failure
	a.release() // before the turn passes on, so that the next needs no new worktree
	return err
}

// awaitTurn waits for a turn at checking. A long wait, or a long line, gives up
// the worktree, so that their number is bounded by the jobs.
func (w *workshop) awaitTurn(a *attempt) error {
	select {
	case w.checks <- struct{}{}:
		return nil
	default:
	}
	select {
	case w.lingering <- struct{}{}:
		select {
		case w.checks <- struct{}{}:
			<-w.lingering
			return nil
		case <-time.After(linger):
			<-w.lingering
		}
	default:
	}
	a.release()
	select {
	case w.checks <- struct{}{}:
		return nil
	case <-a.ctx.Done():
		return context.Cause(a.ctx)
	}
}

// occupy gives an attempt its log and a worktree, if it has none.
func (w *workshop) occupy(a *attempt) (err error) {
	if err = w.openLog(a); err == nil && a.slot == nil {
		a.slot, err = w.pool.Acquire(a.ctx, a.task.Snapshot, a.notes.Slot)
	}
	return err
}

// leave gives up what an attempt holds.
func (w *workshop) leave(a *attempt) error {
	a.release()
	if a.log == nil {
		return nil
	}
	if a.failure != nil && a.failure.Summary != "" {
		a.log.Printf("ralph: %s", a.failure.Summary)
	}
	return a.log.Close()
}
