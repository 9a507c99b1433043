package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/database"
)

// FindRun returns the run of a repository that a user means by name: its whole id, or
// the start or end of its id. An empty name means the latest run. The run may be one
// that has not begun.
func (s *Store) FindRun(repo, name string) (Run, error) {
	if name == "" {
		return s.LatestRun(repo, "")
	}
	run, err := database.One(s.db(), (*Run).fields, selectRuns+" WHERE id = ?", name)
	if err == nil && run.Repo != repo {
		return run, notFound("run %s belongs to the repository %s: name that with -C",
			name, strings.TrimSuffix(run.Repo, "/.git"))
	}
	if !errors.Is(err, ErrNotFound) {
		return run, err
	}
	runs, err := database.List(s.db(), (*Run).fields,
		selectRuns+" WHERE repo = ? AND NOT pruned AND instr(id, ?) > 0 ORDER BY seq DESC", repo, name)
	if err != nil {
		return run, err
	}
	var matches []string
	for _, candidate := range runs {
		if strings.HasPrefix(candidate.ID, name) || strings.HasSuffix(candidate.ID, name) {
			run = candidate
			matches = append(matches, candidate.ID)
		}
	}
	switch len(matches) {
	case 0:
		return run, notFound("this repository has no run %q: `ralph squad list` shows its runs", name)
	case 1:
		return run, nil
	}
	return run, fmt.Errorf("%q may mean %s: give more of the id", name, text.List(matches, 3))
}

// LatestRun returns the newest of those ListedRuns that are of a worktree, as IsOf has it.
func (s *Store) LatestRun(repo, worktree string) (Run, error) {
	own, err := s.listedRuns(repo, worktree, "", 1)
	if err != nil {
		return Run{}, err
	}
	if len(own) > 0 {
		return own[0], nil
	}
	others, err := s.ListedRuns(repo, "", 1)
	switch {
	case err != nil:
		return Run{}, err
	case len(others) > 0:
		return Run{}, notFound("this worktree has no runs yet: name one of another worktree, such as %s. "+
			"`ralph squad list` shows them all", others[0].ID)
	}
	return Run{}, notFound("this repository has no runs yet: start one with `ralph squad run PLAN`")
}

// FindTask returns a task of a run, or an error that suggests the nearest id.
func (s *Store) FindTask(run, id string) (Task, error) {
	const alias = "coalesce(nullif(notes, '') ->> '$.alias', '')"
	fields := func(k *Task) []any { return append(k.fields(), &k.Alias) }
	const query = "SELECT " + taskColumns + ", " + alias + " FROM tasks WHERE run = ? AND id = ?"
	task, err := database.One(s.db(), fields, query, run, id)
	task.Run = run
	if !errors.Is(err, ErrNotFound) {
		return task, err
	}
	ids, err := database.Values[string](s.db(), "SELECT id FROM tasks WHERE run = ? ORDER BY position", run)
	if err != nil {
		return task, err
	}
	return task, s.UnknownTask(run, id, ids)
}

// UnknownTask returns the error for an id that is not among ids, the tasks of a run.
// It suggests what the user may have meant.
func (s *Store) UnknownTask(run, id string, ids []string) error {
	if _, err := s.Run(id); err == nil {
		return notFound("%s is a run, not a step: name it with --run", id)
	}
	if near := text.Nearest(id, ids); near != "" {
		return notFound("run %s has no step %q: did you mean %q?", run, id, near)
	}
	return notFound("run %s has no step %q: its steps are %s", run, id, text.List(ids, 10))
}

// notFoundError is ErrNotFound in words for a user.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

func notFound(format string, args ...any) error { return notFoundError(fmt.Sprintf(format, args...)) }
