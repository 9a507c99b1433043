// Package merging is the job that takes a batch of steps to the target. Package queue
// decides, and this one does what it asks: Look is in look.go, Stack in stack.go, Check in
// check.go and Land in land.go. It works on copies of the steps, and tells package sched
// what it has done through events.
package merging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/examine"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Machine is what a merge needs of the machine that has the user's checkout.
type Machine interface {
	// Workers returns the pool in which git merges.
	Workers() *worktree.Pool
	Land(worktree.Landing) error
	Mask(string) string
	Secrets() *secret.Masker
	AppendLog(name, line string) error
}

// Merger holds what all of a run's merges share.
type Merger struct {
	Config   config.Config
	Repo     *worktree.Repo
	DB       *store.Store
	Checks   *evidence.Checks
	Examiner *examine.Examiner
	Machine  Machine
	Settler  *regenerate.Settler
	// TargetOf returns where a run lands.
	TargetOf func(store.Run) target.Target
	// ChecksHaveChanged reports whether the config has other checks, now that the target is at head.
	ChecksHaveChanged func(base, head string) bool

	// gatedTip is the latest tip that has passed the gate of Config. One merge runs at a time.
	gatedTip string
}

// merge is one call of Merge. It alone writes the run's row while it lasts.
type merge struct {
	*Merger
	request sched.StartMerge
	emit    func(sched.Event)
	run     store.Run
	ended   sched.MergeEnded
	inquiry *evidence.Inquiry

	// complete holds the run's complete steps.
	complete []*sched.Step
	// entries holds those that have not landed, the batch, and the guests.
	entries map[queue.ID]*entry
	// stack is the latest that was built. layers keeps the commits made so far, so that a
	// stack which is built again has the same ones, and their passes count.
	stack  stack
	layers map[layerKey]layer

	// kept is the commit that whileKept has last given a branch.
	kept string
	// menders names, for a gate command that was red on the base, the step that makes it pass.
	menders map[string]string
	// preparedOn holds the commits on which a stack has been built.
	preparedOn map[string]bool
	// spared holds the steps whose acceptance does not bind, and fails without the new work too.
	spared map[string]bool
	// outlastedOutage is set once the merge has seen an outage end, and waitedInVain once it
	// has left out a step for one.
	outlastedOutage bool
	waitedInVain    bool
}

// entry is a step in the queue.
type entry struct {
	queue.Entry
	step *sched.Step
	// members holds the steps of its section, if it is a whole.
	members []*sched.Step
	// plan is the title of its run.
	plan string
	// row is the entry as it is stored, if it is.
	row store.Entry
	// refusal is what it is told if the queue refuses it.
	refusal sched.MergeRefusal
	// flaky is set if it may have brought a flake.
	flaky *sched.Doubt
	// goesFirst is set if it mends a red gate only below the other new work.
	goesFirst bool
}

func (g *Merger) newMerge(run store.Run, request sched.StartMerge, emit func(sched.Event)) *merge {
	m := &merge{
		Merger:     g,
		request:    request,
		emit:       emit,
		run:        stored.WithProgress(run, request.Progress),
		inquiry:    g.Checks.NewInquiry(store.StageMerge, store.MergeLogName, 0),
		complete:   sched.Pointers(request.Complete),
		entries:    map[queue.ID]*entry{},
		layers:     map[layerKey]layer{},
		menders:    map[string]string{},
		preparedOn: map[string]bool{},
		spared:     map[string]bool{},
		ended: sched.MergeEnded{
			Job:      request.Job,
			Refused:  map[string]sched.MergeRefusal{},
			Standing: request.Standing,
			Record:   request.Record,
		},
	}
	for _, step := range slices.Concat(m.unlanded(), sched.Pointers(request.Batch)) {
		if !step.HandedIn {
			m.addEntry(run, step)
		}
	}
	for _, step := range slices.Concat(m.complete, sched.Pointers(request.Members)) {
		if step.HandedIn {
			m.addMember(step)
		}
	}
	return m
}

func (m *merge) addEntry(run store.Run, step *sched.Step) *entry {
	e := &entry{step: step, plan: run.Title, Entry: queue.Entry{
		ID:         queue.ID{Run: run.ID, Step: step.ID},
		Guest:      run.ID != m.run.ID,
		LastChance: step.Kind() == sched.BranchStep || m.Config.Attempts == 1,
	}}
	m.entries[e.ID] = e
	return e
}

// own returns the entry of one of the run's steps, or nil.
func (m *merge) own(step string) *entry { return m.entries[queue.ID{Run: m.run.ID, Step: step}] }

// unlanded returns the complete steps that the target lacks, oldest first.
func (m *merge) unlanded() []*sched.Step {
	steps := slices.DeleteFunc(slices.Clone(m.complete), func(s *sched.Step) bool { return s.Stage != sched.Merged })
	slices.SortFunc(steps, func(a, b *sched.Step) int { return cmp.Compare(a.Place, b.Place) })
	return steps
}

// Merge carries out a request. It calls emit with StepsCompleted and TipLanded
// as they happen, and returns the event that ends the job, also with an error.
func (g *Merger) Merge(
	ctx context.Context, run store.Run, request sched.StartMerge, emit func(sched.Event),
) (sched.MergeEnded, error) {
	m := g.newMerge(run, request, emit)
	err := m.takeTurn(ctx)
	if ctx.Err() != nil || errors.Is(err, errNewChecks) {
		err = nil
	}
	err = errors.Join(err, m.storeChecks(), m.leaveQueue(context.WithoutCancel(ctx)), m.findMergedBranches())
	err = errors.Join(err, m.dropKept())
	m.ended.Progress = stored.Progress(m.run)
	return m.ended, err
}

// runQueue gives the queue the answer to each of its questions, until it has none.
func (m *merge) runQueue(ctx context.Context, waiting []queue.Entry) error {
	state := queue.State{
		Base:     m.run.Landed,
		Tip:      m.run.Tip,
		Waiting:  waiting,
		Red:      m.run.Red,
		Record:   m.request.Record,
		Standing: m.request.Standing,
	}
	for _, step := range m.unlanded() {
		if !step.HandedIn {
			state.Verified = append(state.Verified, m.own(step.ID).Entry)
		}
	}
	q := queue.New(queue.Settings{
		Target:      m.run.Target,
		NoLand:      m.request.NoLand,
		CatchUp:     m.request.CatchUp,
		StepsRemain: m.request.StepsRemain,
		EndsRun:     m.request.EndsRun,
	}, state)

	for event := queue.Event(queue.Begin{}); event != nil; {
		effects, err := q.Apply(event)
		if err != nil {
			return err
		}
		m.run = stored.WithBlock(m.run, q.Block)
		m.ended.Standing = q.Standing
		m.ended.Record = q.Record
		event = nil
		for _, effect := range effects {
			event, err = m.do(ctx, effect)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// do carries out an effect, and returns the answer if it is a question.
func (m *merge) do(ctx context.Context, effect queue.Effect) (queue.Event, error) {
	switch e := effect.(type) {
	case queue.Look:
		return m.look(ctx)
	case queue.Stack:
		return m.buildStack(ctx, e)
	case queue.Check:
		event, err := m.check(ctx, e)
		return event, errors.Join(err, m.storeChecks())
	case queue.Land:
		return m.land(ctx, e)
	case queue.Refuse:
		return nil, m.refuse(m.entries[e.ID])
	case queue.Release:
		return nil, m.releaseGuests(e.IDs)
	case queue.Follow:
		return nil, m.announceMove(e)
	case queue.Arrived:
		return nil, m.markLanded()
	}
	return nil, fmt.Errorf("the queue asks for %T", effect)
}

func (m *merge) log(kind store.Kind, format string, args ...any) error {
	return stored.Log(m.DB, m.run.ID, kind, fmt.Sprintf(format, args...))
}
