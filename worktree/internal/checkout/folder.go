// Package checkout keeps a folder's files at a commit, at the cost of the change alone.
// A manifest says what belongs there, and an index that no command sees serves our git.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Options keeps the user's settings from hiding or refusing a file in a folder of ours.
var Options = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false",
	"-c", "core.untrackedCache=false", "-c", "core.ignoreStat=false", "-c", "core.safecrlf=false",
	"-c", "core.bare=false", "-c", "merge.renames=true", "-c", "diff.autoRefreshIndex=true",
}

// ModeOptions has git go by the modes in the checkout at dir if its disk keeps them. The user's
// core.fileMode describes the disk of their own checkout, which may be another.
func ModeOptions(dir string) []string {
	keeps, err := disk.KeepsModes(filepath.Dir(dir))
	if err != nil {
		return nil
	}
	return []string{"-c", "core.fileMode=" + strconv.FormatBool(keeps)}
}

// Folder holds the files of a commit. It has one user at a time.
type Folder struct {
	Repo *repo.Repo
	Dir  string
	// GitDir is the git folder that our own git runs with.
	GitDir string
	Files  manifest.Manifest
	// Commit is what the files and our index hold. Empty means unknown.
	Commit string
	// Dirty is set when a command may have run since the last scan.
	Dirty bool
	// IndexChanged is set when our index is newer than the copy that commands see.
	IndexChanged bool
	// Provisioned is set while the copies and what set-up made are in place.
	Provisioned bool
	// IsSetupInput reports whether a change to a file outdates what set-up made. It is
	// nil if there is nothing to outdate.
	IsSetupInput func(path string) bool

	// side starts the paths of our own files about the folder.
	side string
}

// New returns the folder at dir, whose content is unknown. Cache holds the globs of
// untracked paths that are never cleaned away.
func New(r *repo.Repo, dir, gitDir, side string, cache []string) *Folder {
	files := manifest.Manifest{Dir: dir, Root: &manifest.Node{Folder: true}, Cache: cache, Cached: map[string]bool{}}
	return &Folder{Repo: r, Dir: dir, GitDir: gitDir, Files: files, side: side}
}

// SideFile returns the path of one of our own files about the folder.
func (f *Folder) SideFile(kind string) string { return f.side + "." + kind }

// RemoveSideFiles deletes those files.
func (f *Folder) RemoveSideFiles() (err error) {
	for _, kind := range []string{
		"index", "index.lock", "scratch", "scratch.lock", "state", "state.new", "assignment.new", "stuck", "tools",
		"name", "name.new",
	} {
		err = errors.Join(err, disk.RemoveAll(f.SideFile(kind)))
	}
	return err
}

// Git runs a command in the folder with our own index. Naming the git folder and
// the work tree keeps it here even if a command has deleted .git.
func (f *Folder) Git(ctx context.Context, stdin string, args ...string) (string, error) {
	// Git rereads every file that is as new as the index. The manifest finds
	// changed files for us, so we prevent that by dating the index in the future.
	future := time.Now().Add(2 * time.Second)
	_ = os.Chtimes(f.SideFile("index"), future, future) // a new folder has none
	return f.gitWithIndex(ctx, f.SideFile("index"), stdin, args...)
}

func (f *Folder) gitWithIndex(ctx context.Context, index, stdin string, args ...string) (string, error) {
	return f.Repo.Runner.Run(ctx, gitcmd.Call{
		Dir:     f.Dir,
		Env:     []string{"GIT_INDEX_FILE=" + index},
		Args:    args,
		Stdin:   stdin,
		Options: slices.Concat(Options, ModeOptions(f.Dir), []string{"--git-dir", f.GitDir, "--work-tree", f.Dir}),
	})
}

// TreeOf stores some files as a tree that holds nothing else.
func (f *Folder) TreeOf(ctx context.Context, paths []string) (string, error) {
	index := f.SideFile("scratch")
	if err := errors.Join(disk.RemoveAll(index), disk.RemoveAll(index+".lock")); err != nil {
		return "", err
	}
	defer os.Remove(index)
	_, err := f.gitWithIndex(ctx, index, gitcmd.JoinNUL(paths), "update-index", "--add", "-z", "--stdin")
	if err != nil {
		return "", err
	}
	tree, err := f.gitWithIndex(ctx, index, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// Forget drops all that is known of the files, so that the next scan finds each one to be extra.
func (f *Folder) Forget() error {
	f.Files.Root = &manifest.Node{Folder: true}
	f.Provisioned = false
	return errors.Join(disk.RemoveAll(f.SideFile("index")), disk.RemoveAll(f.SideFile("index.lock")))
}

// Assume takes a folder that has no manifest to have begun with some files. The next
// scan finds each of them to have changed.
func (f *Folder) Assume(ctx context.Context, files []objects.Change) error {
	if err := f.Forget(); err != nil {
		return err
	}
	var entries strings.Builder
	for _, file := range files {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", uint32(file.Mode), file.Blob, file.Path)
		if file.Mode == filemode.Submodule {
			f.Files.Skip = append(f.Files.Skip, glob.Escape(file.Path))
		} else {
			f.Files.Expect(file.Path, manifest.FromTree)
		}
	}
	_, err := f.Repo.Runner.Run(ctx, gitcmd.Call{
		Dir:     f.Repo.Common,
		Env:     []string{"GIT_INDEX_FILE=" + f.SideFile("index")},
		Options: append([]string{"--git-dir", f.Repo.Common}, Options...),
		Args:    []string{"update-index", "-z", "--index-info"},
		Stdin:   entries.String(),
	})
	return err
}

// Clean removes what commands have left, and returns the tracked files that must be written again.
func (f *Folder) Clean() (restore []string, err error) {
	found, err := f.Scan()
	if err != nil {
		return nil, err
	}
	return f.RemoveDrift(found)
}

// SuspendCaches has scans take the caches for any other untracked files, until restore is called.
func (f *Folder) SuspendCaches() (restore func()) {
	patterns := f.Files.Cache
	f.Files.Cache = nil
	f.Files.RereadFolders()
	f.Dirty = true
	f.Provisioned = false
	return func() { f.Files.Cache = patterns }
}
