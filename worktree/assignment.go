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
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Assignment says where the work in a slot is to be saved. It is on disk while
// a worker has the slot, so that whoever takes the slot after a crash saves the
// work before anything else.
type Assignment struct {
	// Run is the name by which Pool.Rescue finds the slot.
	Run string `json:"run"`
	// Branch gets a commit of the work, with this Message and these Parents.
	Branch  string   `json:"branch"`
	Message string   `json:"message"`
	Parents []string `json:"parents"`
}

// savedAssignment is an Assignment as it is on disk. Its JSON is a stored format.
type savedAssignment struct {
	Assignment

	// Start is the commit that the worker started from.
	Start string `json:"start"`
	// Skip holds the globs of what is in the slot but is no work.
	Skip []string `json:"skip,omitempty"`
	// Cache holds the globs of the caches.
	Cache []string `json:"cache,omitempty"`

	// Head and Fault are saved by Snapshot before it cleans away what showed them.
	Head  string `json:"head,omitempty"`
	Fault string `json:"fault,omitempty"`
}

// Assign hands the slot to a worker. From here on, only Snapshot may change it.
func (s *Slot) Assign(assignment Assignment) error {
	a := savedAssignment{Assignment: assignment, Start: s.commit, Cache: s.files.Cache}
	if s.pool.provisions() {
		s.files.Root.Walk("", func(path string, n *manifest.Node) bool {
			// A large folder is named as a whole, to keep the list short.
			skip := n.Provisioned() && (!n.Folder || len(n.Children) > 100)
			if skip {
				a.Skip = append(a.Skip, glob.Escape(path))
			}
			return !skip
		})
	}
	return s.saveAssignment(a)
}

func (s *Slot) saveAssignment(a savedAssignment) error {
	content, err := json.Marshal(a)
	if err == nil {
		err = disk.ReplaceFile(s.sideFile("assignment"), content)
	}
	if err == nil {
		s.assigned = &a
	}
	failpoint.Reach("after a worktree is assigned")
	return err
}

// finishAssignment puts the work on its branch, which ends the assignment.
func (s *Slot) finishAssignment(commit string) error {
	err := s.directBranch(s.assigned.Branch, commit)
	if err != nil {
		err = s.repo.SetBranch(s.assigned.Branch, commit)
	}
	if err != nil {
		return err
	}
	s.assigned = nil
	return os.Remove(s.sideFile("assignment"))
}

func readAssignment(path string) (*savedAssignment, error) {
	content, err := os.ReadFile(path)
	// An empty file is what a power cut leaves of one that had only just been made.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil, nil
	}
	var a savedAssignment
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
	a, err := readAssignment(s.sideFile("assignment"))
	if a == nil {
		return err
	}
	saved, err := s.repo.Branch(a.Branch)
	if err != nil {
		return err
	}
	// If the worker's start is unknown, this is another repository at the same path.
	start, _ := s.repo.Resolve(a.Start)
	if saved != "" || start == "" {
		return os.Remove(s.sideFile("assignment"))
	}
	files, err := s.repo.changes("", a.Start)
	if err != nil {
		return err
	}
	cache := s.files.Cache
	defer func() {
		s.files.Cache = cache
		s.files.Skip = nil
		s.commit = ""
	}()
	s.files.Root = &manifest.Node{Folder: true}
	s.files.Cache = a.Cache
	s.files.Skip = slices.Clone(a.Skip)
	s.assigned = a
	s.commit = a.Start
	s.head = a.Parents[0]
	for _, file := range files {
		if file.Mode == filemode.Submodule {
			s.files.Skip = append(s.files.Skip, glob.Escape(file.Path))
		} else {
			s.files.Expect(file.Path, manifest.FromTree)
		}
	}
	err = errors.Join(s.removeIndex(), s.repo.UnlockBranches(a.Branch+".lock"))
	if err == nil {
		_, err = s.repo.runner.Run(context.Background(), gitcmd.Call{
			Dir:     s.repo.Common,
			Env:     []string{"GIT_INDEX_FILE=" + s.sideFile("index")},
			Options: append([]string{"--git-dir", s.repo.Common}, slotOptions...),
			Args:    []string{"read-tree", a.Start},
		})
	}
	if err == nil {
		_, err = s.Snapshot()
	}
	return err
}

// Assigned reports whether the slot holds work that Snapshot has yet to save.
func (s *Slot) Assigned() bool { return s.assigned != nil }
