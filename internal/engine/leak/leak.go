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
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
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
	// Line is set for a leak in a file.
	Line int
}

// Found is what Find has found in some work.
type Found struct {
	Leaks []Leak
	// InHistory is set if no edit of the files would take all of them out.
	InHistory bool
}

// Doubt returns the doubt that the leaks raise. It has no line numbers, so that it reads the
// same on a merged tree, and an approval of it can be recognised there.
func (f Found) Doubt() sched.Doubt {
	told := f.list(func(l Leak) string { return l.Place })
	return sched.Doubt{Kind: sched.Secret, Text: "it adds " + told}
}

// Failure returns what a worker is told, so that it can take the secrets out.
func (f Found) Failure() *work.Failure {
	told := f.list(func(l Leak) string {
		if l.Line == 0 {
			return l.Place
		}
		return fmt.Sprintf("%s:%d", l.Place, l.Line)
	})
	return &work.Failure{
		Summary: "it adds a secret: " + told,
		Advice: "Take the value out. Read it from the environment, or write a placeholder. " +
			"If it is no secret and has to stay, leave it and say why: a person will then decide.",
	}
}

func (f Found) list(place func(Leak) string) string {
	var told []string
	for _, l := range f.Leaks {
		told = append(told, l.Origin+" in "+place(l))
	}
	slices.Sort(told)
	return text.List(slices.Compact(told), 5)
}

// Find returns where the work has a masked value that no file of its base has. It
// reads the changed files and their names, and all of the history that lands.
func Find(ctx context.Context, repo *worktree.Repo, secrets *secret.Masker, w Work) (Found, error) {
	if secrets.Longest() == 0 {
		return Found{}, nil
	}
	s := search{repo: repo, secrets: secrets, base: w.Base, inBase: map[string]bool{}}
	files, err := repo.ChangedFiles(w.Base, w.Snapshot)
	if err != nil {
		return Found{}, err
	}
	if w.History == "" {
		err = s.searchFiles(ctx, files, "")
		return s.Found, err
	}
	history, err := repo.FilesSince(w.Base, w.History)
	if err != nil {
		return Found{}, err
	}
	// A version that both have is named as the file it is.
	inHistory := blobsOf(history)
	inFiles := blobsOf(files)
	var both, onlyFiles []worktree.File
	for _, file := range files {
		if inHistory[file.Blob] {
			both = append(both, file)
		} else {
			onlyFiles = append(onlyFiles, file)
		}
	}
	history = slices.DeleteFunc(history, func(file worktree.File) bool { return inFiles[file.Blob] })
	err = errors.Join(
		s.searchFiles(ctx, both, ""),
		s.searchFiles(ctx, history, "an earlier commit's "),
		s.searchMessages(w.History))
	s.InHistory = len(s.Leaks) > 0
	err = errors.Join(err, s.searchFiles(ctx, onlyFiles, ""))
	return s.Found, err
}

func blobsOf(files []worktree.File) map[string]bool {
	blobs := map[string]bool{}
	for _, file := range files {
		blobs[file.Blob] = true
	}
	return blobs
}

// search is one call of Find.
type search struct {
	Found
	repo    *worktree.Repo
	secrets *secret.Masker
	base    string
	// inBase says of each value that has been looked up whether the base has it.
	inBase map[string]bool
}

func (s *search) searchFiles(ctx context.Context, files []worktree.File, whose string) error {
	var errs []error
	err := s.repo.ReadAsPushed(ctx, files, func(file worktree.File, content io.Reader) {
		errs = append(errs,
			s.searchLine(file.Path, "the name of "+whose+file.Path),
			s.searchText(content, whose+file.Path))
	})
	return errors.Join(append(errs, err)...)
}

func (s *search) searchMessages(commit string) error {
	messages, err := s.repo.MessagesSince(s.base, commit)
	for _, message := range messages {
		err = errors.Join(err, s.searchLine(message.Text, "the message of commit "+text.ShortCommit(message.Commit)))
	}
	return err
}

// searchLine is searchText for a short text, whose lines nobody counts.
func (s *search) searchLine(line, place string) error {
	if s.secrets.Mask(line) == line {
		return nil
	}
	first := len(s.Leaks)
	err := s.searchText(strings.NewReader(line), place)
	for i := first; i < len(s.Leaks); i++ {
		s.Leaks[i].Line = 0
	}
	return err
}

// searchText notes a leak for each value in a text that the base does not have.
func (s *search) searchText(content io.Reader, place string) error {
	found, err := s.secrets.Search(content)
	if err != nil {
		return err
	}
	for _, f := range found {
		old, known := s.inBase[f.Value]
		if !known {
			old, err = s.baseHolds(f.Value)
			if err != nil {
				return err
			}
			s.inBase[f.Value] = old
		}
		if !old {
			place := text.Line(s.secrets.Mask(place), 300)
			s.Leaks = append(s.Leaks, Leak{Origin: f.Origin, Place: place, Line: f.Line})
		}
	}
	return nil
}

func (s *search) baseHolds(value string) (bool, error) {
	held, err := s.repo.HoldsText(s.base, value)
	if held || err != nil {
		return held, err
	}
	files, err := s.repo.Files(s.base)
	return slices.ContainsFunc(files, func(file worktree.File) bool { return strings.Contains(file.Path, value) }), err
}
