// Package contain limits where workers and checks may write: it works out the
// places that they need, and has Landlock enforce the list on Linux.
package contain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Carve returns paths that cover what allow covers, less the folders in deny.
// It expands "~" and resolves symbolic links. An allowed path strictly inside
// a denied one is kept.
//
// Landlock can only grant, so an allowed folder that holds a denied one is
// replaced by the entries that exist now beside the way down to it. No entry
// can then be made or removed in the folders along that way.
//
// The result is sorted and never nil, since nil would mean no containment.
func Carve(allow, deny []string) []string {
	denied, kept := resolveAll(deny), []string{}
	var visit func(path string)
	visit = func(path string) {
		switch {
		case slices.Contains(denied, path):
		case !slices.ContainsFunc(denied, func(d string) bool { return covers(path, d) }):
			kept = append(kept, path)
		default:
			entries, _ := os.ReadDir(path) // what cannot be listed stays unwritable
			for _, entry := range entries {
				// A rule on a link would grant its target, wherever that is.
				if entry.Type()&fs.ModeSymlink == 0 {
					visit(filepath.Join(path, entry.Name()))
				}
			}
		}
	}
	for _, path := range resolveAll(allow) {
		visit(path)
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

// covers reports whether path is dir or lies in it.
func covers(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path == "~" || strings.HasPrefix(path, "~/") {
			home, err := os.UserHomeDir()
			if err != nil {
				continue
			}
			path = home + path[1:]
		}
		if abs, err := filepath.Abs(path); err == nil && path != "" {
			resolved = append(resolved, resolve(abs))
		}
	}
	return resolved
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolve(parent), filepath.Base(path))
}
