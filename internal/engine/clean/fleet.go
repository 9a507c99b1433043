package clean

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// cleanFleets removes from the fleet's remote the refs of the runs that will not go on.
func (c cleaning) cleanFleets(runs []store.Run) error {
	// One that was refused has sent its base ahead.
	neverBegun, err := c.DB.StartingRuns(c.Repo.Common)
	if err != nil {
		return err
	}
	for _, run := range slices.Concat(runs, neverBegun) {
		if _, err := os.Stat(stored.FleetFile(c.DB, run.ID)); err != nil {
			continue
		}
		err := c.withStoppedRuns([]store.Run{run}, func(stopped []store.Run) error {
			if len(stopped) == 0 || stopped[0].Unfinished() && !c.force(stopped[0]) {
				return nil
			}
			return c.cleanFleet(stopped[0])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// cleanFleet removes a run's refs from the fleet's remote. The work that they
// hold has reached the run's branches. The caller holds the run's lock.
func (s *Cleaner) cleanFleet(run store.Run) error {
	folder, err := stored.FleetFolder(s.DB, run.ID)
	if folder == "" || err != nil {
		return err
	}
	cfg, err := stored.Config(run)
	if err != nil {
		return err
	}
	if err := fleet.Clean(context.Background(), s.Repo.Exchange(cfg.Fleet.Remote), folder); err != nil {
		return fmt.Errorf("remove run %s from the fleet's remote: %w. If that remote is gone, delete %s",
			run.ID, err, stored.FleetFile(s.DB, run.ID))
	}
	return os.Remove(stored.FleetFile(s.DB, run.ID))
}
