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

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// A person may go into an idle slot, to look at a failure, and write there.
// What has changed since the slot fell idle is theirs, and is put on a branch
// before the slot is used again or removed.

// SavedPrefix starts the name of each branch that holds a person's changes to an
// idle worktree. These branches belong to no run, and are never deleted.
const SavedPrefix = "ralph/saved/"

// briefIdle is too short a time for a person to have been in a slot. It spares a
// busy run a scan for each step.
const briefIdle = 2 * time.Second

// idleState is when a slot fell idle, and the commit that it held.
type idleState struct {
	since  int64 // a Ctime
	commit string
}

// markIdle records, also for a process that follows a crash, that whatever
// changes in the slot from now on is not our doing.
func (s *Slot) markIdle() {
	if exists(s.file("assignment")) || exists(s.file("idle")) || !isFolder(s.dir) {
		return
	}
	// Without the mark, the state file says when the slot fell idle.
	_ = os.WriteFile(s.file("idle"), []byte(s.commit+"\n"), 0o600)
}

// readIdle must be called before load, which removes the state file.
func (s *Slot) readIdle() idleState {
	if mark := lstamp(s.file("idle")); mark.kind() == unix.S_IFREG {
		return idleState{since: mark.Ctime, commit: readLine(s.file("idle"))}
	}
	return idleState{since: lstamp(s.file("state")).Ctime}
}

// wake ends the idleness of a slot that this process has used before.
func (s *Slot) wake() error {
	idle := s.readIdle()
	if time.Since(time.Unix(0, idle.since)).Abs() < briefIdle {
		return removeAll(s.file("idle"))
	}
	s.used = true
	return s.saveIdleChanges(idle)
}

// saveIdleChanges ends a slot's idleness, and saves what a person has written or
// committed in it. Files that git ignores, caches and copied files are left out.
func (s *Slot) saveIdleChanges(idle idleState) error {
	if idle.commit == "" {
		idle.commit = s.commit
	}
	if idle.since != 0 && isFolder(s.dir) && isFolder(s.admin) {
		if err := s.commitIdleChanges(idle); err != nil {
			return fmt.Errorf("%w in %s: %w. Copy what you need, and then delete that folder", errUnsaved, s.dir, err)
		}
	}
	return removeAll(s.file("idle"))
}

func (s *Slot) commitIdleChanges(idle idleState) error {
	ctx := context.Background()
	s.unblock()
	written := s.writtenSince(idle.since)
	moved := idle.commit != "" && !s.repo.usesReftable() && readLine(filepath.Join(s.admin, "HEAD")) != idle.commit
	if len(written) == 0 && !moved {
		return nil
	}
	head, err := s.git(ctx, "", "rev-parse", "--verify", "HEAD^{commit}")
	if head = strings.TrimSpace(head); err != nil {
		head = idle.commit // a check may have left HEAD in any state
	}
	commit, err := s.commitFiles(ctx, head, written)
	if err != nil {
		return err
	}
	committedSince := head != idle.commit && idle.commit != "" && lstamp(filepath.Join(s.admin, "HEAD")).Ctime > idle.since
	if commit == head && !committedSince {
		return nil
	}
	branch := SavedPrefix + Short(commit)
	if err := s.repo.SetBranch(branch, commit); err != nil {
		return err
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.pool.notices = append(s.pool.notices, fmt.Sprintf("files were changed in the idle worktree %s: they are saved on the branch %s", s.dir, branch))
	return nil
}

// writtenSince returns the files that have been written or moved in since a Ctime.
func (s *Slot) writtenSince(since int64) []entry {
	if s.commit == "" {
		s.files.root = &node{Folder: true} // the slot will start over
	}
	// The process that removes a slot is not told of its caches.
	if len(s.files.cache) == 0 && len(s.files.cached) > 0 {
		for cache := range s.files.cached {
			s.files.skip = append(s.files.skip, glob.Escape(cache))
		}
		defer func() {
			s.files.skip = nil
			s.files.rereadFolders()
		}()
	}
	found, err := s.scan()
	if err != nil {
		return nil // only a command leaves what cannot be scanned
	}
	if since > time.Now().UnixNano() {
		since = 0 // the clock has been set back, and any change may be the person's
	}
	var written []entry
	var newFolders []string
	for _, e := range slices.Concat(found.changed, found.extra) {
		recent := e.now.Ctime > since
		if recent && e.now.kind() == unix.S_IFDIR {
			newFolders = append(newFolders, e.path)
		}
		// A file keeps its Ctime when its folder is moved.
		recent = recent || slices.ContainsFunc(newFolders, func(folder string) bool { return within(folder, e.path) })
		copied := e.origin == fromCopy && e.was != stamp{} || slices.Contains(s.pool.furnishing.Copies, e.path)
		if recent && storable(e) && !copied && !inGitFolder(e.path) && s.readable(e) && !s.duplicatesCopy(e) {
			written = append(written, e)
		}
	}
	return written
}

// commitFiles commits on top of head those files that it tracks or that git
// does not ignore. It returns head if they change nothing.
func (s *Slot) commitFiles(ctx context.Context, head string, files []entry) (string, error) {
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
		delete(ignored, file.path)
		if file.mode == filemode.Submodule {
			maps.DeleteFunc(chosen, func(path string, _ bool) bool { return within(file.path, path) })
		}
	}
	maps.DeleteFunc(chosen, func(path string, _ bool) bool { return ignored[path] })
	if len(chosen) == 0 {
		return head, nil
	}
	paths := slices.Sorted(maps.Keys(chosen))
	tree, err := s.amendTree(ctx, head, joinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin")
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
