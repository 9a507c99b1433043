package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Copies holds the files that worktrees are given from the user's checkout. They are never work.
type Copies struct {
	paths []string
	// bySize finds the originals that a new file might duplicate.
	bySize map[int64][]string
}

// NewCopies takes the paths that Repo.Copies returns.
func NewCopies(r *repo.Repo, paths []string) Copies {
	copies := Copies{paths: paths, bySize: map[int64][]string{}}
	for _, path := range paths {
		// Small files such as "{}" are the same by chance.
		if info, err := os.Stat(filepath.Join(r.Top, path)); err == nil && info.Size() >= 8 {
			copies.bySize[info.Size()] = append(copies.bySize[info.Size()], filepath.Join(r.Top, path))
		}
	}
	return copies
}

// stager turns what a scan of a folder has found into a tree. All work, a worker's
// or a person's, is committed this way.
type stager struct {
	*checkout.Folder
	copies Copies
}

// workFiles is what a scan found, sorted into what is committed and what is cleaned away.
type workFiles struct {
	written []manifest.Entry
	deleted []string
	leftOut []string
	// toClean is what is cleaned away.
	toClean manifest.Drift
	// modes holds the written files whose mode is not the disk's, under "+x" and "-x".
	modes map[string][]string
	// submodules holds the changes that move submodules.
	submodules []objects.Change
	// outwardLinks holds the new links that were dropped for leaving the repository.
	outwardLinks []string
	// tree is set once the work is stored.
	tree string
}

// classify decides for each entry of a scan whether it is part of the work.
func (s stager) classify(ctx context.Context, found manifest.Drift) (workFiles, error) {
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
			s.Provisioned = false
			fresh = append(fresh, e)
			s.Files.Forget(e.Path)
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
	ignored, err := s.Ignored(ctx, fresh)
	for _, e := range fresh {
		if ignored[e.Path] || !s.Readable(e) || s.duplicatesCopy(e) {
			w.leftOut = append(w.leftOut, e.Path)
			w.toClean.Extra = append(w.toClean.Extra, e)
		} else {
			w.written = append(w.written, e)
		}
	}
	return w, err
}

// duplicatesCopy reports whether a new file is a copied file under another name.
func (s stager) duplicatesCopy(e manifest.Entry) bool {
	if e.Now.Kind() != unix.S_IFREG {
		return false
	}
	return slices.ContainsFunc(s.copies.bySize[e.Now.Size], func(source string) bool {
		original, err := os.ReadFile(source)
		duplicate, err2 := os.ReadFile(filepath.Join(s.Dir, e.Path))
		return err == nil && err2 == nil && bytes.Equal(original, duplicate)
	})
}

// writeTree brings our index up to the work and returns its tree.
func (s stager) writeTree(ctx context.Context, w workFiles) (string, error) {
	if len(w.written)+len(w.deleted)+len(w.submodules) == 0 && s.Commit != "" {
		return s.Repo.Tree(s.Commit)
	}
	s.IndexChanged = true
	if len(w.deleted) > 0 {
		_, err := s.Git(ctx, gitcmd.JoinNUL(w.deleted), "update-index", "--force-remove", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	for _, c := range w.submodules {
		entry := fmt.Sprintf("%o %s\t%s\x00", uint32(c.Mode), c.Blob, c.Path)
		if _, err := s.Git(ctx, entry, "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	if len(w.written) > 0 {
		paths := make([]string, len(w.written))
		for i, e := range w.written {
			paths[i] = e.Path
			if err := s.ForceReread(e); err != nil {
				return "", err
			}
		}
		_, err := s.Git(ctx, gitcmd.JoinNUL(paths), "update-index", "--add", "--replace", "-z", "--stdin")
		if err != nil {
			return "", err
		}
	}
	for mode, paths := range w.modes {
		if _, err := s.Git(ctx, gitcmd.JoinNUL(paths), "update-index", "--chmod="+mode, "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if tree, err := s.directTree(w); err == nil {
		return tree, nil
	}
	tree, err := s.Git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// writeRawTree saves work that a filter or an encoding refuses, byte for byte.
func (s *Work) writeRawTree(ctx context.Context, w workFiles) (string, error) {
	var entries strings.Builder
	for _, e := range w.written {
		mode := filemode.Regular
		content := ""
		source := []string{"--", e.Path}
		if e.Now.Kind() == unix.S_IFLNK {
			content, _ = os.Readlink(filepath.Join(s.Dir, e.Path)) // it was just found readable
			mode = filemode.Symlink
			source = []string{"--stdin"}
		} else if e.Now.Mode&0o100 != 0 {
			mode = filemode.Executable
		}
		blob, err := s.Git(ctx, content, append([]string{"hash-object", "-w", "--no-filters"}, source...)...)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(mode), strings.TrimSpace(blob), e.Path)
	}
	if _, err := s.Git(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := s.Git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}
