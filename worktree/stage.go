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

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// workFiles is what a scan found, sorted into what is committed and what is cleaned away.
type workFiles struct {
	written []manifest.Entry
	deleted []string
	leftOut []string
	// toClean is what is cleaned away.
	toClean manifest.Drift
	// modes holds the written files whose mode is not the disk's, under "+x" and "-x".
	modes map[string][]string
	// outwardLinks holds the new links that were dropped for leaving the repository.
	outwardLinks []string
	// tree is set once the work is stored.
	tree string
}

// classify decides for each entry of a scan whether it is part of the work.
func (s *Slot) classify(ctx context.Context, found manifest.Drift) (workFiles, error) {
	var w workFiles
	var fresh []manifest.Entry
	for _, e := range found.Missing {
		if e.Origin == manifest.FromTree {
			w.deleted = append(w.deleted, e.Path)
		} else {
			w.toClean.Missing = append(w.toClean.Missing, e)
		}
	}
	for _, e := range found.Changed {
		switch {
		case e.Origin == manifest.FromTree && manifest.Storable(e):
			w.written = append(w.written, e)
		case e.Origin == manifest.FromTree:
			w.deleted = append(w.deleted, e.Path)
			w.toClean.Extra = append(w.toClean.Extra, e)
		case e.Origin == manifest.FromSetup && manifest.Storable(e):
			s.provisioned = false
			fresh = append(fresh, e)
			s.files.Forget(e.Path)
		default:
			w.toClean.Changed = append(w.toClean.Changed, e)
		}
	}
	for _, e := range found.Extra {
		if manifest.Storable(e) && e.Origin != manifest.FromSubmodule && !disk.InGitFolder(e.Path) {
			fresh = append(fresh, e)
		} else {
			w.toClean.Extra = append(w.toClean.Extra, e)
		}
	}
	ignored, err := s.ignored(ctx, fresh)
	for _, e := range fresh {
		if ignored[e.Path] || !s.readable(e) || s.duplicatesCopy(e) {
			w.leftOut = append(w.leftOut, e.Path)
			w.toClean.Extra = append(w.toClean.Extra, e)
		} else {
			w.written = append(w.written, e)
		}
	}
	return w, err
}

// readable reports whether git can read a file, after giving its owner the right.
func (s *Slot) readable(e manifest.Entry) bool {
	path := filepath.Join(s.dir, e.Path)
	if e.Now.Kind() != unix.S_IFREG {
		return disk.Exists(path)
	}
	if e.Now.Mode&0o400 == 0 {
		_ = os.Chmod(path, os.FileMode(e.Now.Mode&0o777|0o400)) // if this fails, so does the access
	}
	return unix.Access(path, unix.R_OK) == nil
}

// ignored returns the paths of those entries that git ignores.
func (s *Slot) ignored(ctx context.Context, entries []manifest.Entry) (map[string]bool, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = "./" + e.Path // or a leading colon would be pathspec magic
	}
	s.files.RemoveSpecialAbove(slices.Collect(maps.Keys(pathSet(entries))))
	out, err := s.git(ctx, gitcmd.JoinNUL(paths), "check-ignore", "--no-index", "-z", "--stdin")
	if gitcmd.ExitedWith(err, 1) {
		return nil, nil
	}
	ignored := map[string]bool{}
	for _, path := range gitcmd.SplitNUL(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}

// duplicatesCopy reports whether a new file is a copied file under another name.
func (s *Slot) duplicatesCopy(e manifest.Entry) bool {
	if e.Now.Kind() != unix.S_IFREG {
		return false
	}
	return slices.ContainsFunc(s.pool.copiesBySize[e.Now.Size], func(source string) bool {
		original, err := os.ReadFile(source)
		duplicate, err2 := os.ReadFile(filepath.Join(s.dir, e.Path))
		return err == nil && err2 == nil && bytes.Equal(original, duplicate)
	})
}

// writeTree brings our index up to the work and returns its tree.
func (s *Slot) writeTree(ctx context.Context, w workFiles) (string, error) {
	if len(w.written)+len(w.deleted) == 0 {
		return s.repo.Tree(s.commit)
	}
	s.indexChanged = true
	if len(w.deleted) > 0 {
		_, err := s.git(ctx, gitcmd.JoinNUL(w.deleted), "update-index", "--force-remove", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	if len(w.written) > 0 {
		paths := make([]string, len(w.written))
		for i, e := range w.written {
			paths[i] = e.Path
			if err := s.forceReread(e); err != nil {
				return "", err
			}
		}
		_, err := s.git(ctx, gitcmd.JoinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	for mode, paths := range w.modes {
		if _, err := s.git(ctx, gitcmd.JoinNUL(paths), "update-index", "--chmod="+mode, "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if tree, err := s.directTree(w); err == nil {
		return tree, nil
	}
	tree, err := s.git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// writeRawTree saves work that a filter or an encoding refuses, byte for byte.
func (s *Slot) writeRawTree(ctx context.Context, w workFiles) (string, error) {
	var entries strings.Builder
	for _, e := range w.written {
		mode := filemode.Regular
		content := ""
		source := []string{"--", e.Path}
		if e.Now.Kind() == unix.S_IFLNK {
			content, _ = os.Readlink(filepath.Join(s.dir, e.Path)) // it was just found readable
			mode = filemode.Symlink
			source = []string{"--stdin"}
		} else if e.Now.Mode&0o100 != 0 {
			mode = filemode.Executable
		}
		blob, err := s.git(ctx, content, append([]string{"hash-object", "-w", "--no-filters"}, source...)...)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(mode), strings.TrimSpace(blob), e.Path)
	}
	if _, err := s.git(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := s.git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// forceReread makes sure that git reads a changed file. Git compares only size and
// whole seconds, so it would skip one that was rewritten within the second.
func (s *Slot) forceReread(e manifest.Entry) error {
	path := filepath.Join(s.dir, e.Path)
	if !s.readable(e) {
		return &os.PathError{Op: "read", Path: path, Err: os.ErrPermission}
	}
	const second = int64(time.Second)
	if e.Now.Size != e.Was.Size || e.Now.Mtime/second != e.Was.Mtime/second {
		return nil
	}
	next := unix.NsecToTimespec((e.Was.Mtime/second + 1) * second)
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{next, next}, unix.AT_SYMLINK_NOFOLLOW)
}
