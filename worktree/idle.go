package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// A person may go into an idle slot, to look at a failure, and write there.
// What has changed since the slot fell idle is theirs, and is put on a branch
// before the slot is used again or removed.

// SavedPrefix starts the name of each branch that holds a person's changes to an
// idle worktree. These branches belong to no run, and are never deleted.
const SavedPrefix = "ralph/saved/"

// briefIdle is too short a time for a person to have worked in a slot. A slot that
// was idle for less is not scanned, which saves a busy run one scan for each step.
const briefIdle = 2 * time.Second

// idleState is when a slot fell idle, and the commit that it held.
type idleState struct {
	since  int64 // a Ctime
	commit string
}

// markIdle records, also for a process that follows a crash, that whatever
// changes in the slot from now on is not our doing.
func (s *Slot) markIdle() {
	if disk.Exists(s.sideFile("assignment")) || disk.Exists(s.sideFile("idle")) || !disk.IsFolder(s.dir) {
		return
	}
	// Without the mark, the state file says when the slot fell idle.
	_ = os.WriteFile(s.sideFile("idle"), []byte(s.commit+"\n"), 0o600)
}

// readIdle must be called before load, which removes the state file.
func (s *Slot) readIdle() idleState {
	if mark := disk.Lstat(s.sideFile("idle")); mark.Kind() == unix.S_IFREG {
		return idleState{since: mark.Ctime, commit: disk.ReadLine(s.sideFile("idle"))}
	}
	return idleState{since: disk.Lstat(s.sideFile("state")).Ctime}
}

// leaveIdle takes back into use an idle slot that this process has used before.
func (s *Slot) leaveIdle() error {
	idle := s.readIdle()
	if time.Since(time.Unix(0, idle.since)).Abs() < briefIdle {
		return disk.RemoveAll(s.sideFile("idle"))
	}
	s.dirty = true
	return s.saveIdleChanges(idle)
}

// saveIdleChanges removes the idle mark, and saves what a person has written or
// committed in it. Files that git ignores, caches and copied files are left out.
func (s *Slot) saveIdleChanges(idle idleState) error {
	if idle.commit == "" {
		idle.commit = s.commit
	}
	if idle.since != 0 && disk.IsFolder(s.dir) && disk.IsFolder(s.gitDir) {
		if err := s.commitIdleChanges(idle); err != nil {
			return fmt.Errorf("%w in %s: %w. Copy what you need, and then delete that folder", errUnsaved, s.dir, err)
		}
	}
	return disk.RemoveAll(s.sideFile("idle"))
}

func (s *Slot) commitIdleChanges(idle idleState) error {
	ctx := context.Background()
	s.restoreAccess()
	written, unchanged := s.writtenSince(idle.since)
	headFile := filepath.Join(s.gitDir, "HEAD")
	moved := idle.commit != "" && !s.repo.usesReftable() && disk.ReadLine(headFile) != idle.commit
	if len(written) == 0 && !moved {
		// If the rest of the cleaning succeeds, Reset needs no scan of its own.
		if unchanged && s.cleanBesideFiles(s.commit) == nil {
			s.dirty = false
		}
		return nil
	}
	head, err := s.git(ctx, "", "rev-parse", "--verify", "HEAD^{commit}")
	head = strings.TrimSpace(head)
	if err != nil {
		head = idle.commit // a check may have left HEAD in any state
	}
	commit, err := s.commitFiles(ctx, head, written)
	if err != nil {
		return err
	}
	headWritten := disk.Lstat(headFile).Ctime > idle.since
	committedSince := head != idle.commit && idle.commit != "" && headWritten
	if commit == head && !committedSince {
		return nil
	}
	branch := SavedPrefix + text.ShortCommit(commit)
	if err := s.repo.SetBranch(branch, commit); err != nil {
		return err
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	notice := fmt.Sprintf("files were changed in the idle worktree %s: they are saved on the branch %s", s.dir, branch)
	s.pool.notices = append(s.pool.notices, notice)
	return nil
}

// writtenSince returns the files that have been written or moved in since a Ctime.
// It also reports whether the files are all as the manifest has them.
func (s *Slot) writtenSince(since int64) (written []manifest.Entry, unchanged bool) {
	if s.commit == "" {
		s.files.Root = &manifest.Node{Folder: true} // the slot will start over
	}
	// The process that removes a slot is not told of its caches.
	if len(s.files.Cache) == 0 && len(s.files.Cached) > 0 {
		for cache := range s.files.Cached {
			s.files.Skip = append(s.files.Skip, glob.Escape(cache))
		}
		defer func() {
			s.files.Skip = nil
			s.files.RereadFolders()
		}()
	}
	found, err := s.scan()
	if err != nil {
		return nil, false // only a command leaves what cannot be scanned
	}
	if since > time.Now().UnixNano() {
		since = 0 // the clock has been set back, and any change may be the person's
	}
	var newFolders []string
	for _, e := range slices.Concat(found.Changed, found.Extra) {
		recent := e.Now.Ctime > since
		if recent && e.Now.Kind() == unix.S_IFDIR {
			newFolders = append(newFolders, e.Path)
		}
		// A file keeps its Ctime when its folder is moved.
		holdsEntry := func(folder string) bool { return disk.Within(folder, e.Path) }
		recent = recent || slices.ContainsFunc(newFolders, holdsEntry)
		if !recent || !manifest.Storable(e) || disk.InGitFolder(e.Path) {
			continue
		}
		recordedAsCopy := e.Origin == manifest.FromCopy && e.Was != disk.Stamp{}
		copied := recordedAsCopy || slices.Contains(s.pool.provisioning.Copies, e.Path)
		if !copied && s.readable(e) && !s.duplicatesCopy(e) {
			written = append(written, e)
		}
	}
	return written, found.Empty() && s.commit != "" && len(s.files.Skip) == 0
}

// commitFiles commits on top of head those files that it tracks or that git
// does not ignore. It returns head if they change nothing.
func (s *Slot) commitFiles(ctx context.Context, head string, files []manifest.Entry) (string, error) {
	ignored, err := s.ignored(ctx, files)
	if err != nil {
		return "", err
	}
	tracked, err := s.repo.changes("", head)
	if err != nil {
		return "", err
	}
	chosen := pathSet(files)
	for _, file := range tracked {
		delete(ignored, file.Path)
		if file.Mode == filemode.Submodule {
			maps.DeleteFunc(chosen, func(path string, _ bool) bool { return disk.Within(file.Path, path) })
		}
	}
	maps.DeleteFunc(chosen, func(path string, _ bool) bool { return ignored[path] })
	if len(chosen) == 0 {
		return head, nil
	}
	paths := slices.Sorted(maps.Keys(chosen))
	tree, err := s.amendTree(ctx, head, gitcmd.JoinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin")
	before, treeErr := s.repo.Tree(head)
	if err != nil || treeErr != nil || tree == before {
		return head, errors.Join(err, treeErr)
	}
	return s.repo.Draft(tree, "Save what was changed in the idle worktree "+s.dir, head)
}

// TakeNotices returns, once, what the user must be told of changes that were
// found in idle slots.
func (p *Pool) TakeNotices() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	notices := p.notices
	p.notices = nil
	return notices
}
