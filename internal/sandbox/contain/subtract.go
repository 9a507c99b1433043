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

// Subtract returns paths that cover everything in allow except the folders in
// deny. It expands "~" and resolves symbolic links. An allowed path that lies
// strictly inside a denied one is kept.
//
// Landlock can grant a folder, but cannot make an exception inside it. So an
// allowed folder that holds a denied one is replaced by its other entries, as
// they are now: /a minus /a/b gives /a/c, /a/d and so on. Nothing can then be
// created or removed directly in /a.
//
// The result is sorted and never nil, since nil would mean no containment.
func Subtract(allow, deny []string) []string {
	denied := resolveAll(deny)
	kept := []string{}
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
