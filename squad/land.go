package squad

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

func landing(db *store.Store, run store.Run) worktree.Landing {
	return worktree.Landing{Branch: run.Target, From: run.Landed, To: run.Landing,
		Witness: filepath.Join(db.RunDir(run.ID), "landing"), Turn: db.NamedLock("landing", run.Repo)}
}

// follow returns the commit of the target to build on. Where that cannot be
// the target's newest, it is the one that the run has, and Hold says why.
func (m *merge) follow() (string, error) {
	w := m.driver.workshop
	if m.run.Hold = m.frozen; m.noLand || m.frozen != "" {
		return m.run.Landed, nil
	}
	target, err := w.repo.Branch(m.run.Target)
	switch {
	case err != nil || target == m.run.Landed:
		return target, err
	case target == "":
		m.run.Hold = fmt.Sprintf("there is no local branch %s: make it with `git branch %s %s`",
			m.run.Target, text.Quote(m.run.Target), worktree.Short(m.run.Landed))
	case target == m.avoid.commit:
		m.run.Hold = m.avoid.reason
	default:
		return m.followMoved(target)
	}
	return m.run.Landed, nil
}

// followMoved is follow for a target that someone else has moved. The run goes
// on top of it if it still holds all that has landed, in whatever commits.
func (m *merge) followMoved(target string) (string, error) {
	w := m.driver.workshop
	keepsLanded, holdsTip, err := m.inspect(target)
	if err != nil {
		return "", err
	}
	from := worktree.Short(m.run.Landed)
	switch {
	case holdsTip && m.run.Tip != m.run.Landed:
		// We landed it just before a crash, or the user has merged it.
		if err := m.markLanded(); err != nil {
			return "", err
		}
		return m.follow()
	case !keepsLanded:
		m.run.Hold = fmt.Sprintf("%s was rewritten from %s to %s during the run, and steps that had landed are gone: "+
			"put them back, or run the plan again", m.run.Target, from, worktree.Short(target))
		return m.run.Landed, nil
	case !m.more && m.run.Tip == m.run.Landed:
		return target, nil
	}
	return target, w.say(store.KindWarning,
		"something else has moved %s from %s to %s: the run's work is checked again on top of that",
		m.run.Target, from, worktree.Short(target))
}

// inspect reports whether a commit of the target holds the work that has landed,
// and whether it holds the work that is ready as well.
func (m *merge) inspect(target string) (keepsLanded, holdsTip bool, err error) {
	repo := m.driver.repo
	holdsTip, err = repo.IsAncestor(m.run.Tip, target)
	if err != nil || holdsTip {
		return holdsTip, holdsTip, err
	}
	found, err := traceWork(repo, m.run, slices.Concat(m.done, m.fresh), target)
	if err != nil {
		return false, false, err
	}
	keepsLanded = true
	for _, c := range slices.Concat(m.done, m.fresh) {
		if c.task.Commit != "" && c.task.Outcome != store.OutcomeReady && !found.holds(c.step.ID) {
			keepsLanded = false
		}
	}
	return keepsLanded, found.whole && len(m.unlanded()) > 0, nil
}

// stale returns ErrMoved if a stack built for this commit of the target could
// no longer land.
func (m *merge) stale(target string) error {
	if m.noLand || m.run.Hold != "" {
		return nil
	}
	now, err := m.driver.repo.Branch(m.run.Target)
	if err == nil && now != target {
		return worktree.ErrMoved
	}
	return err
}

// land moves the target to the run's tip, or leaves in Hold why not.
func (m *merge) land() error {
	w := m.driver.workshop
	if m.run.Hold == "" && len(m.run.Red) > 0 {
		m.run.Hold = "the gate is still red: " + text.List(m.run.Red, 3)
	}
	if m.noLand || m.run.Hold != "" || m.run.Tip == m.run.Landed {
		return nil
	}
	// The intent must outlast a power cut, or the steps could land twice.
	m.run.Landing = m.run.Tip
	if err := w.db.WriteDurably(func(tx *store.Tx) error { return tx.SaveRun(m.run) }); err != nil {
		return err
	}
	resume := w.watch.pause()
	err := w.repo.Land(landing(w.db, m.run))
	resume()
	if blocked, ok := errors.AsType[*worktree.Blocked](err); ok {
		m.run.Hold, m.run.Landing = blocked.Reason, ""
		return w.say(store.KindMerge, "not landed: %s", blocked.Reason)
	} else if errors.Is(err, worktree.ErrMoved) {
		m.run.Landing = ""
	}
	if err != nil {
		return err
	}
	return m.markLanded()
}

func (m *merge) markLanded() error {
	ready := m.unlanded()
	for _, c := range ready {
		c.task.Outcome = store.OutcomeLanded
	}
	return m.driver.recordLanding(&m.run, len(ready))
}

// recordLanding stores that the target holds the run's tip.
func (w *workshop) recordLanding(run *store.Run, steps int) error {
	run.Landed, run.Landing = run.Tip, ""
	return w.db.Write(func(tx *store.Tx) error {
		return errors.Join(tx.SaveRun(*run), tx.MarkLanded(run.ID), tx.Log(store.Message{Run: run.ID, Kind: store.KindLanded,
			Text: fmt.Sprintf("landed %s on %s, now %s", text.Count(steps, "step"), run.Target, worktree.Short(run.Tip))}))
	})
}
