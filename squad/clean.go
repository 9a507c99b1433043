package squad

import (
	"time"

	"github.com/ralph-squad/ralph/internal/engine/clean"
)

// Clean removes the worktrees that no run is using, and the branches of runs
// that have ended. Work that has not landed goes only with force, which also
// cancels a run that could have gone on. Live runs, logs and records stay.
func (s *Squad) Clean(force bool) (Cleaned, error) {
	return s.cleaner().Clean(force)
}

// CleanOlderThan is Clean, and then removes the logs and records of the runs that
// ended more than age ago and have no branch left. Force applies to runs of that
// age only. What a plan has landed is still known, so that it does not run again.
func (s *Squad) CleanOlderThan(age time.Duration, force bool) (Cleaned, error) {
	return s.cleaner().CleanOlderThan(age, force)
}

func (s *Squad) cleaner() *clean.Cleaner { return &clean.Cleaner{Repo: s.repo, DB: s.db} }
