package manifest

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// Git opens .gitignore, .gitattributes and its own files without asking what
// they are, and opening a FIFO waits for ever. The functions here remove such
// files before git looks at a worktree.

// RemoveSpecial removes an entry if it is a special file that git might open,
// and reports whether it did.
func (m *Manifest) RemoveSpecial(file string, now disk.Stamp) bool {
	if !now.IsSpecial() {
		return false
	}
	gitOpensIt := strings.HasPrefix(path.Base(file), ".git") || disk.InGitFolder(file)
	return gitOpensIt && os.Remove(filepath.Join(m.Dir, file)) == nil
}

// RemoveSpecialAbove removes the special files that git would open on its way to
// each of the files. A scan does that too, but it does not look into caches.
func (m *Manifest) RemoveSpecialAbove(files []string) {
	seen := map[string]bool{".": true}
	for _, file := range files {
		for folder := path.Dir(file); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			for _, name := range []string{IgnoreFile, AttributesFile, ".git"} {
				candidate := filepath.Join(m.Dir, folder, name)
				if disk.Lstat(candidate).IsSpecial() && m.HasNoLinkAbove(path.Join(folder, name)) {
					_ = os.Remove(candidate) // git's time limit is the last resort
				}
			}
		}
	}
}

// HasNoLinkAbove reports whether the way to a file leads through no link.
func (m *Manifest) HasNoLinkAbove(file string) bool {
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if !disk.IsFolder(filepath.Join(m.Dir, folder)) {
			return false
		}
	}
	return true
}

// IgnoreFile is the name of the files that hold ignore rules.
const IgnoreFile = ".gitignore"

// AttributesFile is the name of the files that hold git's attributes.
const AttributesFile = ".gitattributes"
