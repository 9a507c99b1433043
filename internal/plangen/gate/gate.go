// Package gate makes the plan that merges branches which exist already.
package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/worktree"
)

// Job returns the job that verifies and merges the branches that args name, in
// that order. With fix, an agent has cfg.Attempts tries at each that fails.
func Job(repo *worktree.Repo, args []string, cfg squad.Config, fix bool) (job squad.Job, err error) {
	target := strings.TrimPrefix(cfg.Into, "refs/heads/")
	if target == "" {
		target, err = repo.CurrentBranch()
		if err != nil {
			return job, err
		}
	}
	var steps []plan.Step
	for _, arg := range args {
		named, err := expand(repo, arg, target)
		if err != nil {
			return job, err
		}
		for _, branch := range named {
			if !slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Branch == branch }) {
				steps = append(steps, stepFor(branch))
			}
		}
	}
	return jobOf(repo, steps, cfg, fix)
}

func stepFor(branch string) plan.Step {
	return plan.Step{ID: branch, Title: "Merge " + branch, Branch: branch}
}

// jobOf returns the job that merges each step's branch as it is now.
func jobOf(repo *worktree.Repo, steps []plan.Step, cfg squad.Config, fix bool) (job squad.Job, err error) {
	if len(cfg.Gate)+len(cfg.MergeGate) == 0 {
		return job, errors.New("there is no gate to verify the branches with: " +
			"pass --gate CMD, or set `gate` in .ralph/squad.toml. `--gate true` looks only for conflicts")
	}
	// Verifying a branch as it is counts as its first attempt.
	if !fix {
		cfg.Attempts = 1
		cfg.Review = ""
	} else if cfg.Attempts > 0 {
		cfg.Attempts++
	}
	var ids []string
	pinned := map[string]string{}
	for _, step := range steps {
		ids = append(ids, step.ID)
		pinned[step.ID], err = repo.Resolve(step.Branch)
		if err != nil {
			return job, err
		}
	}
	p := &plan.Plan{Format: plan.FormatRalph, Title: "Merge " + text.List(ids, 3), Steps: steps}
	return squad.Job{Plan: p, Config: cfg, Worktree: repo.Worktree(), Pinned: pinned}, nil
}

// expand returns the branches of a glob, or the one revision that arg is.
func expand(repo *worktree.Repo, arg, target string) ([]string, error) {
	if strings.ContainsAny(arg, "*?[") {
		return match(repo, arg, target)
	}
	if target != "" && (arg == target || repo.BranchOf(arg) == target) {
		return nil, fmt.Errorf("%s is the branch to merge into. To land this worktree's work on the default branch, "+
			"run `ralph squad gate` with no branch. To merge into another, name it with --into BRANCH", arg)
	}
	commit, err := repo.Resolve(arg)
	if commit != "" || err != nil {
		return []string{arg}, err
	}
	return nil, unknownBranch(repo, arg)
}

// unknownBranch returns the error for a name that is no branch, with a suggestion if one is close.
func unknownBranch(repo *worktree.Repo, name string) error {
	local, err := repo.MatchBranches("*", false)
	if err != nil {
		return err
	}
	remote, err := repo.MatchBranches("*", true)
	if err != nil {
		return err
	}
	near := text.Nearest(name, slices.Concat(local, remote))
	if i := slices.IndexFunc(remote, func(branch string) bool { return withoutRemote(branch) == name }); i >= 0 {
		near = remote[i]
	}
	if near != "" {
		return fmt.Errorf("there is no branch %q: did you mean %q?", name, near)
	}
	return fmt.Errorf("there is no branch %q: `git branch --all` lists them, and `git fetch` brings a remote's", name)
}

// match returns the local branches of a glob or, failing those, the
// remote-tracking ones. The target and our own branches are left out.
func match(repo *worktree.Repo, pattern, target string) ([]string, error) {
	for _, remote := range []bool{false, true} {
		names, err := repo.MatchBranches(pattern, remote)
		names = slices.DeleteFunc(names, func(name string) bool {
			short := name
			if remote {
				short = withoutRemote(name)
			}
			isOurs := strings.HasPrefix(short, "ralph/") && !strings.Contains(pattern, "ralph/")
			return name == target || short == target || isOurs
		})
		if len(names) > 0 || err != nil {
			return names, err
		}
	}
	return nil, fmt.Errorf("no branch to merge matches %s: `git branch --all` lists them, "+
		"and a remote's are named like 'origin/feat/*'", text.Quote(pattern))
}

func withoutRemote(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	return rest
}
