package store

import (
	"encoding/json"
	"slices"

	"github.com/ralph-squad/ralph/internal/database"
)

// Runs returns the runs of a repository that have begun, newest first. The pruned ones are among them.
func (s *Store) Runs(repo string) ([]Run, error) {
	return database.List(s.db(), (*Run).fields, selectRuns+" WHERE repo = ? AND "+hasBegun+" ORDER BY seq DESC", repo)
}

// RunsOfPlan is Runs for those with the repository, source and target of a run.
func (s *Store) RunsOfPlan(run Run) ([]Run, error) {
	const query = selectRuns + " WHERE repo = ? AND source = ? AND target = ? AND " + hasBegun + " ORDER BY seq DESC"
	return database.List(s.db(), (*Run).fields, query, run.Repo, run.Source, run.Target)
}

// StartingRuns returns the runs of a repository that have not begun, newest first.
func (s *Store) StartingRuns(repo string) ([]Run, error) {
	const query = selectRuns + " WHERE repo = ? AND NOT " + hasBegun + " ORDER BY seq DESC"
	return database.List(s.db(), (*Run).fields, query, repo)
}

// ListedRuns returns the newest runs that a user is shown: those that have begun
// and are not pruned, and those whose base is being checked. Each has an id that
// starts with prefix. A limit of 0 is none.
func (s *Store) ListedRuns(repo, prefix string, limit int) ([]Run, error) {
	return s.listedRuns(repo, "", prefix, limit)
}

func (s *Store) listedRuns(repo, worktree, prefix string, limit int) ([]Run, error) {
	const unrefused = "SELECT id FROM runs INDEXED BY starting_runs WHERE repo = ? AND state = 'starting' AND ended = 0"
	starting, err := database.Values[string](s.db(), unrefused, repo)
	if err != nil {
		return nil, err
	}
	live, err := json.Marshal(slices.DeleteFunc(starting, func(id string) bool { return !s.Live(id) }))
	if err != nil {
		return nil, err
	}
	if limit == 0 {
		limit = -1
	}
	const query = selectRuns + " WHERE repo = ? AND NOT pruned AND instr(id, ?) = 1 " +
		"AND (? IN ('', worktree) OR worktree = '') " +
		"AND (" + hasBegun + " OR id IN (SELECT value FROM json_each(?))) ORDER BY seq DESC LIMIT ?"
	return database.List(s.db(), (*Run).fields, query, repo, prefix, worktree, string(live), limit)
}
