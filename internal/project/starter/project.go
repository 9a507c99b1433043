package starter

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// project is a repository as the user has checked it out.
type project struct {
	top fs.FS
	// committed holds the paths in the current commit.
	committed []string
}

// find returns the paths of the checkout that match the patterns.
func (p project) find(patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		found, _ := fs.Glob(p.top, pattern) // the patterns are ours
		paths = append(paths, found...)
	}
	return paths
}

func (p project) has(patterns ...string) bool {
	return len(p.find(patterns...)) > 0
}

// findCommitted returns the committed paths that match a pattern, which may reach to any depth.
func (p project) findCommitted(pattern string) []string {
	var paths []string
	for _, path := range p.committed {
		if doublestar.MatchUnvalidated(pattern, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// hasLock reports whether a fresh clone will have the lock file of a manifest.
// A project that has committed the manifest without it does not mean to commit it.
func (p project) hasLock(manifest, lock string) bool {
	if slices.Contains(p.committed, manifest) {
		return slices.Contains(p.committed, lock)
	}
	return p.has(lock)
}

// read returns the text of those of the files that can be read.
func (p project) read(paths ...string) string {
	var texts []string
	for _, path := range paths {
		content, err := fs.ReadFile(p.top, path)
		if err != nil {
			continue
		}
		decoded, err := text.Decode(path, content)
		if err != nil {
			decoded = string(content) // the names that we look for are ASCII
		}
		texts = append(texts, decoded)
	}
	return strings.Join(texts, "\n")
}

func (p project) isExecutable(path string) bool {
	info, err := fs.Stat(p.top, path)
	return err == nil && info.Mode()&0o100 != 0
}
