package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// FindRun returns a run of a repository as a user names it: by its id, or by
// the start or end of that. An empty name means the latest.
func (s *Store) FindRun(repo, name string) (Run, error) {
	if name == "" {
		run, err := s.LatestRun(repo)
		if errors.Is(err, ErrNotFound) {
			err = notFound("this repository has no runs yet: start one with `ralph squad run PLAN`")
		}
		return run, err
	}
	run, err := s.Run(name)
	if err == nil && run.Repo != repo {
		return run, notFound("run %s belongs to the repository %s: name that with -C", name, strings.TrimSuffix(run.Repo, "/.git"))
	} else if !errors.Is(err, ErrNotFound) {
		return run, err
	}
	runs, err := s.Runs(repo)
	if err != nil {
		return run, err
	}
	var matches []string
	for _, candidate := range runs {
		if strings.HasPrefix(candidate.ID, name) || strings.HasSuffix(candidate.ID, name) {
			run, matches = candidate, append(matches, candidate.ID)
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

// FindTask returns a task of a run, or an error that suggests the nearest id.
func (s *Store) FindTask(run, id string) (Task, error) {
	const alias = "coalesce(nullif(notes, '') ->> '$.alias', '')"
	fields := func(k *Task) []any { return append(k.fields(), &k.Alias) }
	task, err := one(s, fields, "SELECT "+taskColumns+", "+alias+" FROM tasks WHERE run = ? AND id = ?", run, id)
	if task.Run = run; !errors.Is(err, ErrNotFound) {
		return task, err
	}
	ids, err := list(s, func(id *string) []any { return []any{id} }, "SELECT id FROM tasks WHERE run = ? ORDER BY position", run)
	if err != nil {
		return task, err
	}
	return task, s.UnknownTask(run, id, ids)
}

// UnknownTask explains that id is none of a run's ids, and suggests the nearest.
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
