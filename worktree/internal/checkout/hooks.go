package checkout

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// CopyHooks gives a git folder a copy of the user's hooks, which a hook manager may then rewrite.
func (f *Folder) CopyHooks(gitDir string) error {
	return f.copyHooks(cmp.Or(f.Repo.HooksPath, filepath.Join(f.Repo.Common, "hooks")), gitDir, "hooks")
}

// copyHooks copies a hook, or a folder of them, to a path in a git folder. A link to a
// file of the checkout leads to the folder's own. No link leads back to the user's.
func (f *Folder) copyHooks(from, gitDir, name string) error {
	const maxDepth = 8 // links can form a circle
	if strings.HasSuffix(name, ".sample") || strings.Count(name, "/") > maxDepth {
		return nil
	}
	to := filepath.Join(gitDir, name)
	if rel, inside := f.Repo.Relative(from); inside && f.Files.Find(rel) != nil {
		return os.Symlink(filepath.Join(f.Dir, rel), to)
	}
	info, err := os.Stat(from)
	switch {
	case err != nil && name == "hooks":
		return os.Mkdir(to, 0o777)
	case err != nil:
		return nil
	case info.Mode().IsRegular():
		return disk.CopyFile(from, to, info.Mode().Perm())
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(from)
	err = errors.Join(err, os.Mkdir(to, 0o777))
	for _, entry := range entries {
		err = errors.Join(err, f.copyHooks(filepath.Join(from, entry.Name()), gitDir, name+"/"+entry.Name()))
	}
	return err
}
