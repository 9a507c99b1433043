package clean

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/driver"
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
	// sections holds the branches with the gathered work of sections that the target has.
	sections []string
}

// targetState is where a target stands, and which branches of runs it holds.
type targetState struct {
	isLocalBranch bool
	// commit is empty if the target is gone.
	commit string
	// merged holds the commits of those branches.
	merged map[string]bool
}

// targetCache holds the state of each target, by its name.
type targetCache map[string]targetState

func (cache targetCache) get(repo *worktree.Repo, name string) (targetState, error) {
	target, known := cache[name]
	if known {
		return target, nil
	}
	local, err := repo.Branch(name)
	if err != nil {
		return target, err
	}
	target.isLocalBranch = local != ""
	target.commit, err = repo.Resolve(name)
	if err == nil && target.commit != "" {
		target.merged, err = repo.MergedBranchCommits("ralph/", target.commit)
	}
	cache[name] = target
	return target, err
}

func (c cleaning) findSpentBranches(run store.Run) (spentBranches, error) {
	spent := spentBranches{repo: c.Repo, run: run.ID, stepIsIn: map[string]bool{}, attempts: map[string]store.Attempt{}}
	steps, err := stored.Steps(c.DB, run.ID)
	if err != nil {
		return spent, err
	}
	target, err := c.targets.get(c.Repo, run.Target)
	if err != nil {
		return spent, err
	}
	// A report on branches against a remote's can never land.
	cfg, err := stored.Config(run)
	spent.all = !target.isLocalBranch && err == nil && driver.OnlyReportsOnAll(cfg, steps)
	spent.target = target.commit
	if spent.all || spent.target == "" {
		return spent, nil
	}

	// Mostly the target has the run's own commits, and nothing needs to be traced.
	holdsAll := target.merged[run.Tip]
	var found rerun.Traced
	if !holdsAll {
		found, err = rerun.Trace(c.Repo, run, steps, spent.target)
		if err != nil {
			return spent, err
		}
	}
	if holdsAll || found.Whole {
		spent.tip = run.Tip
	}
	for _, step := range steps {
		spent.stepIsIn[step.ID] = step.Stage.Complete() && (step.Commit == "" || holdsAll || found.Holds(step.ID))
		if step.Whole && spent.stepIsIn[step.ID] {
			spent.sections = append(spent.sections, stored.SectionBranch(run.ID, step))
		}
	}
	attempts, err := c.DB.Attempts(run.ID)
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
	attemptBranch, isWorkersOwn := strings.CutSuffix(branch, worktree.CommitsSuffix)
	attempt, isAttempt := b.attempts[attemptBranch]
	switch {
	case isAttempt && isWorkersOwn:
		return b.stepIsIn[attempt.Task], nil
	case isAttempt && attempt.Snapshot == commit && b.stepIsIn[attempt.Task]:
		return true, nil
	case isAttempt && attempt.Snapshot == commit:
		changed, err := b.repo.ChangedPaths(attempt.Base, commit)
		return err == nil && len(changed) == 0, nil
	case commit == b.tip || slices.Contains(b.sections, branch):
		return true, nil
	}
	return b.repo.IsAncestor(commit, b.target)
}
