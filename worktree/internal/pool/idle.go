package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/snapshot"
	"github.com/ralph-squad/ralph/worktree/internal/watch"
)

// A person may go into an idle slot, to look at a failure, and write there.
// What has changed since the slot fell idle is theirs, and is put on a branch
// before the slot is used again or removed.

// SavedPrefix starts the name of each branch that holds a person's changes to an
// idle worktree. These branches belong to no run, and are never deleted.
const SavedPrefix = "ralph/saved/"

// idleState is when a slot fell idle, and the commit that it held.
type idleState struct {
	since  int64 // a Ctime
	commit string
}

// markIdle records, also for a process that follows a crash, that whatever
// changes in the slot from now on is not our doing.
func (s *Slot) markIdle() {
	if disk.Exists(s.tree.SideFile("assignment")) || disk.Exists(s.tree.SideFile("idle")) || !disk.IsFolder(s.Dir()) {
		return
	}
	// Without the mark, the state file says when the slot fell idle.
	_ = os.WriteFile(s.tree.SideFile("idle"), []byte(s.tree.Commit+"\n"), 0o600)
}

// watchIfClean spares the next user of the slot a scan, if nothing is written until then.
func (s *Slot) watchIfClean() {
	if s.tree.Dirty || s.tree.Commit == "" || s.Assigned() || s.watch.Quiet() {
		return
	}
	folders := []watch.Entry{{Path: s.Dir()}}
	s.tree.Files.Root.Walk(s.Dir()+"/", func(path string, n *manifest.Node) bool {
		if n.Folder {
			folders = append(folders, watch.Entry{Path: path})
		}
		if n.Head != "" {
			folders = append(folders, watch.Entry{Path: path + "/.git"})
		}
		return n.Folder
	})
	s.watch.Start(folders)
}

// readIdle must be called before Load, which removes the state file.
func (s *Slot) readIdle() idleState {
	if mark := disk.Lstat(s.tree.SideFile("idle")); mark.Kind() == unix.S_IFREG {
		return idleState{since: mark.Ctime, commit: disk.ReadLine(s.tree.SideFile("idle"))}
	}
	return idleState{since: disk.Lstat(s.tree.SideFile("state")).Ctime}
}

// saveIdleChanges removes the idle mark, and saves what a person has written or
// committed in it. Files that git ignores, caches and copied files are left out.
func (s *Slot) saveIdleChanges(idle idleState) error {
	if idle.commit == "" {
		idle.commit = s.tree.Commit
	}
	if idle.since != 0 && disk.IsFolder(s.tree.Dir) && disk.IsFolder(s.tree.GitDir) {
		if err := s.commitIdleChanges(idle); err != nil {
			return fmt.Errorf("%w in %s: %w. Copy what you need, and then delete that folder", ErrUnsaved, s.Dir(), err)
		}
	}
	return disk.RemoveAll(s.tree.SideFile("idle"))
}

func (s *Slot) commitIdleChanges(idle idleState) error {
	ctx := context.Background()
	s.tree.RestoreAccess()
	written, unchanged := s.writtenSince(idle.since)
	headFile := filepath.Join(s.tree.GitDir, "HEAD")
	moved := idle.commit != "" && !s.pool.repo.UsesReftable() && disk.ReadLine(headFile) != idle.commit
	if len(written) == 0 && !moved {
		// If the rest of the cleaning succeeds, Reset needs no scan of its own.
		if unchanged && errors.Join(s.tree.RestoreGitDir(s.tree.Commit), s.lease.EmptyTemp()) == nil {
			s.tree.Dirty = false
		}
		return nil
	}
	head, err := s.tree.Git(ctx, "", "rev-parse", "--verify", "HEAD^{commit}")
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
	if err := s.pool.repo.SetBranch(branch, commit); err != nil {
		return err
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	notice := fmt.Sprintf("files were changed in the idle worktree %s: they are saved on the branch %s",
		s.Dir(), branch)
	s.pool.notices = append(s.pool.notices, notice)
	return nil
}

// writtenSince returns the files that have been written or moved in since a Ctime.
// It also reports whether the files are all as the manifest has them.
func (s *Slot) writtenSince(since int64) (written []manifest.Entry, unchanged bool) {
	if s.tree.Commit == "" {
		s.tree.Files.Root = &manifest.Node{Folder: true} // the slot will start over
	} else if s.watch.Quiet() {
		return nil, true
	}
	// The process that removes a slot is not told of its caches.
	if len(s.tree.Files.Cache) == 0 && len(s.tree.Files.Cached) > 0 {
		for cache := range s.tree.Files.Cached {
			s.tree.Files.Skip = append(s.tree.Files.Skip, glob.Escape(cache))
		}
		defer func() {
			s.tree.Files.Skip = nil
			s.tree.Files.RereadFolders()
		}()
	}
	found, err := s.tree.Scan()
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
		if !copied {
			written = append(written, e)
		}
	}
	return written, found.Empty() && s.tree.Commit != "" && len(s.tree.Files.Skip) == 0
}

// commitFiles commits on top of head those files that it tracks or that git
// does not ignore. It returns head if they change nothing.
func (s *Slot) commitFiles(ctx context.Context, head string, files []manifest.Entry) (string, error) {
	tracked, err := s.pool.repo.Changes("", head)
	if err != nil {
		return "", err
	}
	paths := slices.Sorted(slices.Values(manifest.Paths(files)))
	tree, err := snapshot.TreeOf(ctx, s.pool.repo, snapshot.PersonsFolder{
		Dir: s.tree.Dir, GitDir: s.tree.GitDir, Tracked: tracked, Copies: s.pool.copies, Cache: s.tree.Files.Cache,
		IsWork: func(e manifest.Entry) bool {
			_, found := slices.BinarySearch(paths, e.Path)
			return found
		},
	})
	before, treeErr := s.pool.repo.Tree(head)
	if err != nil || treeErr != nil || tree == before {
		return head, errors.Join(err, treeErr)
	}
	return s.pool.repo.Draft(tree, "Save what was changed in the idle worktree "+s.tree.Dir, head)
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
