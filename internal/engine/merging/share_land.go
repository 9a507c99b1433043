package merging

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file lands a shared stack, and has each run take in the verdicts of its own entries.

var errWithdrawn = errors.New("an entry has been withdrawn")

// landShared moves the target to a stack that has passed with guests in it.
func (m *merge) landShared(ctx context.Context, asked queue.Land) (queue.Event, error) {
	var entries []*entry
	for _, l := range m.stack.layers {
		l.row.Base = asked.From
		l.row.Top = asked.To
		l.row.Commit = ""
		if l.changed {
			l.row.Commit = l.commit
		}
		entries = append(entries, l.entry)
	}
	// From here on no run can withdraw these entries. That must outlast a power cut.
	var withdrawn queue.Withdrawn
	err := m.DB.WriteDurably(func(tx *store.Tx) (err error) {
		withdrawn.IDs, err = m.markIn(tx, store.EntryPassed, entries)
		if err == nil && len(withdrawn.IDs) > 0 {
			return errWithdrawn
		}
		return err
	})
	if errors.Is(err, errWithdrawn) {
		return withdrawn, nil
	}
	if err != nil {
		return nil, err
	}

	if asked.From != asked.To {
		event, err := m.moveShared(ctx, asked, entries)
		if event != nil || err != nil {
			return event, err
		}
	}
	if err := m.mark(store.EntryLanded, entries); err != nil {
		return nil, err
	}
	if err := m.takeVerdicts(ctx); err != nil || m.run.Landed == asked.To {
		return queue.Landed{}, err
	}
	return queue.Landed{}, m.takeLanding(ctx, asked.From, asked.To, nil)
}

// moveShared returns nil if the target has been moved.
func (m *merge) moveShared(ctx context.Context, asked queue.Land, entries []*entry) (queue.Event, error) {
	moveErr := m.TargetOf(m.run).Move(ctx, asked.From, asked.To)
	if errors.Is(moveErr, target.ErrMoved) {
		return queue.Moved{}, m.mark(store.EntryChecking, entries)
	}
	block, isBlocked := obstruction(moveErr)
	if !isBlocked {
		return nil, moveErr
	}
	if block.StopsMerging() {
		// Other runs are told nothing that the target has not confirmed.
		return queue.Blocked{Block: block}, nil
	}
	return queue.Blocked{Block: block}, m.mark(store.EntryChecking, entries)
}

// settleLandings finds out what became of the entries that a host was landing when it died. The caller has the turn.
func (m *merge) settleLandings(ctx context.Context) error {
	rows, err := m.rows()
	if err != nil {
		return err
	}
	stateOf := map[string]store.EntryState{}
	for _, row := range rows {
		if row.State != store.EntryPassed {
			continue
		}
		if stateOf[row.Top] == "" {
			host := m.run
			host.ID = row.Host
			m.Repo.AwaitOrphans(ctx, host.ID) // its git may still be pushing, or writing the checkout
			arrived, err := m.hasArrived(ctx, host, row.Base, row.Top)
			if err != nil {
				return err
			}
			stateOf[row.Top] = store.EntryWaiting
			if arrived {
				stateOf[row.Top] = store.EntryLanded
			}
		}
		row.State = stateOf[row.Top]
		err := m.DB.Write(func(tx *store.Tx) error {
			_, err := tx.SaveEntry(row)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// takeVerdicts takes in what a host has stored with the run's own entries, and removes them.
func (m *merge) takeVerdicts(ctx context.Context) error {
	rows, err := m.ownRows()
	if err != nil {
		return err
	}
	for i, row := range rows {
		e := m.own(row.Task)
		switch {
		case row.State != store.EntryLanded && row.State != store.EntryRefused:
			continue
		case e == nil || e.step.Stage.Complete():
		case row.State == store.EntryLanded:
			err = m.takeLanding(ctx, row.Base, row.Top, rows[i:])
		case m.request.Job != "":
			err = json.Unmarshal([]byte(row.Refusal), &e.refusal)
			if err == nil {
				err = m.refuse(e)
			}
		}
		if err == nil {
			err = m.DB.Write(func(tx *store.Tx) error { return tx.RemoveEntry(row) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeLanding makes a shared stack the run's tip, and completes those of some entries that have landed in it.
func (m *merge) takeLanding(ctx context.Context, base, top string, rows []store.Entry) error {
	built := stack{base: base, sharedTop: top}
	for _, row := range rows {
		if e := m.own(row.Task); e != nil && row.State == store.EntryLanded && row.Top == top {
			built.layers = append(built.layers, layer{entry: e, commit: row.Commit, changed: row.Commit != ""})
		}
	}
	var suites []work.Suite
	if base != top {
		suites = append(suites, m.gate(built))
		m.Checks.AddSharedPass(top, suites[0])
	}
	if err := m.completeStack(ctx, base, built, suites); err != nil {
		return err
	}
	return m.markLanded()
}
