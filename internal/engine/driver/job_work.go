package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
	"github.com/ralph-squad/ralph/internal/engine/prompt"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// attempt is one step of a StartWork, while its job runs.
type attempt struct {
	step   sched.Step
	start  StartingPoint
	result sched.AttemptResult
	// knownFailures holds the tests that are excused on the attempt's base.
	knownFailures []string
}

// runWork is the job of a StartWork. It finds the commit that each step starts
// from, has the executor run the worker, and reads from git what that has done.
func (d *Driver) runWork(ctx context.Context, request sched.StartWork) (sched.Event, error) {
	var attempts, forWorker []*attempt
	for _, s := range request.Steps {
		a := &attempt{step: s, result: sched.AttemptResult{Step: s.ID, Branch: stored.AttemptBranch(d.ID, s)}}
		attempts = append(attempts, a)
		needsWorker, err := d.prepareAttempt(ctx, a)
		if err != nil {
			return nil, fmt.Errorf("step %s: %w", s.ID, err)
		}
		if needsWorker {
			forWorker = append(forWorker, a)
		}
	}
	if len(forWorker) > 0 {
		if err := d.runWorker(ctx, request, forWorker); err != nil {
			return nil, err
		}
	}
	ended := sched.WorkEnded{Job: request.Job}
	for _, a := range attempts {
		if err := d.inspectResult(a.step, &a.result); err != nil {
			return nil, fmt.Errorf("step %s: %w", a.step.ID, err)
		}
		ended.Results = append(ended.Results, a.result)
	}
	return ended, nil
}

// prepareAttempt finds the attempt's starting point. If no worker is needed, it
// fills in the attempt's result.
func (d *Driver) prepareAttempt(ctx context.Context, a *attempt) (needsWorker bool, err error) {
	a.start, err = d.FindStartingPoint(ctx, a.step)
	switch {
	case err != nil && ctx.Err() != nil:
		a.result.Interrupted = true
		return false, nil
	case errors.Is(err, worktree.ErrUnmergeable):
		a.result.Failure = &work.Failure{Summary: err.Error()}
		return false, nil
	case err != nil:
		return false, err
	}
	if a.step.Kind() == sched.WholeStep && !a.start.hasEarlierWork {
		a.result.WorkGone = true
		return false, nil
	}
	a.result.Conflicts = a.start.Conflicts
	a.knownFailures, err = d.ExcusedOn(a.step.Attempt.Base)
	if err != nil {
		return false, err
	}
	if a.step.Next.Existing != nil {
		return false, d.adoptExistingWork(a)
	}
	return true, nil
}

// adoptExistingWork makes a step's existing work its snapshot, as if a worker had left it.
func (d *Driver) adoptExistingWork(a *attempt) error {
	s := a.step
	changed, err := d.Repo.ChangedPaths(s.Attempt.Base, a.start.Commit)
	switch {
	case err != nil:
		return err
	case !a.start.hasEarlierWork || s.Next.Existing.IfPresent && len(changed) > 0:
		a.result.WorkGone = true
		a.result.Conflicts = nil
		return nil
	case len(a.start.Conflicts) > 0:
		a.result.Rivals, err = d.merger.RivalsOf(s, s.Attempt.Base, a.start.Conflicts)
		return err
	}
	a.result.Snapshot = a.start.Commit
	a.result.Exit = s.Attempt.Exit
	if a.result.Exit == nil {
		a.result.Exit = &work.Exit{Ran: s.Next.Existing.From}
	}
	return d.Repo.SetBranch(a.result.Branch, a.start.Commit)
}

// runWorker has the executor run one worker for the attempts, and fills in their results.
func (d *Driver) runWorker(ctx context.Context, request sched.StartWork, attempts []*attempt) error {
	first := attempts[0].step
	edit := &work.Edit{Command: first.Run}
	if request.Agent != "" {
		edit.Agent = work.Agent{Provider: request.Agent, Model: first.Model}
		edit.FanoutPrompt = prompt.Fanout(d.Config.OnQuestion == config.Ask)
	}
	if len(attempts) == 1 {
		edit.Agent.Resume = first.Attempt.Session
	}
	var steps []sched.Step
	for _, a := range attempts {
		if request.Agent != "" {
			// The step's proof is found while the agent works.
			d.Examiner.Baselines.Start(a.step.Acceptance())
		}
		steps = append(steps, a.step)
		edit.Tasks = append(edit.Tasks, d.task(a, request))
	}

	usage := d.NewMeter(store.WorkerCall, request.Agent, steps)
	updates := d.startUpdates(request.Agent, steps)
	result, err := work.Run(ctx, d.executor, work.Job{ID: request.Job, Edit: edit}, func(event work.Event) error {
		switch {
		case event.Tool != "":
			updates.sawTool(event.Tool)
		case event.Warning != "":
			return stored.Log(d.DB, d.ID, store.KindWarning, event.Warning)
		case event.Exited != nil:
			return errors.Join(updates.stop(), d.sendAndWait(sched.WorkerExited{Job: request.Job, Steps: event.Exited}))
		}
		return usage.onEvent(event)
	})
	if err := errors.Join(err, updates.stop()); err != nil {
		return err
	}
	for i, a := range attempts {
		a.result.Edited = result.Edited[i]
	}
	return nil
}

// task describes an attempt to the executor.
func (d *Driver) task(a *attempt, request sched.StartWork) work.Task {
	s := a.step
	task := work.Task{
		Purpose:       s.Purpose(),
		Start:         a.start.Commit,
		Findings:      s.ToMend(),
		PreferSlot:    s.Attempt.Slot,
		Log:           stored.AttemptLog(s),
		WillBeChecked: len(s.Accept) > 0 || s.Next.FailedGate,
		Branch:        a.result.Branch,
		Message:       d.snapshotMessage(s),
		Parents:       snapshotParents(s),
	}
	if s.Kind() != sched.CommandStep {
		task.Prompt = prompt.Worker(prompt.Task{
			Step:           s,
			MergeGate:      d.Config.MergeGate,
			Plan:           d.title,
			Around:         request.Around[s.ID],
			Gate:           request.Gate,
			Protect:        d.Config.Protect,
			MayAsk:         d.Config.OnQuestion == config.Ask,
			KnownFailures:  a.knownFailures,
			HasEarlierWork: a.start.hasEarlierWork,
			Conflicts:      a.start.Conflicts,
			ConflictNotes:  a.start.conflictNotes,
		})
	}
	return task
}

func (e *Engine) snapshotMessage(s sched.Step) string {
	return fmt.Sprintf("%s\n\nAttempt %d of step %s in run %s.",
		text.Line(s.Title, commitmsg.MaxSubject), s.Attempt.Number, text.Line(s.ID, 500), e.ID)
}

func snapshotParents(s sched.Step) []string {
	if s.Source != "" {
		return []string{s.Attempt.Base, s.Source}
	}
	return []string{s.Attempt.Base}
}

// inspectResult adds to an attempt's result all that git can tell. The executor's
// word is not taken for any of it.
func (d *Driver) inspectResult(s sched.Step, result *sched.AttemptResult) (err error) {
	if result.Failure != nil {
		return d.logFailure(s, result.Failure.Summary)
	}
	if result.Snapshot == "" {
		return nil
	}
	result.MovedTarget, err = d.targetMovedTo(result.Head)
	if err != nil {
		return err
	}
	if result.MovedTarget == "" {
		if err := d.followMerge(s, result); err != nil {
			return err
		}
		s.Attempt.Base = cmp.Or(result.NewerBase, s.Attempt.Base)
	}
	result.Files, err = d.Repo.ChangedPaths(s.Attempt.Base, result.Snapshot)
	if err != nil || result.Exit == nil {
		return err
	}
	result.Tree, err = d.Repo.Tree(result.Snapshot)
	if err != nil {
		return err
	}
	var patch worktree.Patch
	if len(result.Files) > 0 {
		patch, err = d.Repo.Patch(s.Attempt.Base, result.Snapshot)
		if err != nil {
			return err
		}
	}
	result.Patch = d.Machine.Mask(patch.Text)
	d.markers.Store(result.Snapshot, patch.Markers)
	if result.Exit.Error == "" {
		return nil
	}
	return d.logFailure(s, result.Exit.Error)
}

// targetMovedTo returns the target's commit if that holds a worker's own HEAD,
// which the run has not verified. Only an uncontained worker can bring that about.
func (e *Engine) targetMovedTo(head string) (string, error) {
	if head == "" || e.Machine.Contained() {
		return "", nil
	}
	run, err := e.DB.Run(e.ID)
	if err != nil {
		return "", err
	}
	verified, err := e.Repo.IsAncestor(head, run.Tip)
	if err != nil || verified {
		return "", err
	}
	target, err := e.Repo.Branch(run.Target)
	if err != nil || target == "" {
		return "", err
	}
	onTarget, err := e.Repo.IsAncestor(head, target)
	if err != nil || !onTarget {
		return "", err
	}
	return target, nil
}

// logFailure ends an attempt's log with why it failed.
func (e *Engine) logFailure(s sched.Step, summary string) error {
	return e.Machine.AppendLog(stored.AttemptLog(s), summary)
}
