package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// Content is always taken from the disk. The worker's index says only what the
// disk cannot: that an ignored file is tracked or no longer is, and which files
// are executable.

// stagedChange is how one path of the worker's index differs from its start.
type stagedChange struct {
	was, now filemode.FileMode
	// moved is set for a new path with the content of one that has gone.
	moved bool
}

// readStaged compares the worker's index with the commit that it started from.
// An index that git cannot read says nothing.
func (s *Slot) readStaged(ctx context.Context) map[string]stagedChange {
	index := lstamp(filepath.Join(s.admin, "index"))
	if index == s.published || index.kind() != unix.S_IFREG {
		return nil
	}
	out, err := s.repo.run(ctx, call{
		dir:     s.dir,
		options: slices.Concat(inSlot, []string{"--git-dir", s.admin, "--work-tree", s.dir}),
		args:    []string{"diff-index", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", s.commit, "--"},
	})
	if err != nil {
		return nil
	}
	staged := map[string]stagedChange{}
	goneBlobs := map[string]bool{}
	addedBlobs := map[string]string{}
	for record := range slices.Chunk(splitNUL(out), 2) {
		// The old mode, the new mode, the old blob, the new blob and a letter.
		fields := strings.Fields(strings.TrimPrefix(record[0], ":"))
		if len(fields) != 5 || len(record) != 2 || fields[4] == "U" {
			continue
		}
		staged[record[1]] = stagedChange{was: parseMode(fields[0]), now: parseMode(fields[1])}
		switch fields[4] {
		case "D":
			goneBlobs[fields[2]] = true
		case "A":
			addedBlobs[record[1]] = fields[3]
		}
	}
	for file, blob := range addedBlobs {
		staged[file] = stagedChange{now: staged[file].now, moved: goneBlobs[blob]}
	}
	return staged
}

// applyStaged corrects the work by what the worker's index says.
func (s *Slot) applyStaged(ctx context.Context, w *work, staged map[string]stagedChange) error {
	if len(staged) == 0 {
		return nil
	}
	written := map[string]bool{}
	for _, e := range w.written {
		written[e.path] = true
	}
	var added, removed []entry
	for file, c := range staged {
		e := entry{path: file, now: lstamp(filepath.Join(s.dir, file))}
		if !filepath.IsLocal(file) || inGitFolder(file) || !storable(e) || !s.files.underFolders(file) {
			continue
		}
		n := s.files.find(file)
		e.tracked = n != nil && n.Origin == fromTree && !n.Folder
		switch {
		case c.now == filemode.Empty && e.tracked:
			removed = append(removed, e)
		case c.was == filemode.Empty && !written[file] && s.mayTrack(e):
			added = append(added, e)
		case e.tracked && !written[file] && c.was != c.now:
			e.was = n.Stamp
			w.written = append(w.written, e)
		}
	}
	ignored, err := s.ignored(ctx, slices.Concat(added, removed))
	if err != nil {
		return err
	}
	// A cache that git does not ignore is staged by any `git add .`, which means nothing.
	added = slices.DeleteFunc(added, func(e entry) bool { return !ignored[e.path] && !staged[e.path].moved })
	// A file that git does not ignore would be staged again by the next `git add .`.
	removed = slices.DeleteFunc(removed, func(e entry) bool { return !ignored[e.path] })
	w.track(added)
	w.untrack(removed)
	w.modes = stagedModes(w.written, staged)
	return nil
}

// mayTrack reports whether the worker's index can bring a file into the work.
// What we put into the slot, and a copied file under any name, stay out.
func (s *Slot) mayTrack(e entry) bool {
	n := s.files.find(e.path)
	furnished := n != nil && n.Origin != fromTree || glob.Match(s.files.skip, e.path)
	copied := slices.Contains(s.pool.furnishing.Copies, e.path)
	inSubmodule := s.submoduleOf(e.path) != e.path
	return !furnished && !copied && !inSubmodule && s.readable(e) && !s.duplicatesCopy(e)
}

// track makes work of files that were to be left out.
func (w *work) track(entries []entry) {
	chosen := pathSet(entries)
	w.leftOut = slices.DeleteFunc(w.leftOut, func(file string) bool { return chosen[file] })
	w.rest.extra = slices.DeleteFunc(w.rest.extra, func(e entry) bool { return chosen[e.path] })
	w.written = append(w.written, entries...)
}

// untrack deletes tracked files that are still on disk.
func (w *work) untrack(entries []entry) {
	chosen := pathSet(entries)
	w.written = slices.DeleteFunc(w.written, func(e entry) bool { return chosen[e.path] })
	for _, e := range entries {
		w.deleted = append(w.deleted, e.path)
		w.rest.extra = append(w.rest.extra, e)
	}
}

func pathSet(entries []entry) map[string]bool {
	set := make(map[string]bool, len(entries))
	for _, e := range entries {
		set[e.path] = true
	}
	return set
}

// stagedModes returns the written files whose mode the worker has set in its
// index, by the argument of `git update-index --chmod`.
func stagedModes(written []entry, staged map[string]stagedChange) map[string][]string {
	modes := map[string][]string{}
	for _, e := range written {
		c := staged[e.path]
		switch {
		case e.now.kind() != unix.S_IFREG || c.was == c.now:
		case c.now == filemode.Executable:
			modes["+x"] = append(modes["+x"], e.path)
		case c.now == filemode.Regular && c.was == filemode.Executable:
			modes["-x"] = append(modes["-x"], e.path)
		}
	}
	return modes
}
