// Package leak finds the secrets that a piece of work would add to a branch.
package leak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/worktree"
)

// Work is what would land on top of Base.
type Work struct {
	Base     string
	Snapshot string
	// History is a commit whose own history lands too, as a branch's does.
	History string
}

// Leak is a secret in some work. It does not have the value.
type Leak struct {
	// Origin says where the value comes from, and Place where the work has it.
	Origin string
	Place  string
	// InHistory is set if no edit of the files would take it out.
	InHistory bool
}

// Leaks holds all that Find has found in some work.
type Leaks []Leak

// InHistory reports whether no edit of the files would take all of them out.
func (leaks Leaks) InHistory() bool {
	return slices.ContainsFunc(leaks, func(l Leak) bool { return l.InHistory })
}

// String lists the leaks, as in "a value of .env in config.js:3".
func (leaks Leaks) String() string {
	var told []string
	for _, l := range leaks {
		told = append(told, l.Origin+" in "+l.Place)
	}
	return text.List(text.Distinct(told), 5)
}

// Find returns where the work has a masked value that no file of its base has. It
// reads the changed files and their names, and all of the history that lands.
func Find(ctx context.Context, repo *worktree.Repo, secrets *secret.Masker, w Work) (Leaks, error) {
	if secrets.Longest() == 0 {
		return nil, nil
	}
	s := search{repo: repo, secrets: secrets, base: w.Base, inBase: map[string]bool{}}
	files, err := repo.ChangedFiles(w.Base, w.Snapshot)
	if err != nil {
		return nil, err
	}
	if err := s.searchNames(files); err != nil {
		return nil, err
	}
	inFile := func(file worktree.File, line int) Leak { return Leak{Place: fmt.Sprintf("%s:%d", file.Path, line)} }
	if err := s.searchObjects(ctx, files, inFile); err != nil || w.History == "" {
		return s.leaks, err
	}
	history, err := repo.ObjectsSince(w.Base, w.History)
	if err != nil {
		return nil, err
	}
	err = s.searchObjects(ctx, history, inHistory)
	return s.leaks, err
}

func inHistory(object worktree.File, _ int) Leak {
	if object.Path == "" {
		return Leak{Place: "the branch's history (`git show " + text.ShortCommit(object.Blob) + "`)", InHistory: true}
	}
	return Leak{Place: "the branch's history of " + object.Path, InHistory: true}
}

// search is one call of Find.
type search struct {
	repo    *worktree.Repo
	secrets *secret.Masker
	base    string
	// inBase says of each value that has been looked up whether the base has it.
	inBase map[string]bool
	leaks  Leaks
}

func (s *search) searchNames(files []worktree.File) error {
	for _, file := range files {
		if s.secrets.Mask(file.Path) == file.Path {
			continue
		}
		old, err := s.repo.HasPath(s.base, file.Path)
		if err == nil && !old {
			err = s.searchText(strings.NewReader(file.Path), func(int) Leak {
				return Leak{Place: "the name of " + file.Path}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) searchObjects(ctx context.Context, objects []worktree.File, at func(worktree.File, int) Leak) error {
	var searchErr error
	err := s.repo.ReadAsPushed(ctx, objects, func(object worktree.File, content io.Reader) {
		if searchErr == nil {
			searchErr = s.searchText(content, func(line int) Leak { return at(object, line) })
		}
	})
	return errors.Join(err, searchErr)
}

// searchText notes a leak for each value in a text that the base does not have.
func (s *search) searchText(content io.Reader, at func(line int) Leak) error {
	found, err := s.secrets.Search(content)
	if err != nil {
		return err
	}
	for _, f := range found {
		old, known := s.inBase[f.Value]
		if !known {
			old, err = s.repo.HoldsText(s.base, f.Value)
			if err != nil {
				return err
			}
			s.inBase[f.Value] = old
		}
		if !old {
			l := at(f.Line)
			l.Origin = f.Origin
			l.Place = text.Line(s.secrets.Mask(l.Place), 300)
			s.leaks = append(s.leaks, l)
		}
	}
	return nil
}
