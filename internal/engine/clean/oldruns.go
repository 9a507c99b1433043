package clean

import (
	"os"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/store"
)

// removeOldRuns removes the logs and records of old runs, and adds their ids to
// cleaned. A run that a plan's next run would read is pruned, and any other is deleted.
func (s *Cleaner) removeOldRuns(isOld func(store.Run) bool, cleaned *Cleaned) error {
	runs, err := s.DB.Runs(s.Repo.Common)
	if err != nil {
		return err
	}
	branches, err := s.Repo.Branches("ralph/")
	if err != nil {
		return err
	}
	branchesOf := groupByRun(branches)
	mayGo := func(run store.Run) bool {
		takenFolders, _ := os.ReadDir(s.DB.TakenDir(run.ID)) // there is no such folder until a step is taken
		holdsWork := len(branchesOf[run.ID])+len(takenFolders) > 0
		return isOld(run) && !run.Unfinished() && run.Landing == "" && !holdsWork
	}
	stillRead := rerun.StillRead(runs, mayGo)

	due, err := s.DB.StartingRuns(s.Repo.Common)
	if err != nil {
		return err
	}
	for _, run := range runs {
		switch {
		case run.Pruned && stillRead[run.ID]:
		case mayGo(run):
			due = append(due, run)
		case isOld(run):
			cleaned.KeptRuns = append(cleaned.KeptRuns, run.ID)
		}
	}
	for batch := range slices.Chunk(due, cleanBatch) {
		err := s.withStoppedRuns(batch, func(stopped []store.Run) error {
			// A run may have been resumed before its lock was taken.
			stopped = slices.DeleteFunc(stopped, func(run store.Run) bool { return !mayGo(run) })
			return s.removeRuns(stopped, stillRead, cleaned)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Cleaner) removeRuns(runs []store.Run, stillRead map[string]bool, cleaned *Cleaned) error {
	var toPrune, toDelete []string
	for _, run := range runs {
		if stillRead[run.ID] {
			toPrune = append(toPrune, run.ID)
		} else {
			toDelete = append(toDelete, run.ID)
		}
	}
	err := s.DB.Write(func(tx *store.Tx) error {
		if err := tx.PruneRuns(toPrune); err != nil {
			return err
		}
		return tx.DeleteRuns(toDelete)
	})
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := os.RemoveAll(s.DB.RunDir(run.ID)); err != nil {
			return err
		}
		if !run.Pruned {
			cleaned.Runs = append(cleaned.Runs, run.ID)
		}
	}
	return nil
}
