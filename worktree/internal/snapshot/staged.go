package snapshot

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// Content is always taken from the disk. The worker's index says only what the
// disk cannot: that an ignored file is tracked or no longer is, which files
// are executable, and where a submodule has moved.

// stagedChange is how one path of the worker's index differs from its start.
type stagedChange struct {
	was, now filemode.FileMode
	// blob is what the path holds now, or what it held if it has gone.
	blob string
	// moved is set for a new path with the content of one that has gone.
	moved bool
}

// readStaged compares the worker's index with the commit that it started from.
// An index that git cannot read says nothing.
func (s *Work) readStaged(ctx context.Context) map[string]stagedChange {
	index := disk.Lstat(filepath.Join(s.GitDir, "index"))
	if s.tree.IndexIsOurs() || index.Kind() != unix.S_IFREG {
		return nil
	}
	out, err := s.Repo.Runner.Run(ctx, gitcmd.Call{
		Dir:     s.Dir,
		Options: slices.Concat(checkout.Options, []string{"--git-dir", s.GitDir, "--work-tree", s.Dir}),
		Args:    []string{"diff-index", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", s.Commit, "--"},
	})
	if err != nil {
		return nil
	}
	staged := map[string]stagedChange{}
	goneBlobs := map[string]bool{}
	for record := range slices.Chunk(gitcmd.SplitNUL(out), 2) {
		// The old mode, the new mode, the old blob, the new blob and a letter.
		fields := strings.Fields(strings.TrimPrefix(record[0], ":"))
		if len(fields) != 5 || len(record) != 2 || fields[4] == "U" {
			continue
		}
		c := stagedChange{was: objects.ParseMode(fields[0]), now: objects.ParseMode(fields[1]), blob: fields[3]}
		if c.now == filemode.Empty {
			c.blob = fields[2]
			goneBlobs[c.blob] = true
		}
		staged[record[1]] = c
	}
	for file, c := range staged {
		c.moved = c.was == filemode.Empty && goneBlobs[c.blob]
		staged[file] = c
	}
	return staged
}

// applyStaged corrects the work by what the worker's index says.
func (s *Work) applyStaged(ctx context.Context, w *workFiles, staged map[string]stagedChange) error {
	if len(staged) == 0 {
		return nil
	}
	written := map[string]bool{}
	for _, e := range w.written {
		written[e.Path] = true
	}
	var added, removed []manifest.Entry
	for file, c := range staged {
		e := manifest.Entry{Path: file, Now: disk.Lstat(filepath.Join(s.Dir, file))}
		if !filepath.IsLocal(file) || disk.InGitFolder(file) || !manifest.Storable(e) || !s.Files.HasNoLinkAbove(file) {
			continue
		}
		n := s.Files.Find(file)
		e.Tracked = n != nil && n.Origin == manifest.FromTree && !n.Folder
		switch {
		case c.now == filemode.Empty && e.Tracked:
			removed = append(removed, e)
		case c.was == filemode.Empty && !written[file] && s.mayTrack(e):
			added = append(added, e)
		case e.Tracked && !written[file] && c.was != c.now:
			e.Was = n.Stamp
			w.written = append(w.written, e)
		}
	}
	ignored, err := s.Ignored(ctx, slices.Concat(added, removed))
	if err != nil {
		return err
	}
	// A cache that git does not ignore is staged by any `git add .`, which means nothing.
	added = slices.DeleteFunc(added, func(e manifest.Entry) bool { return !ignored[e.Path] && !staged[e.Path].moved })
	// A file that git does not ignore would be staged again by the next `git add .`.
	removed = slices.DeleteFunc(removed, func(e manifest.Entry) bool { return !ignored[e.Path] })
	w.track(added)
	w.untrack(removed)
	w.modes = stagedModes(w.written, staged)
	return nil
}

// mayTrack reports whether the worker's index can bring a file into the work.
// What we put into the worktree, and a copied file under any name, stay out.
func (s *Work) mayTrack(e manifest.Entry) bool {
	n := s.Files.Find(e.Path)
	provisioned := n != nil && n.Origin != manifest.FromTree || glob.Match(s.Files.Skip, e.Path)
	copied := slices.Contains(s.copies.paths, e.Path)
	inSubmodule := s.SubmoduleOf(e.Path) != e.Path
	isOwn := !provisioned && !copied && !inSubmodule && !s.duplicatesCopy(e)
	return isOwn && s.Readable(e) && disk.IsSpelled(s.Dir, e.Path)
}

// track makes work of files that were to be left out.
func (w *workFiles) track(entries []manifest.Entry) {
	chosen := setOf(manifest.Paths(entries))
	w.leftOut = slices.DeleteFunc(w.leftOut, func(file string) bool { return chosen[file] })
	w.toClean.Extra = slices.DeleteFunc(w.toClean.Extra, func(e manifest.Entry) bool { return chosen[e.Path] })
	w.written = append(w.written, entries...)
}

// untrack deletes tracked files that are still on disk.
func (w *workFiles) untrack(entries []manifest.Entry) {
	chosen := setOf(manifest.Paths(entries))
	w.written = slices.DeleteFunc(w.written, func(e manifest.Entry) bool { return chosen[e.Path] })
	for _, e := range entries {
		w.deleted = append(w.deleted, e.Path)
		w.toClean.Extra = append(w.toClean.Extra, e)
	}
}

// stagedModes returns the written files whose mode the worker has set in its
// index, by the argument of `git update-index --chmod`.
func stagedModes(written []manifest.Entry, staged map[string]stagedChange) map[string][]string {
	modes := map[string][]string{}
	for _, e := range written {
		c := staged[e.Path]
		switch {
		case e.Now.Kind() != unix.S_IFREG || c.was == c.now:
		case c.now == filemode.Executable:
			modes["+x"] = append(modes["+x"], e.Path)
		case c.now == filemode.Regular && c.was == filemode.Executable:
			modes["-x"] = append(modes["-x"], e.Path)
		}
	}
	return modes
}
