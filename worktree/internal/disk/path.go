package disk

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// RealPath resolves the symlinks in as much of an absolute path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// InGitFolder reports whether any part of a path is named .git.
func InGitFolder(path string) bool {
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	return slices.ContainsFunc(strings.Split(path, "/"), isGit)
}

// LinkTarget returns where a link of the worktree dir points, from the
// worktree's top. It is not inside if the link is absolute, or if it leads out
// by ".." or through other links.
func LinkTarget(dir, link string) (target string, inside bool) {
	text, err := os.Readlink(filepath.Join(dir, link))
	if err != nil || path.IsAbs(text) {
		return "", false
	}
	target = path.Join(path.Dir(link), text)
	if !filepath.IsLocal(target) {
		return "", false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", false
	}
	defer root.Close()
	// A system error, as for a dangling link, is no escape. Any other error is.
	_, err = root.Stat(link)
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return target, err == nil || fromSystem
}
