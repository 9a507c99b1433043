package clean

import (
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/store"
)

// removeAllTaken deletes the worktrees that people have taken from this
// repository's runs for which of is true, but for those of a live one.
func (s *Cleaner) removeAllTaken(of func(store.Run) bool) error {
	entries, _ := os.ReadDir(s.DB.TakenDir("")) // there is no such folder until a step is taken
	for _, entry := range entries {
		run, err := s.DB.Run(entry.Name())
		if err != nil || run.Repo != s.Repo.Common || !of(run) || s.DB.Live(run.ID) {
			continue
		}
		if err := s.removeTaken(run.ID); err != nil {
			return err
		}
	}
	return nil
}

// removeTaken deletes the worktrees that people have taken from a run.
func (s *Cleaner) removeTaken(run string) error {
	entries, _ := os.ReadDir(s.DB.TakenDir(run)) // most runs have no such folder
	for _, entry := range entries {
		if entry.IsDir() {
			if err := s.Repo.RemoveWorktree(filepath.Join(s.DB.TakenDir(run), entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.DB.TakenDir(run))
}
