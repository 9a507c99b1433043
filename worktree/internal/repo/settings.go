package repo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// readSettings reads those of the user's git settings that change what we do.
func (r *Repo) readSettings() error {
	const keys = `^(core\.(autocrlf|ignorecase|hookspath)|commit\.gpgsign|filter\..+)$|` +
		gitcmd.HookKeys + "|" + writingKeys
	out, err := r.GitIn(r.UserDir(), "config", "-z", "--type=bool-or-str", "--get-regexp", keys)
	if err != nil && !gitcmd.ExitedWith(err, 1) {
		return err
	}
	r.filters = nil
	others := map[string]string{}
	for _, entry := range gitcmd.SplitNUL(out) {
		switch key, value, _ := strings.Cut(entry, "\n"); {
		case key == "core.autocrlf":
			r.Converts = value == "true"
		case key == "core.ignorecase":
			r.IgnoresCase = value == "true"
		case key == "commit.gpgsign":
			r.sign = value == "true"
		case key == "core.hookspath":
			if value != os.DevNull { // as our own git is told, last of all
				r.HooksPath = absoluteOrEmpty(value)
			}
		case strings.HasPrefix(key, "filter."):
			name := strings.TrimSuffix(strings.TrimPrefix(key, "filter."), filepath.Ext(key))
			r.filters = append(r.filters, name)
		default:
			others[key] = value
		}
	}
	r.Converts = r.Converts || disk.Exists(filepath.Join(r.Common, "info", "attributes"))
	r.Runner.HooksOff = gitcmd.TakeHooks(others)
	r.WritesDirectly = len(others) == 0
	return nil
}

func absoluteOrEmpty(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return path
}

// ShareFilterFolders links another git folder to what the user's filters keep. A filter has
// its keys or its store in a folder of its own name, as git-crypt and LFS do.
func (r *Repo) ShareFilterFolders(gitDir string) (err error) {
	for _, name := range r.filters {
		for _, users := range []string{r.Common, r.GitDir} {
			own, link := filepath.Join(users, name), filepath.Join(gitDir, name)
			if filepath.IsLocal(name) && disk.IsFolder(own) && !disk.Exists(link) {
				err = errors.Join(err, os.Symlink(own, link))
			}
		}
	}
	return err
}
