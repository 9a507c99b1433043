package merging

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// This file lets runs share a batch. The run whose turn it is, the host, merges the entries
// of all runs with its settings, and stores a verdict with each. Every run then takes in its
// own, and completes its own steps. No run's tip ever holds another's work that has not landed.

// sharesBatches reports whether the batch is only people's branches, to be judged by the gate alone.
func (m *merge) sharesBatches() bool {
	request := m.request
	progress := request.Progress
	needsMore := func(s sched.Step) bool { return !s.IsPlainBranch() || !s.Acceptance().Empty() }
	hasOwnState := progress.Tip != progress.TargetBase || len(progress.Red) > 0 || request.Standing.IsSet()
	return len(request.Batch) > 0 && !hasOwnState && !m.Config.AllowKnownFailures &&
		!slices.ContainsFunc(request.Batch, needsMore) && !slices.ContainsFunc(request.Complete, needsMore)
}

// sharedSettings returns what runs must have in common to share a batch, or "" if this one shares none.
func (m *merge) sharedSettings() (string, error) {
	if !m.sharesBatches() {
		return "", nil
	}
	cfg := m.Config
	cfg.Jobs = 0
	cfg.CheckJobs = 0
	cfg.Origin = nil
	settings, err := json.Marshal(cfg)
	if len(cfg.Copy) > 0 {
		settings = append(settings, m.Repo.Top...) // the files come from there
	}
	return fmt.Sprintf("%x", sha256.Sum256(settings)), err
}

func (m *merge) enterQueue() error {
	settings, err := m.sharedSettings()
	if err != nil {
		return err
	}
	row := store.Entry{Repo: m.run.Repo, Target: m.run.Target, Settings: settings, Run: m.run.ID}
	row.State = store.EntryWaiting
	return m.DB.Write(func(tx *store.Tx) error {
		for _, s := range m.request.Batch {
			row.Task = s.ID
			if err := tx.AddEntry(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// rows returns the entries of the run's target, in order.
func (m *merge) rows() ([]store.Entry, error) {
	rows, err := m.DB.Entries(m.run.Repo)
	return slices.DeleteFunc(rows, func(row store.Entry) bool { return row.Target != m.run.Target }), err
}

func (m *merge) ownRows() ([]store.Entry, error) {
	rows, err := m.rows()
	return slices.DeleteFunc(rows, func(row store.Entry) bool { return row.Run != m.run.ID }), err
}

// gather returns the entries that this turn is to judge: the run's own, and those that may share their batch.
func (m *merge) gather() ([]queue.Entry, error) {
	rows, err := m.rows()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(rows, func(row store.Entry) bool { return row.Run == m.run.ID })
	if at < 0 {
		return nil, nil
	}
	settings := rows[at].Settings
	var waiting []queue.Entry
	var gathered []*entry
	for _, row := range rows {
		isOpen := row.State == store.EntryWaiting || row.State == store.EntryChecking
		mayJoin := settings != "" && row.Settings == settings && m.DB.Live(row.Run)
		if !isOpen || row.Run != m.run.ID && !mayJoin {
			continue
		}
		e, err := m.entryOf(row)
		if err != nil {
			return nil, err
		}
		if e != nil {
			e.row = row
			gathered = append(gathered, e)
			waiting = append(waiting, e.Entry)
		}
	}
	return waiting, m.mark(store.EntryChecking, gathered)
}

// entryOf returns the entry that a row stands for, or nil if its step is no longer queued.
func (m *merge) entryOf(row store.Entry) (*entry, error) {
	id := queue.ID{Run: row.Run, Step: row.Task}
	if m.entries[id] != nil || row.Run == m.run.ID {
		return m.entries[id], nil
	}
	run, err := m.DB.Run(row.Run)
	if err != nil {
		return nil, err
	}
	steps, err := stored.Steps(m.DB, row.Run)
	for _, step := range sched.Pointers(steps) {
		if step.Stage == sched.Queued {
			m.addEntry(run, step)
		}
	}
	return m.entries[id], err
}

// mark stores a state for those of some entries that have not been withdrawn.
func (m *merge) mark(state store.EntryState, entries []*entry) error {
	return m.DB.Write(func(tx *store.Tx) error {
		_, err := m.markIn(tx, state, entries)
		return err
	})
}

func (m *merge) markIn(tx *store.Tx, state store.EntryState, entries []*entry) (withdrawn []queue.ID, _ error) {
	for _, e := range entries {
		e.row.State = state
		e.row.Host = m.run.ID
		found, err := tx.SaveEntry(e.row)
		if err != nil {
			return nil, err
		}
		if !found {
			withdrawn = append(withdrawn, e.ID)
		}
	}
	return withdrawn, nil
}

func (m *merge) releaseGuests(ids []queue.ID) error {
	guests := make([]*entry, len(ids))
	for i, id := range ids {
		guests[i] = m.entries[id]
	}
	return m.mark(store.EntryWaiting, guests)
}

func (m *merge) refuseGuest(e *entry) error {
	refusal, err := json.Marshal(e.refusal)
	if err != nil {
		return err
	}
	e.row.Refusal = string(refusal)
	return m.mark(store.EntryRefused, []*entry{e})
}
