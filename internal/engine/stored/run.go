package stored

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// NewRunID returns the id of a run that is created now.
func NewRunID(now time.Time) string {
	return now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

// Progress returns the part of a run's row that merges change.
func Progress(run store.Run) sched.Progress {
	return sched.Progress{
		Tip:         run.Tip,
		TargetBase:  run.Landed,
		Landing:     run.Landing,
		Red:         run.Red,
		Block:       queue.Block{Kind: queue.BlockKind(run.Block), Reason: run.WhyNotLanded},
		LastChecked: run.LastChecked,
	}
}

// WithProgress returns a run's row with that part replaced.
func WithProgress(run store.Run, p sched.Progress) store.Run {
	run.Tip = p.Tip
	run.Landed = p.TargetBase
	run.Landing = p.Landing
	run.Red = p.Red
	run.LastChecked = p.LastChecked
	return WithBlock(run, p.Block)
}

// WithBlock returns a run's row with another block.
func WithBlock(run store.Run, block queue.Block) store.Run {
	run.Block = string(block.Kind)
	run.WhyNotLanded = block.Reason
	return run
}

// BranchPrefix returns the start of the names of all of a run's branches.
func BranchPrefix(run string) string { return "ralph/" + run + "/" }

// RunOfBranch returns the id of the run whose BranchPrefix a branch has, or "".
func RunOfBranch(name string) string {
	run, _, _ := strings.Cut(strings.TrimPrefix(name, "ralph/"), "/")
	if !strings.HasPrefix(name, BranchPrefix(run)) {
		return ""
	}
	return run
}

// AttemptBranch returns the branch for the snapshot of a step's latest attempt.
func AttemptBranch(run string, s sched.Step) string {
	return fmt.Sprintf("%s%s-try-%d", BranchPrefix(run), named(s).Slug(), s.Attempt.Number)
}

// SectionBranch returns the branch for the work that has been gathered into a whole.
func SectionBranch(run string, whole sched.Step) string {
	return BranchPrefix(run) + Slug(whole) + "-gathered"
}

// AttemptLog returns the name of the log of a step's latest attempt.
func AttemptLog(s sched.Step) string { return named(s).LogName(s.Attempt.Number) }

// Slug returns the step's part in the names of its branches and files.
func Slug(s sched.Step) string { return named(s).Slug() }

func named(s sched.Step) store.Task { return store.Task{ID: s.ID, Alias: s.Alias} }

// Landing describes the move of the target that a run intends.
func Landing(db *store.Store, run store.Run) worktree.Landing {
	return worktree.Landing{
		Branch:  run.Target,
		From:    run.Landed,
		To:      run.Landing,
		Witness: filepath.Join(db.RunDir(run.ID), "landing"),
		Lock:    db.NamedLock("landing", run.Repo),
	}
}

// Log stores an event of the whole run.
func Log(db *store.Store, run string, kind store.Kind, text string) error {
	return db.Write(func(tx *store.Tx) error { return tx.AddMessage(store.Message{Run: run, Kind: kind, Text: text}) })
}
