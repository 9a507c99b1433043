package checkout

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// Git may convert a file as it checks it out: its line ends, or an LFS pointer.
// A folder must hold what a fresh checkout would, and not only the right blobs.

// MayConvert reports whether a checkout could write the file unlike its blob.
func (f *Folder) MayConvert(file string) bool {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		if f.Files.Find(path.Join(dir, manifest.AttributesFile)) != nil {
			return true
		}
	}
	return f.Repo.Converts
}

// Reconvert removes the tracked files whose attributes the changes may have
// altered, and adds them to restore. Git would leave them as they are.
func (f *Folder) Reconvert(changes []objects.Change, restore []string) ([]string, error) {
	var folders []string
	for _, c := range changes {
		if folder, name := path.Split(c.Path); name == manifest.AttributesFile {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 {
		return restore, nil
	}
	gone := map[string]bool{}
	for _, file := range restore {
		gone[file] = true
	}
	var failure error
	f.Files.Root.Walk("", func(file string, n *manifest.Node) bool {
		governed := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder) })
		if governed && !n.Folder && n.Origin == manifest.FromTree && !gone[file] {
			restore = append(restore, file)
			if err := os.Remove(filepath.Join(f.Dir, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				failure = err
			}
		}
		return n.Origin == manifest.FromTree
	})
	return restore, failure
}

// ChangesAttributes reports whether a change is to a file of attributes.
func ChangesAttributes(c objects.Change) bool { return path.Base(c.Path) == manifest.AttributesFile }
