package checkout

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree"
)

// maxRead is how much of a file is read.
const maxRead = 8 << 20

// Committed is the files of a commit.
type Committed struct {
	repo    *worktree.Repo
	paths   []string
	files   map[string]worktree.File
	content map[string]string
}

// Committed returns the files of a revision, or none if there is no such revision.
func (c Checkout) Committed(revision string) (*Committed, error) {
	all := &Committed{repo: c.repo, files: map[string]worktree.File{}, content: map[string]string{}}
	commit, err := c.repo.Resolve(revision)
	if err != nil || commit == "" {
		return all, err
	}
	files, err := c.repo.Files(commit)
	for _, file := range files {
		all.paths = append(all.paths, file.Path)
		all.files[file.Path] = file
	}
	slices.Sort(all.paths)
	return all, err
}

// Paths returns the path of every file, sorted.
func (c *Committed) Paths() []string { return c.paths }

// IsExecutable reports whether a file has that mode.
func (c *Committed) IsExecutable(path string) bool { return c.files[path].IsExecutable }

// Read returns the content of each file. One that cannot be read is empty.
func (c *Committed) Read(paths ...string) []string {
	var unread []worktree.File
	for _, path := range paths {
		if _, isRead := c.content[path]; !isRead && c.files[path].Blob != "" {
			unread = append(unread, c.files[path])
		}
	}
	// A run that cannot read the commit fails when it checks it out.
	_ = c.repo.ReadFiles(context.Background(), unread, func(file worktree.File, content *io.LimitedReader) {
		head, _ := io.ReadAll(io.LimitReader(content, maxRead))
		c.content[file.Path] = string(head)
	})
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = c.content[path]
	}
	return texts
}

// OnDisk is the files of a checkout, committed or not, down to the second level of folders.
type OnDisk struct {
	top   string
	paths []string
}

// OnDisk lists the files of the checkout.
func (c Checkout) OnDisk() OnDisk {
	all := OnDisk{top: c.Top()}
	for _, pattern := range []string{"*", "*/*", "*/*/*"} {
		paths, _ := fs.Glob(os.DirFS(all.top), pattern) // the patterns are ours
		all.paths = append(all.paths, slices.DeleteFunc(paths, func(path string) bool {
			info, err := os.Stat(filepath.Join(all.top, path))
			return err != nil || !info.Mode().IsRegular() || strings.Contains(path, "node_modules/")
		})...)
	}
	slices.Sort(all.paths)
	return all
}

// Paths returns the path of every file, sorted.
func (d OnDisk) Paths() []string { return d.paths }

// IsExecutable reports whether a file has that mode.
func (d OnDisk) IsExecutable(path string) bool {
	info, err := os.Stat(filepath.Join(d.top, path))
	return err == nil && info.Mode()&0o100 != 0
}

// Read returns the content of each file. One that cannot be read is empty.
func (d OnDisk) Read(paths ...string) []string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		content, _ := os.ReadFile(filepath.Join(d.top, path))
		texts[i] = string(content)
	}
	return texts
}
