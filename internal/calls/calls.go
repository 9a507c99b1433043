// Package calls lets the work of `gate` outlive its caller. A call is stored first. A
// detached process then drives its run, and any number of callers follow that. Whoever
// finds an open call with no process starts another, so there is no daemon.
package calls

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/project/machines"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Book holds the calls of the current folder's repository.
type Book struct {
	repo *worktree.Repo
	db   *store.Store
}

// Open opens the book of the current folder's repository.
func Open() (*Book, error) {
	repo, err := worktree.Open("")
	if err != nil {
		return nil, err
	}
	db, err := store.OpenOutside("", repo.Contains)
	if err != nil {
		return nil, err
	}
	return &Book{repo: repo, db: db}, nil
}

// Close closes the database.
func (b *Book) Close() error { return b.db.Close() }

func (b *Book) save(call store.Call) error {
	return b.db.WriteDurably(func(tx *store.Tx) error { return tx.SaveCall(call) })
}

// request is the part of a job that a call stores.
type request struct {
	Plan     *plan.Plan        `json:"plan"`
	Config   squad.Config      `json:"config"`
	Worktree string            `json:"worktree"`
	Pinned   map[string]string `json:"pinned"`
}

// Ticket is what a caller follows a call with.
type Ticket struct {
	Run string
	// Joined is set if an earlier call asked for the same, and Ended if that has its verdict.
	Joined, Ended bool
	// seen is the last event that the caller need not be shown.
	seen int64
}

// Submit stores a call for a job whose branches are pinned, and has it driven. If an
// earlier call asked for the same and its answer still holds, the ticket is for that one.
func (b *Book) Submit(ctx context.Context, job squad.Job) (Ticket, error) {
	if err := job.Validate(); err != nil {
		return Ticket{}, err
	}
	asked := request{Plan: job.Plan, Config: job.Config, Worktree: job.Worktree, Pinned: job.Pinned}
	encoded, err := json.Marshal(asked)
	if err != nil {
		return Ticket{}, err
	}
	held, err := lock.Wait(ctx, b.db.NamedLock("calls", b.repo.Common))
	if err != nil {
		return Ticket{}, err
	}
	defer held.Release()

	key := fmt.Sprintf("%x", sha256.Sum256(append([]byte(b.repo.Common), encoded...)))
	ticket, err := b.join(key, job)
	if err != nil || ticket.Ended {
		return ticket, err
	}
	if !ticket.Joined {
		ticket.Run = stored.NewRunID(time.Now())
		call := store.Call{
			Run: ticket.Run, Repo: b.repo.Common, Key: key, Job: string(encoded), Open: true, Created: time.Now(),
		}
		if !job.Config.NoLand {
			call.Target = job.Config.Into
		}
		if err := b.save(call); err != nil {
			return ticket, err
		}
	}
	_, err = b.startDriver(ticket.Run)
	return ticket, err
}

// join returns a ticket for the latest call with a key, or the zero value if a new call is needed.
// It opens that call again if its run waits, since what was in the way may be gone.
func (b *Book) join(key string, job squad.Job) (Ticket, error) {
	call, err := b.db.LatestCall(key)
	if err != nil || call.Run == "" {
		return Ticket{}, err
	}
	ticket := Ticket{Run: call.Run, Joined: true}
	run, err := b.db.Run(call.Run)
	switch {
	case errors.Is(err, store.ErrNotFound) && call.Open:
		return ticket, nil
	case errors.Is(err, store.ErrNotFound) || run.Pruned:
		return Ticket{}, nil
	case err != nil:
		return Ticket{}, err
	}
	steps, err := stored.Steps(b.db, run.ID)
	// A retry may have given the run another commit, and an undo another step.
	differs := func(s sched.Step) bool { return s.Source == "" || s.Source != job.Pinned[s.ID] }
	if err != nil || slices.ContainsFunc(steps, differs) {
		return Ticket{}, err
	}
	ticket.seen, err = b.db.LastSeq(run.ID)
	if err != nil {
		return Ticket{}, err
	}
	switch {
	case canGoOn(run) && call.Open:
		return ticket, nil
	case canGoOn(run):
		call.Open = true
		call.Error = ""
		call.Cause = ""
		return ticket, b.save(call)
	case run.State == store.RunCanceled || slices.ContainsFunc(steps, isCanceled):
		return Ticket{}, nil
	case call.Open:
		return ticket, nil
	}
	head, err := b.repo.Resolve(run.Target)
	if err != nil || head != run.Landed || call.Error != "" {
		return Ticket{}, err
	}
	ticket.Ended = true
	return ticket, nil
}

func isCanceled(s sched.Step) bool { return s.Stage == sched.Canceled }

func canGoOn(run store.Run) bool {
	return slices.Contains([]store.RunState{store.RunRunning, store.RunInterrupted, store.RunWaiting}, run.State)
}

// TakeUpLost starts a driver for each open call that has lost its own, and returns their runs.
func (b *Book) TakeUpLost() ([]string, error) {
	open, err := b.db.OpenCalls(b.repo.Common)
	if err != nil {
		return nil, err
	}
	var runs []string
	for _, call := range open {
		var asked request
		_ = json.Unmarshal([]byte(call.Job), &asked) // a call that was opened again has no job
		if asked.Config.Fleet.Enabled && !machines.Linked() {
			continue
		}
		started, err := b.startDriver(call.Run)
		if err != nil {
			return runs, err
		}
		if started {
			runs = append(runs, call.Run)
		}
	}
	return runs, nil
}
