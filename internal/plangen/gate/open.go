package gate

import (
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/worktree"
)

// Caller is the worktree in which the command was typed.
type Caller struct{ repo *worktree.Repo }

// Here returns the caller in the current folder.
func Here() (Caller, error) {
	repo, err := worktree.Open("")
	return Caller{repo: repo}, err
}

// Job is the package's Job for the caller's repository.
func (c Caller) Job(args []string, cfg squad.Config, fix bool) (squad.Job, error) {
	return Job(c.repo, args, cfg, fix)
}

// OwnJob returns the job that lands the caller's own commit on cfg.Into, and what the caller
// should know about it.
func (c Caller) OwnJob(cfg squad.Config, fix bool) (job squad.Job, warnings []string, err error) {
	if c.repo.Top == "" {
		return job, nil, errors.New("this is no worktree, so it has nothing to land: name a branch")
	}
	left, err := c.repo.Status()
	switch {
	case err != nil:
		return job, nil, err
	case left.Operation != "":
		return job, nil, fmt.Errorf("%s is under way in this worktree: finish it first", left.Operation)
	case len(left.Edited) > 0:
		return job, nil, fmt.Errorf("only commits can land, and this worktree has uncommitted edits to %s: "+
			"commit them, and call again", text.List(left.Edited, 5))
	case len(left.Untracked) > 0:
		warnings = append(warnings, "git does not track "+text.List(left.Untracked, 5)+", which will not land")
	}
	step, err := c.ownStep(cfg.Into)
	if err != nil {
		return job, nil, err
	}
	job, err = jobOf(c.repo, []plan.Step{step}, cfg, fix)
	return job, warnings, err
}

// ownStep returns the step for the caller's branch. On a detached HEAD it is named after the commit.
func (c Caller) ownStep(target string) (plan.Step, error) {
	branch, err := c.repo.CurrentBranch()
	if err != nil {
		return plan.Step{}, err
	}
	commit, err := c.repo.Resolve("HEAD")
	switch {
	case err != nil:
		return plan.Step{}, err
	case commit == "":
		return plan.Step{}, fmt.Errorf("the branch %s has no commit yet: make one with `git commit` first", branch)
	case branch == target:
		return plan.Step{}, fmt.Errorf("this worktree is on %s, the branch to merge into: name a branch to merge, "+
			"or check and push this one with --into origin/%[1]s", branch)
	case branch != "":
		return stepFor(branch), nil
	}
	step := stepFor(text.ShortCommit(commit))
	step.Branch = "HEAD"
	return step, nil
}
