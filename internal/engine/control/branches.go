package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// This file looks at the target, and at the branches to merge, before a run begins.

// pinBranches fixes the commit of each branch that the plan is to merge.
func (c *Control) pinBranches(next *newRun) error {
	for _, step := range sched.Pointers(next.steps) {
		if step.Branch == "" {
			continue
		}
		commit := next.job.Pinned[step.ID]
		if commit == "" {
			var err error
			commit, err = c.Repo.Resolve(step.Branch)
			if err != nil {
				return err
			}
		}
		if commit == "" {
			return fmt.Errorf("step %s: %w", step.ID, c.Repo.UnknownBranch(step.Branch))
		}
		step.Pin(commit)
		if err := c.warnOfOtherBranches(next, *step); err != nil {
			return err
		}
	}
	return nil
}

// warnOfOtherBranches names the branches that nobody has asked for, and whose commits a step brings.
func (c *Control) warnOfOtherBranches(next *newRun, step sched.Step) error {
	commits, err := c.Repo.NewCommits(next.row.Base, step.Source)
	if err != nil {
		return err
	}
	others, err := c.Repo.BranchesSharing(commits)
	others = slices.DeleteFunc(others, func(name string) bool {
		return slices.ContainsFunc(next.steps, func(s sched.Step) bool { return s.Branch == name })
	})
	if len(others) > 0 {
		next.warn("%s also holds unmerged commits of %s, and they land with it", step.ID, text.List(others, 5))
	}
	return err
}

// checkTarget warns of a local target that lacks what was fetched for it. It refuses to pay
// agents for work that could not be pushed to a remote one.
func (c *Control) checkTarget(ctx context.Context, next *newRun) error {
	cfg := next.job.Config
	if cfg.NoLand {
		return nil
	}
	if remote, ok := c.Repo.RemoteBranchNamed(next.row.Target); ok {
		if !slices.ContainsFunc(next.steps, func(s sched.Step) bool { return s.MayNeedAgent(cfg.Attempts) }) {
			return nil
		}
		if err := c.Repo.CheckPushing(ctx, remote.Remote, next.row.Base); err != nil {
			return fmt.Errorf("--into: you cannot push to %s: %s\nLog in, or propose the work from a fork with --pr",
				remote.Remote, worktree.RemoteWords(err))
		}
		return nil
	}
	upstream, tracks := c.Repo.Upstream(next.row.Target)
	if !tracks {
		return nil
	}
	fetched, err := c.Repo.LastFetched(upstream)
	if err != nil || fetched == "" {
		return err
	}
	current, err := c.Repo.IsAncestor(fetched, next.row.Base)
	if err == nil && !current {
		next.warn("%s is behind %s, whose new commits are not checked: to land there, pass --into %[2]s",
			next.row.Target, upstream)
	}
	return err
}
