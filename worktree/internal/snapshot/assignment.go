package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/linked"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Assignment says where the work in a worktree is to be saved. It is on disk while
// a worker has the worktree, so that whoever takes the worktree after a crash saves the
// work before anything else.
type Assignment struct {
	// Run is the name by which Pool.Rescue finds the worktree.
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
	// Skip holds the globs of what is in the worktree but is no work.
	Skip []string `json:"skip,omitempty"`
	// Cache holds the globs of the caches.
	Cache []string `json:"cache,omitempty"`

	// Head and Fault are saved by Snapshot before it cleans away what showed them.
	Head  string `json:"head,omitempty"`
	Fault string `json:"fault,omitempty"`
}

// Work is what a worker does in a worktree, from Assign until Snapshot has saved it.
type Work struct {
	stager
	tree *linked.Worktree
	// assigned is nil once the work is saved.
	assigned *savedAssignment
}

// Assign hands a worktree to a worker. From here on, only Snapshot may change it.
func Assign(tree *linked.Worktree, copies Copies, assignment Assignment) (*Work, error) {
	a := savedAssignment{Assignment: assignment, Start: tree.Commit, Cache: tree.Files.Cache}
	if tree.IsSetupInput != nil || len(copies.paths) > 0 {
		tree.Files.Root.Walk("", func(path string, n *manifest.Node) bool {
			// A large folder is named as a whole, to keep the list short.
			skip := n.Provisioned() && (!n.Folder || len(n.Children) > 100)
			if skip {
				a.Skip = append(a.Skip, glob.Escape(path))
			}
			return !skip
		})
	}
	work := &Work{stager: stager{tree.Folder, copies}, tree: tree}
	return work, work.saveAssignment(a)
}

// Unsaved reports whether there is work that Snapshot has yet to save.
func (s *Work) Unsaved() bool { return s != nil && s.assigned != nil }

// AssignedRun returns the run whose work the worktree at dir holds, or "" if it holds none.
func AssignedRun(dir string) (string, error) {
	a, err := readAssignment(dir + ".assignment")
	if a == nil {
		return "", err
	}
	return a.Run, nil
}

func (s *Work) saveAssignment(a savedAssignment) error {
	content, err := json.Marshal(a)
	if err == nil {
		err = disk.ReplaceFile(s.SideFile("assignment"), content)
	}
	if err == nil {
		s.assigned = &a
	}
	failpoint.Reach("after a worktree is assigned")
	return err
}

// finishAssignment puts the work on its branch, which ends the assignment.
func (s *Work) finishAssignment(commit string) error {
	err := s.directBranch(s.assigned.Branch, commit)
	if err != nil {
		err = s.Repo.SetBranch(s.assigned.Branch, commit)
	}
	if err != nil {
		return err
	}
	s.assigned = nil
	return os.Remove(s.SideFile("assignment"))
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

// Rescue saves the work that a dead process left in the worktree, if there is any.
func Rescue(tree *linked.Worktree, copies Copies) error {
	s := &Work{stager: stager{tree.Folder, copies}, tree: tree}
	a, err := readAssignment(s.SideFile("assignment"))
	if a == nil {
		return err
	}
	saved, err := s.Repo.Branch(a.Branch)
	if err != nil {
		return err
	}
	// If the worker's start is unknown, this is another repository at the same path.
	start, _ := s.Repo.Resolve(a.Start)
	if saved != "" || start == "" {
		return os.Remove(s.SideFile("assignment"))
	}
	files, err := s.Repo.Changes("", a.Start)
	if err != nil {
		return err
	}
	cache := s.Files.Cache
	defer func() {
		s.Files.Cache = cache
		s.Files.Skip = nil
		s.Commit = ""
	}()
	s.Files.Cache = a.Cache
	s.Files.Skip = slices.Clone(a.Skip)
	s.assigned = a
	s.Commit = a.Start
	s.tree.Head = a.Parents[0]
	err = errors.Join(s.Assume(context.Background(), files), s.Repo.UnlockBranches(a.Branch+".lock"))
	if err == nil {
		_, err = s.Snapshot()
	}
	return err
}
