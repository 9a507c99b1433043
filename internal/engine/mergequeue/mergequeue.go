// Package mergequeue takes a batch of verified steps to the target. It stacks
// them on the run's tip, has the orchestrator check the stack in the clean room,
// takes out the steps that are to blame for a failure, and lands the rest.
//
// Package sched decides when a merge starts. A merge works on copies of the
// steps, and tells sched of what it has done through events.
package mergequeue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxTargetMoves is how often one merge follows a target that keeps moving.
const maxTargetMoves = 8

// Machine is what a merge needs of the machine that has the user's checkout.
type Machine interface {
	// Workers returns the pool in which git merges.
	Workers() *worktree.Pool
	Land(worktree.Landing) error
	Mask(string) string
	AppendLog(name, line string) error
}

// Queue holds what all of a run's merges share.
type Queue struct {
	Repo    *worktree.Repo
	DB      *store.Store
	Checker *check.Checker
	Machine Machine
	Settler *regenerate.Settler
	// TargetOf returns where a run lands.
	TargetOf func(store.Run) target.Target

	// Gate, MergeGate, CommitTemplate, Attempts and AllowRedBase are as in the config.
	Gate           []string
	MergeGate      []string
	CommitTemplate string
	Attempts       int
	AllowRedBase   bool
}

// merge is one call of Merge. It alone writes the run's row while it lasts.
type merge struct {
	*Queue
	request sched.StartMerge
	emit    func(sched.Event)
	run     store.Run
	// complete holds the complete steps, and batch those that have yet to be judged.
	complete []*sched.Step
	batch    []*sched.Step

	cleanRoom *check.Session
	// layers keeps the commits made so far, so that a stack which is built again
	// has the same ones, and their passes count.
	layers map[layerKey]layer
	// menders names, for a gate command that was red on the base, the step that makes it pass.
	menders map[string]string
	// outlastedOutage is set once the merge has seen an outage end.
	outlastedOutage bool
	// waitedInVain is set once it has left out a step for an outage.
	waitedInVain bool
	ended        sched.MergeEnded
}

// Merge carries out a request. It calls emit with StepsCompleted and TipLanded
// as they happen, and returns the event that ends the job, also with an error.
func (q *Queue) Merge(
	ctx context.Context, run store.Run, request sched.StartMerge, emit func(sched.Event),
) (sched.MergeEnded, error) {
	m := &merge{
		Queue:     q,
		request:   request,
		emit:      emit,
		run:       stored.WithProgress(run, request.Progress),
		complete:  sched.Pointers(request.Complete),
		batch:     sched.Pointers(request.Batch),
		cleanRoom: q.Checker.InCleanRoom(store.StageMerge),
		layers:    map[layerKey]layer{},
		menders:   map[string]string{},
		ended: sched.MergeEnded{
			Job:            request.Job,
			Refused:        map[string]sched.MergeRefusal{},
			RejectedTarget: request.RejectedTarget,
		},
	}
	err := m.mergeAndLand(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	err = errors.Join(err, m.storeChecks(), m.findMergedBranches())
	m.ended.Progress = stored.Progress(m.run)
	m.ended.Interrupted = err != nil || ctx.Err() != nil
	return m.ended, err
}

func (m *merge) storeChecks() error {
	if len(m.cleanRoom.Results) == 0 {
		return nil
	}
	var checks []store.Check
	for _, result := range m.cleanRoom.Results {
		checks = append(checks, result)
		if result.Task != "" {
			continue
		}
		// A step's evidence has the gate, wherever that ran.
		lone := m.cleanRoom.LoneSteps[result.Commit]
		at := slices.IndexFunc(m.request.Batch, func(s sched.Step) bool { return s.ID == lone })
		if at >= 0 && m.request.Batch[at].Attempt.GateLeftOut {
			result.Task = lone
			result.Attempt = m.request.Batch[at].Attempt.Number
			checks = append(checks, result)
		}
	}
	if err := m.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(checks) }); err != nil {
		return err
	}
	if warning := m.cleanRoom.EditWarning(); warning != "" {
		return m.log(store.KindWarning, "%s", warning)
	}
	return nil
}

func (m *merge) log(kind store.Kind, format string, args ...any) error {
	return stored.Log(m.DB, m.run.ID, kind, fmt.Sprintf(format, args...))
}

// mergeAndLand starts over each time that someone moves the target under it.
func (m *merge) mergeAndLand(ctx context.Context) error {
	turn, err := m.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Release()
	for moves := 0; ; moves++ {
		if moves == maxTargetMoves {
			m.request.LandBlocked = m.run.Target + " moved again each time that its checks had passed"
		}
		err := m.advance(ctx)
		if err == nil && m.ended.MergeBlocked == "" {
			err = m.land()
		}
		if !errors.Is(err, worktree.ErrMoved) {
			return err
		}
	}
}

// advance completes what it can of the batch: on top of the target's new commits
// if it has any, and failing that on the run's own tip.
func (m *merge) advance(ctx context.Context) error {
	target, err := m.targetToBuildOn()
	if err != nil {
		return err
	}
	if target != m.run.Landed && m.hasWorkToCome() {
		obstacle, err := m.build(ctx, target)
		if obstacle == "" || err != nil {
			return err
		}
		m.run.WhyNotLanded = fmt.Sprintf("%s has moved to %s, and the run cannot go on top of it: %s",
			m.run.Target, text.ShortCommit(target), obstacle)
		m.ended.RejectedTarget = sched.RejectedTarget{Commit: target, Reason: m.run.WhyNotLanded}
	}
	if len(m.batch) == 0 {
		return nil
	}
	obstacle, err := m.build(ctx, m.run.Landed)
	if obstacle != "" {
		m.run.WhyNotLanded = obstacle
		m.ended.MergeBlocked = obstacle
	} else if err == nil && m.outlastedOutage && m.ended.RejectedTarget.Commit != "" {
		// The outage may be all that was wrong with the target.
		m.outlastedOutage = false
		m.ended.RejectedTarget = sched.RejectedTarget{}
		return m.advance(ctx)
	}
	return err
}

// hasWorkToCome reports whether anything of the run may still reach the target.
func (m *merge) hasWorkToCome() bool { return m.request.StepsRemain || m.run.Tip != m.run.Landed }

// build stacks the batch for a commit of the target, and takes out culprits until
// the rest passes. An obstacle is a failure that no step of the batch is to blame for.
func (m *merge) build(ctx context.Context, target string) (obstacle string, err error) {
	base := m.run.Tip
	steps := m.batch
	if target != m.run.Landed {
		base = target
		steps = slices.Concat(m.unlanded(), m.batch)
	}
	blamed := blameList{culprits: map[string]sched.MergeRefusal{}, retried: map[string]bool{}}
	searchedForMenders := false
	for unexplained := 0; ; {
		refused := maps.Clone(blamed.culprits)
		stack, err := m.buildStack(ctx, base, steps, refused)
		if err != nil {
			return "", err
		}
		for _, s := range steps {
			if refusal, out := refused[s.ID]; out && s.Stage.Complete() {
				return fmt.Sprintf("step %s conflicts with it in %s", s.ID, text.List(refusal.Conflicts, 5)), nil
			}
		}
		if !searchedForMenders {
			searchedForMenders = true
			steps, err = m.findMenders(ctx, stack, steps)
			if err != nil {
				return "", err
			}
			continue
		}
		failure, err := m.verifyAndComplete(ctx, target, stack, m.request.EndsRun && len(refused) == 0)
		if err != nil {
			return "", err
		}
		if failure == nil {
			maps.Copy(m.ended.Refused, refused)
			m.batch = nil
			m.request.EndsRun = false
			return "", nil
		}
		cause, err := m.findCause(ctx, stack, failure)
		switch {
		case err != nil || cause.outage == nil:
		case cause.outage.Step != "":
			cause, err = m.outlastOrLeaveOut(ctx, stack, cause.outage)
		default:
			obstacle, err = m.outlast(ctx, stack, cause.outage)
		}
		switch {
		case err != nil || obstacle != "":
			return obstacle, err
		case cause.culprit != nil:
			blamed.add(cause.culprit, cause.refusal, steps, m.Attempts)
		case unexplained == check.MaxRounds:
			return check.Unsteady(failure), nil
		default:
			unexplained++
		}
	}
}

// outlast waits for an outage to end, and returns an obstacle if it does not.
func (m *merge) outlast(ctx context.Context, built stack, outage *check.Outage) (obstacle string, err error) {
	if built.base != m.run.Tip {
		// The target's new commits have never passed, and are the likelier cause.
		return outage.Failure.Brief(), nil
	}
	over, err := m.cleanRoom.Await(ctx, outage)
	if !over {
		return outage.Reason(), err
	}
	m.outlastedOutage = true
	return "", nil
}

// outlastOrLeaveOut waits for an outage that one step's acceptance has met. If it does
// not end, that step is to be left out, and to wait by itself.
func (m *merge) outlastOrLeaveOut(ctx context.Context, built stack, outage *check.Outage) (cause, error) {
	// The other steps of the batch sit through one such wait in vain, and no more.
	if !m.waitedInVain {
		over, err := m.cleanRoom.Await(ctx, outage)
		if over || err != nil {
			return cause{}, err
		}
	}
	m.waitedInVain = true
	return cause{
		culprit: built.layers[built.indexOf(outage.Step)].step,
		refusal: sched.MergeRefusal{Blocked: outage.Reason(), TooSlow: outage.Failure.TimedOut},
	}, nil
}

// unlanded returns the complete steps that the target lacks, oldest first.
func (m *merge) unlanded() []*sched.Step {
	steps := slices.DeleteFunc(slices.Clone(m.complete), func(s *sched.Step) bool { return s.Stage != sched.Merged })
	slices.SortStableFunc(steps, func(a, b *sched.Step) int { return a.Ended.Compare(b.Ended) })
	return steps
}
