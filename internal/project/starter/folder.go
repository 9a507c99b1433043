package starter

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// Files is what a repository holds.
type Files interface {
	// Paths returns the path of every file, sorted.
	Paths() []string
	// Read returns the content of each of these files. One that cannot be read is empty.
	Read(paths ...string) []string
	IsExecutable(path string) bool
}

// folder is one folder of a repository. Its methods take and return paths that start there.
type folder struct {
	files Files
	// dir is "." for the top.
	dir string
}

func (f folder) isTop() bool { return f.dir == "." }

// at returns the folder that a relative path leads to.
func (f folder) at(relative string) folder { return folder{f.files, path.Join(f.dir, relative)} }

// above returns the folders that hold this one, the nearest first.
func (f folder) above() []folder {
	var folders []folder
	for !f.isTop() {
		f = f.at("..")
		folders = append(folders, f)
	}
	return folders
}

// prefix starts every path in the folder.
func (f folder) prefix() string {
	if f.isTop() {
		return ""
	}
	return f.dir + "/"
}

// pathTo returns the path of a folder within this one.
func (f folder) pathTo(inner folder) string { return strings.TrimPrefix(inner.dir, f.prefix()) }

// find returns the files that match a pattern.
func (f folder) find(pattern string) []string {
	all := f.files.Paths()
	prefix := f.prefix()
	if !strings.ContainsAny(pattern, "*{[?") {
		if _, exists := slices.BinarySearch(all, prefix+pattern); exists {
			return []string{pattern}
		}
		return nil
	}
	first, _ := slices.BinarySearch(all, prefix)
	reachesDown := strings.Contains(pattern, "/")
	var found []string
	for _, file := range all[first:] {
		relative, isInside := strings.CutPrefix(file, prefix)
		if !isInside {
			break
		}
		if (reachesDown || !strings.Contains(relative, "/")) && doublestar.MatchUnvalidated(pattern, relative) {
			found = append(found, relative)
		}
	}
	return found
}

func (f folder) has(pattern string) bool { return len(f.find(pattern)) > 0 }

// readEach returns the text of each of these files.
func (f folder) readEach(names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, path.Join(f.dir, name))
	}
	texts := f.files.Read(paths...)
	for i, content := range texts {
		// The names that we look for are ASCII, so what cannot be decoded is still of use.
		if decoded, err := text.Decode(paths[i], []byte(content)); err == nil {
			texts[i] = strings.ReplaceAll(decoded, "\r\n", "\n")
		}
	}
	return texts
}

// read returns the text of all the files that match a pattern.
func (f folder) read(pattern string) string { return strings.Join(f.readEach(f.find(pattern)), "\n") }

// holds reports whether a regular expression is found in the files that match a pattern.
func (f folder) holds(pattern, expression string) bool {
	return regexp.MustCompile(expression).MatchString(f.read(pattern))
}

// firstKey returns the first of the keys that the map has, or "".
func firstKey[V any](table map[string]V, keys ...string) string {
	for _, key := range keys {
		if _, ok := table[key]; ok {
			return key
		}
	}
	return ""
}
