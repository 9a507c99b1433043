package squad

import (
	"encoding/json"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/regenerate"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// spentBranches knows which of a run's branches hold nothing that the target
// lacks, or only earlier attempts at what it has.
type spentBranches struct {
	repo *worktree.Repo
	run  string
	// all is set for a run that has no work of its own.
	all bool
	// target is the target's commit. If it is empty, no branch is spent.
	target string
	// tip is the run's tip, if the target holds all of its work.
	tip string
	// stepIsIn holds the ids of the steps whose work the target has.
	stepIsIn map[string]bool
	attempts map[string]store.Attempt
}

func (s *Squad) findSpentBranches(run store.Run) (spentBranches, error) {
	spent := spentBranches{repo: s.repo, run: run.ID, stepIsIn: map[string]bool{}, attempts: map[string]store.Attempt{}}
	steps, err := stored.Steps(s.db, run.ID)
	if err != nil {
		return spent, err
	}
	// A report on branches against a remote's can never land.
	local, err := s.repo.Branch(run.Target)
	if err != nil {
		return spent, err
	}
	var cfg Config
	spent.all = local == "" && json.Unmarshal([]byte(run.Config), &cfg) == nil && cfg.onlyReportsOnAll(steps)
	spent.target, err = s.repo.Resolve(run.Target)
	if err != nil || spent.all || spent.target == "" {
		return spent, err
	}

	found, err := rerun.Trace(s.repo, run, steps, spent.target)
	if err != nil {
		return spent, err
	}
	if found.Whole {
		spent.tip = run.Tip
	}
	for _, step := range steps {
		spent.stepIsIn[step.ID] = step.Stage.Complete() && (step.Commit == "" || found.Holds(step.ID))
	}
	attempts, err := s.db.Attempts(run.ID)
	for _, attempt := range attempts {
		spent.attempts[attempt.Branch] = attempt
	}
	return spent, err
}

// includes reports whether a branch of the run, now at commit, is spent.
func (b spentBranches) includes(branch, commit string) (bool, error) {
	if regenerate.IsScratchBranch(b.run, branch) {
		return true, nil
	}
	if b.all || b.target == "" {
		return b.all, nil
	}
	// The commits that a worker made itself are on a branch beside its attempt's.
	attemptBranch, isWorkersOwn := strings.CutSuffix(branch, "-commits")
	attempt, isAttempt := b.attempts[attemptBranch]
	switch {
	case isAttempt && isWorkersOwn:
		return b.stepIsIn[attempt.Task], nil
	case isAttempt && attempt.Snapshot == commit && b.stepIsIn[attempt.Task]:
		return true, nil
	case isAttempt && attempt.Snapshot == commit:
		changed, err := b.repo.ChangedPaths(attempt.Base, commit)
		return err == nil && len(changed) == 0, nil
	case commit == b.tip:
		return true, nil
	}
	return b.repo.IsAncestor(commit, b.target)
}
