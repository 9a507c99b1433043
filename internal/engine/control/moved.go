package control

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// FollowMove gives a repository that has no runs those that it had before its folder was renamed or moved.
func (c *Control) FollowMove() error {
	if known, err := c.DB.HasRuns(c.Repo.Common); known || err != nil {
		return err
	}
	places, err := c.DB.Repos()
	if err != nil {
		return err
	}
	for _, former := range places {
		if _, err := os.Stat(former); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		runs, err := c.DB.Runs(former)
		if err != nil {
			return err
		}
		if !c.areOurs(runs) {
			continue
		}
		repo, err := c.Repo.ForRun("moved")
		if err != nil {
			return err
		}
		if err := repo.Relink(c.DB.Home(), former); err != nil {
			return err
		}
		return c.DB.MoveRepo(former, c.Repo.Common)
	}
	return nil
}

// areOurs reports whether the runs of a place that is gone are this repository's. A run's branch
// shows it, since no clone has that. With no work left to lose, a commit that has landed will do.
func (c *Control) areOurs(runs []store.Run) bool {
	if len(runs) == 0 || c.DB.Live(runs[0].ID) {
		return false
	}
	if _, err := c.Repo.Tree(runs[0].Base); err != nil {
		return false
	}
	branches, _ := c.Repo.Branches("ralph/") // what cannot be read shows nothing
	for branch := range branches {
		if slices.ContainsFunc(runs, func(run store.Run) bool { return run.ID == stored.RunOfBranch(branch) }) {
			return true
		}
	}
	landed := slices.IndexFunc(runs, func(run store.Run) bool { return run.Tip == run.Landed && run.Tip != run.Base })
	if landed < 0 || slices.ContainsFunc(runs, store.Run.Unfinished) {
		return false
	}
	_, err := c.Repo.Tree(runs[landed].Tip)
	return err == nil
}
