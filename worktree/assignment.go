package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/internal/base/glob"
)

// Assignment says where the work in a slot is to be saved. It is on disk while
// a worker has the slot, so that whoever takes the slot after a crash saves the
// work before anything else.
type Assignment struct {
	Run     string   `json:"run"`
	Branch  string   `json:"branch"`
	Message string   `json:"message"`
	Parents []string `json:"parents"`

	// The rest is filled in by Assign.
	Start string `json:"start"`
	// Skip holds the globs of what is in the slot but is no work.
	Skip []string `json:"skip,omitempty"`
	// Cache holds the globs of the caches.
	Cache []string `json:"cache,omitempty"`

	// Snapshot notes these before it clears away the signs of them.
	Head  string `json:"head,omitempty"`
	Fault string `json:"fault,omitempty"`
}

// Assign hands the slot to a worker. From here on, only Snapshot may change it.
func (s *Slot) Assign(a Assignment) error {
	a.Start = s.commit
	a.Cache = s.files.cache
	a.Skip = nil
	if s.pool.furnishes() {
		s.files.root.walk("", func(path string, n *node) bool {
			furniture := (n.Origin == fromCopy || n.Origin == fromSetup) && (!n.Folder || len(n.Children) > 100)
			if furniture {
				a.Skip = append(a.Skip, glob.Escape(path))
			}
			return !furniture
		})
	}
	return s.note(a)
}

func (s *Slot) note(a Assignment) error {
	content, err := json.Marshal(a)
	if err == nil {
		err = replaceFile(s.file("assignment"), content)
	}
	if err == nil {
		s.assigned = &a
	}
	failpoint.Reach("after a worktree is assigned")
	return err
}

// discharge puts the work on its branch, which ends the assignment.
func (s *Slot) discharge(commit string) error {
	if err := s.repo.SetBranch(s.assigned.Branch, commit); err != nil {
		return err
	}
	s.assigned = nil
	return os.Remove(s.file("assignment"))
}

func readAssignment(path string) (*Assignment, error) {
	content, err := os.ReadFile(path)
	// An empty file is what a power cut leaves of one that had only just been made.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil, nil
	}
	var a Assignment
	if err == nil {
		err = json.Unmarshal(content, &a)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return &a, nil
}

// rescue saves the work that a dead process left in the slot, if there is any.
func (s *Slot) rescue() error {
	a, err := readAssignment(s.file("assignment"))
	if a == nil {
		return err
	}
	saved, err := s.repo.Branch(a.Branch)
	if err != nil {
		return err
	}
	// Without its first commit, this is another repository at the same path.
	if start, _ := s.repo.Resolve(a.Start); saved != "" || start == "" {
		return os.Remove(s.file("assignment"))
	}
	files, err := s.repo.changes("", a.Start)
	if err != nil {
		return err
	}
	cache := s.files.cache
	defer func() {
		s.files.cache = cache
		s.files.skip = nil
		s.commit = ""
	}()
	s.files.root = &node{Folder: true}
	s.files.cache = a.Cache
	s.files.skip = slices.Clone(a.Skip)
	s.assigned, s.commit, s.head = a, a.Start, a.Parents[0]
	for _, file := range files {
		if file.mode == filemode.Submodule {
			s.files.skip = append(s.files.skip, glob.Escape(file.path))
		} else {
			s.files.expect(file.path, fromTree)
		}
	}
	err = errors.Join(removeAll(s.file("index")), removeAll(s.file("index.lock")), s.repo.UnlockBranches(a.Branch+".lock"))
	if err == nil {
		_, err = s.repo.run(context.Background(), call{dir: s.repo.Common, env: []string{"GIT_INDEX_FILE=" + s.file("index")},
			options: append([]string{"--git-dir", s.repo.Common}, inSlot...), args: []string{"read-tree", a.Start}})
	}
	if err == nil {
		_, err = s.Snapshot()
	}
	return err
}

// Assigned reports whether the slot holds work that Snapshot has yet to save.
func (s *Slot) Assigned() bool { return s.assigned != nil }
