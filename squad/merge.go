package squad

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxMoves is how often one merge follows a target that keeps moving.
const maxMoves = 8

// merge is the job that takes a batch of verified steps to the target. It has
// the run's record to itself while it lasts.
type merge struct {
	// driver is for its workshop, and for posting to the loop.
	driver *driver
	run    store.Run
	// done holds the completed steps, and fresh those to be completed.
	done, fresh []*candidate
	// gateLeft holds the steps whose gate was left to the clean room.
	gateLeft map[string]bool
	// last is set when the batch ends the run, so that no red gate is excused.
	last bool
	// more is set when the run has steps left, which would gain from a newer tip.
	more   bool
	noLand bool
	frozen string
	avoid  impasse

	session *check.Session
	layers  map[[2]string]layer
	// refused holds the steps to send back, and jam says why none could be judged.
	refused map[string]refusal
	jam     string
}

// refusal is why a step is left out of a merge.
type refusal struct {
	conflicts []string
	failure   *check.Failure
}

func (m *merge) do(ctx context.Context) (err error) {
	w := m.driver.workshop
	m.layers, m.refused = map[[2]string]layer{}, map[string]refusal{}
	defer func() {
		if m.session != nil {
			m.session.Slot.Release()
			err = errors.Join(err, w.db.Write(func(tx *store.Tx) error { return tx.AddChecks(m.session.Results) }))
			if warning := w.editedWarning(m.session); warning != "" {
				err = errors.Join(err, w.say(store.KindWarning, "%s", warning))
			}
		}
	}()
	for moves := 0; ; moves++ {
		if moves == maxMoves {
			m.frozen = fmt.Sprintf("%s moved again each time that its checks had passed", m.run.Target)
		}
		if err = m.advance(ctx); err == nil && m.jam == "" {
			err = m.land()
		}
		if !errors.Is(err, worktree.ErrMoved) {
			return err
		}
	}
}

// advance completes what it can of the batch: on top of the target's new
// commits if it has any, and failing that on the run's own tip.
func (m *merge) advance(ctx context.Context) error {
	target, err := m.follow()
	if err != nil {
		return err
	}
	if target != m.run.Landed && (m.more || m.run.Tip != m.run.Landed) {
		obstacle, err := m.build(ctx, target)
		if obstacle == "" || err != nil {
			return err
		}
		m.avoid = impasse{target, fmt.Sprintf("%s has moved to %s, and the run cannot go on top of it: %s",
			m.run.Target, worktree.Short(target), obstacle)}
		m.run.Hold = m.avoid.reason
	}
	if len(m.fresh) == 0 {
		return nil
	}
	obstacle, err := m.build(ctx, m.run.Landed)
	if obstacle != "" {
		m.jam = fmt.Sprintf("the run's tip %s has passed before, but now %s", worktree.Short(m.run.Tip), obstacle)
		m.run.Hold = m.jam
	}
	return err
}

// build stacks the batch for the given commit of the target, and takes out
// culprits until the rest passes. An obstacle is a failure that no step of the
// batch is to blame for.
func (m *merge) build(ctx context.Context, target string) (obstacle string, err error) {
	base, batch := m.run.Tip, m.fresh
	if target != m.run.Landed {
		base, batch = target, slices.Concat(m.unlanded(), m.fresh)
	}
	if err := m.occupy(ctx, base); err != nil {
		return "", err
	}
	culprits, pardoned := map[string]refusal{}, map[string]bool{}
	for {
		refused := maps.Clone(culprits)
		stack, err := m.stack(ctx, base, batch, refused)
		if err != nil {
			return "", err
		}
		for _, c := range batch {
			if r, out := refused[c.step.ID]; out && c.completed() {
				return fmt.Sprintf("step %s conflicts with it in %s", c.step.ID, text.List(r.conflicts, 5)), nil
			}
		}
		failure, err := m.complete(ctx, target, base, stack, m.last && len(refused) == 0)
		if err != nil {
			return "", err
		}
		if failure == nil {
			maps.Copy(m.refused, refused)
			m.fresh, m.last = nil, false
			return "", nil
		}
		at, failure, err := m.bisect(ctx, base, stack, failure)
		switch {
		case err != nil:
			return "", err
		case at < 0 || stack[at].completed() || stack[at].given:
			return failure.Brief(), nil
		}
		if failure, err = m.accuse(ctx, base, stack[:at+1], failure); err != nil {
			return "", err
		}
		culprits[stack[at].step.ID] = refusal{failure: failure}
		// A later culprit may have failed only together with this one.
		for _, c := range batch[slices.Index(batch, stack[at].candidate)+1:] {
			if _, blamed := culprits[c.step.ID]; blamed && !pardoned[c.step.ID] && (c.source != "" || m.driver.cfg.Attempts == 1) {
				pardoned[c.step.ID] = true
				delete(culprits, c.step.ID)
			}
		}
	}
}

func (m *merge) occupy(ctx context.Context, base string) error {
	if m.session == nil {
		slot, err := m.driver.room.Acquire(ctx, base, 0)
		if err != nil {
			return err
		}
		m.session = m.driver.session(slot, m.driver.log, store.StageMerge, runner.Purpose{})
	}
	m.session.For.Base = base
	return nil
}

// unlanded returns the completed steps that the target lacks, oldest first.
func (m *merge) unlanded() []*candidate {
	ready := slices.DeleteFunc(slices.Clone(m.done), func(c *candidate) bool { return c.task.Outcome != store.OutcomeReady })
	slices.SortStableFunc(ready, func(a, b *candidate) int { return a.task.Ended.Compare(b.task.Ended) })
	return ready
}

// complete offers a stack to the orchestrator. If it passes, it is the run's tip.
func (m *merge) complete(ctx context.Context, target, base string, stack []layer, last bool) (*check.Failure, error) {
	w := m.driver.workshop
	b := check.Batch{Run: m.run, Gate: check.Suite{Commands: w.cfg.Gate, Excused: m.run.Red}, HasSetup: len(w.cfg.Setup) > 0}
	b.Run.Landed, b.Run.Tip = target, top(base, stack)
	if b.Run.Tip == m.run.Tip && len(stack) == 0 {
		return nil, nil
	}
	b.Stale = func() error { return m.stale(target) }
	all := slices.DeleteFunc(slices.Clone(m.done), func(c *candidate) bool {
		return slices.ContainsFunc(stack, func(l layer) bool { return l.candidate == c })
	})
	entries := map[string]*check.Entry{}
	b.Entries = make([]check.Entry, len(stack))
	now := time.Now()
	for i, l := range stack {
		c := l.finished(w.cfg.Gate, now)
		b.Entries[i], entries[c.step.ID], all = check.Entry{Task: c.task, Note: l.note(c.task)}, &b.Entries[i], append(all, c)
		if last && !l.given && !l.completed() {
			b.Gate.Excused = nil
		}
	}
	for _, c := range binding(all) {
		if entry := entries[c.step.ID]; entry != nil {
			entry.Acceptance = check.Acceptance(c.step, c.task)
		} else {
			b.Binding = append(b.Binding, check.Acceptance(c.step, c.task))
		}
	}
	if n := len(stack) - countGiven(stack); n > 0 {
		if err := w.say(store.KindMerge, "checking %s merged, as %s", text.Count(n, "step"), worktree.Short(b.Run.Tip)); err != nil {
			return nil, err
		}
	}
	w.log.Printf("ralph: checking %s", b.Run.Tip)
	run, failure, err := orch.VerifyAndComplete(ctx, w.db, m.session, b)
	if failure != nil || err != nil {
		return failure, err
	}
	previous := m.run.Tip
	m.run, m.done = run, all
	tasks := make([]store.Task, len(stack))
	for i, c := range all[len(all)-len(stack):] {
		c.task.State = store.Completed
		tasks[i] = c.task
	}
	m.driver.post(func() error { return m.driver.completed(run, tasks) })
	if previous == run.Tip {
		return nil, nil
	}
	return nil, w.moveBranch(run, previous)
}

// moveBranch puts the run's branch, last seen at from, at the run's tip.
func (w *workshop) moveBranch(run store.Run, from string) error {
	if w.repo.MayBeCheckedOut(run.Branch) {
		if shown, err := w.moveShownBranch(run); shown || err != nil {
			return err
		}
	}
	saved, err := w.repo.MoveBranch(run.Branch, from, run.Tip)
	if saved == "" || err != nil {
		return err
	}
	return w.say(store.KindWarning, "%s held commits that are not part of the run's tip: they are now on %s", run.Branch, saved)
}

// moveShownBranch moves the run's branch, if the user has checked it out, as
// carefully as the target.
func (w *workshop) moveShownBranch(run store.Run) (shown bool, err error) {
	checkouts, err := w.repo.Checkouts()
	if err != nil || !slices.ContainsFunc(checkouts, func(c worktree.Checkout) bool { return c.Branch == run.Branch }) {
		return false, err
	}
	move := landing(w.db, run)
	move.Branch, move.To, move.Witness = run.Branch, run.Tip, move.Witness+"-shown"
	if move.From, err = w.repo.Branch(run.Branch); err != nil {
		return true, err
	}
	defer w.watch.pause()()
	if err = w.repo.Land(move); err == nil {
		return true, nil
	}
	aside := run.Branch + "-" + worktree.Short(run.Tip)
	return true, errors.Join(w.repo.SetBranch(aside, run.Tip),
		w.say(store.KindWarning, "you have %s checked out, and it cannot follow the run (%v): the run's tip is on %s", run.Branch, err, aside))
}
