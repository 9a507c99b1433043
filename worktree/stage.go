package worktree

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"
)

// work is a scan, sorted into what is committed and what is cleaned away.
type work struct {
	written []entry
	deleted []string
	leftOut []string
	rest    drift
	// modes holds the written files whose mode is not the disk's, under "+x" and "-x".
	modes map[string][]string
	// outwardLinks holds the new links that were dropped for leaving the repository.
	outwardLinks []string
	// tree is set once the work is stored.
	tree string
}

func (s *Slot) sortOut(ctx context.Context, found drift) (work, error) {
	var w work
	var fresh []entry
	for _, e := range found.missing {
		if e.origin == fromTree {
			w.deleted = append(w.deleted, e.path)
		} else {
			w.rest.missing = append(w.rest.missing, e)
		}
	}
	for _, e := range found.changed {
		switch {
		case e.origin == fromTree && storable(e):
			w.written = append(w.written, e)
		case e.origin == fromTree:
			w.deleted, w.rest.extra = append(w.deleted, e.path), append(w.rest.extra, e)
		case e.origin == fromSetup && storable(e):
			s.furnished, fresh = false, append(fresh, e)
			s.files.forget(e.path)
		default:
			w.rest.changed = append(w.rest.changed, e)
		}
	}
	for _, e := range found.extra {
		if storable(e) && e.origin != fromSubmodule && !inGitFolder(e.path) {
			fresh = append(fresh, e)
		} else {
			w.rest.extra = append(w.rest.extra, e)
		}
	}
	ignored, err := s.ignored(ctx, fresh)
	for _, e := range fresh {
		if ignored[e.path] || !s.readable(e) || s.duplicatesCopy(e) {
			w.leftOut, w.rest.extra = append(w.leftOut, e.path), append(w.rest.extra, e)
		} else {
			w.written = append(w.written, e)
		}
	}
	return w, err
}

func storable(e entry) bool { return e.now.kind() == unix.S_IFREG || e.now.kind() == unix.S_IFLNK }

// readable reports whether git can read a file, after giving its owner the right.
func (s *Slot) readable(e entry) bool {
	path := filepath.Join(s.dir, e.path)
	if e.now.kind() != unix.S_IFREG {
		return exists(path)
	}
	if e.now.Mode&0o400 == 0 {
		_ = os.Chmod(path, os.FileMode(e.now.Mode&0o777|0o400)) // if this fails, so does the access
	}
	return unix.Access(path, unix.R_OK) == nil
}

func (s *Slot) ignored(ctx context.Context, entries []entry) (map[string]bool, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = "./" + e.path // or a leading colon would be pathspec magic
	}
	s.files.unblockFolders(slices.Collect(maps.Keys(pathSet(entries))))
	out, err := s.git(ctx, joinNUL(paths), "check-ignore", "--no-index", "-z", "--stdin")
	if exitedWith(err, 1) {
		return nil, nil
	}
	ignored := map[string]bool{}
	for _, path := range splitNUL(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}

// duplicatesCopy reports whether a new file is a copied file under another name.
func (s *Slot) duplicatesCopy(e entry) bool {
	if e.now.kind() != unix.S_IFREG {
		return false
	}
	return slices.ContainsFunc(s.pool.copiesBySize[e.now.Size], func(source string) bool {
		original, err := os.ReadFile(source)
		duplicate, err2 := os.ReadFile(filepath.Join(s.dir, e.path))
		return err == nil && err2 == nil && bytes.Equal(original, duplicate)
	})
}

// writeTree brings our index up to the work and returns its tree.
func (s *Slot) writeTree(ctx context.Context, w work) (string, error) {
	if len(w.written)+len(w.deleted) == 0 {
		return s.repo.Tree(s.commit)
	}
	s.indexChanged = true
	if len(w.deleted) > 0 {
		if _, err := s.git(ctx, joinNUL(w.deleted), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(w.written) > 0 {
		paths := make([]string, len(w.written))
		for i, e := range w.written {
			paths[i] = e.path
			if err := s.reveal(e); err != nil {
				return "", err
			}
		}
		if _, err := s.git(ctx, joinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	for mode, paths := range w.modes {
		if _, err := s.git(ctx, joinNUL(paths), "update-index", "--chmod="+mode, "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	tree, err := s.git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// writeRawTree saves work that a filter or an encoding refuses, byte for byte.
func (s *Slot) writeRawTree(ctx context.Context, w work) (string, error) {
	var entries strings.Builder
	for _, e := range w.written {
		mode, content, source := filemode.Regular, "", []string{"--", e.path}
		if e.now.kind() == unix.S_IFLNK {
			content, _ = os.Readlink(filepath.Join(s.dir, e.path)) // it was just found readable
			mode, source = filemode.Symlink, []string{"--stdin"}
		} else if e.now.Mode&0o100 != 0 {
			mode = filemode.Executable
		}
		blob, err := s.git(ctx, content, append([]string{"hash-object", "-w", "--no-filters"}, source...)...)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(mode), strings.TrimSpace(blob), e.path)
	}
	if _, err := s.git(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := s.git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// reveal makes sure that git reads a changed file. Git compares only size and
// whole seconds, so it would skip one that was rewritten within the second.
func (s *Slot) reveal(e entry) error {
	path := filepath.Join(s.dir, e.path)
	if !s.readable(e) {
		return &os.PathError{Op: "read", Path: path, Err: os.ErrPermission}
	}
	const second = int64(time.Second)
	if e.now.Size != e.was.Size || e.now.Mtime/second != e.was.Mtime/second {
		return nil
	}
	next := unix.NsecToTimespec((e.was.Mtime/second + 1) * second)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{next, next}, unix.AT_SYMLINK_NOFOLLOW)
}
