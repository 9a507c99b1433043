package worktree

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Git opens .gitignore, .gitattributes and its own files without asking what
// they are, and opening a FIFO waits for ever. The functions here clear such
// files away, and give back permissions, before git or we look at a slot.

// special reports whether an entry is a FIFO, a socket or a device.
func (s stamp) special() bool {
	switch s.kind() {
	case 0, unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK:
		return false
	}
	return true
}

// removeBlocker removes an entry if it is a special file that git might open,
// and reports whether it did.
func (m *manifest) removeBlocker(file string, now stamp) bool {
	if !now.special() {
		return false
	}
	gitOpensIt := strings.HasPrefix(path.Base(file), ".git") || inGitFolder(file)
	return gitOpensIt && os.Remove(filepath.Join(m.dir, file)) == nil
}

// unblockFolders removes the special files that git would open on its way to
// each of the files. A scan does that too, but it does not look into caches.
func (m *manifest) unblockFolders(files []string) {
	seen := map[string]bool{".": true}
	for _, file := range files {
		for folder := path.Dir(file); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			for _, name := range []string{ignoreFile, attributesFile, ".git"} {
				candidate := filepath.Join(m.dir, folder, name)
				if lstamp(candidate).special() && m.underFolders(path.Join(folder, name)) {
					_ = os.Remove(candidate) // git's time limit is the last resort
				}
			}
		}
	}
}

// underFolders reports whether the way to a file leads through no link.
func (m *manifest) underFolders(file string) bool {
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if !isFolder(filepath.Join(m.dir, folder)) {
			return false
		}
	}
	return true
}

// unblockGitFolder leaves only open folders and regular files in a git folder.
func unblockGitFolder(dir string) {
	if !isFolder(dir) {
		return
	}
	// What cannot be mended here makes git fail, and that is reported.
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			openFolder(file)
		case !entry.Type().IsRegular():
			_ = os.Remove(file)
		}
		return nil
	})
}

// openFolder gives a folder's owner back the right to list, enter and write it.
func openFolder(dir string) {
	now := lstamp(dir)
	if now.kind() == unix.S_IFDIR && now.Mode&0o700 != 0o700 {
		_ = unix.Chmod(dir, now.Mode&0o7777|0o700) // if this fails, so does the folder's next use
	}
}

// readLine returns the trimmed content of a small regular file, or "" if there is none.
func readLine(path string) string {
	const limit = 64 << 10
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimSpace(string(content))
}
