package worktree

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
// A slot must hold what a fresh checkout would, and not only the right blobs.

// mayConvert reports whether a checkout could write the file unlike its blob.
func (s *Slot) mayConvert(file string) bool {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		if s.files.Find(path.Join(dir, manifest.AttributesFile)) != nil {
			return true
		}
	}
	return s.repo.converts
}

// reconvert removes the tracked files whose attributes the changes may have
// altered, and adds them to restore. Git would leave them as they are.
func (s *Slot) reconvert(changes []objects.Change, restore []string) ([]string, error) {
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
	s.files.Root.Walk("", func(file string, n *manifest.Node) bool {
		governed := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder) })
		if governed && !n.Folder && n.Origin == manifest.FromTree && !gone[file] {
			restore = append(restore, file)
			if err := os.Remove(filepath.Join(s.dir, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				failure = err
			}
		}
		return n.Origin == manifest.FromTree
	})
	return restore, failure
}

func changesAttributes(c objects.Change) bool { return path.Base(c.Path) == manifest.AttributesFile }
