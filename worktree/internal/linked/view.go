package linked

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// In a checkout of their own, commands may install hooks, change git's config, and lock the
// packed refs, as every rebase and cherry-pick does. In a worktree all three are the user's.
// So commands see a view of the shared git folder: it has copies of the config and the hooks,
// and links to the rest, as git-new-workdir makes them. Our own git sees the real folder.

// sharedGitDir leads from the view to the folder that it stands for.
const sharedGitDir = "../../../"

func (w *Worktree) viewDir() string { return filepath.Join(w.GitDir, repo.ViewFolder) }

// OpenView has the worktree's commands use the view. What they change in it lasts until RestoreGitDir.
func (w *Worktree) OpenView() error {
	if !disk.IsFolder(w.GitDir) {
		return nil // a command has removed it, and RestoreGitDir will make another
	}
	if !disk.IsFolder(w.viewDir()) {
		if err := w.makeView(); err != nil {
			return errors.Join(err, disk.RemoveAll(w.viewDir()))
		}
	}
	return disk.EnsureFile(filepath.Join(w.GitDir, "commondir"), repo.ViewFolder)
}

// CloseView makes the worktree an ordinary one again.
func (w *Worktree) CloseView() {
	if disk.IsFolder(w.GitDir) {
		// If this fails, so does RestoreGitDir.
		_ = disk.EnsureFile(filepath.Join(w.GitDir, "commondir"), w.gitDirLinks()["commondir"])
	}
}

// unshared matches what the view needs no link to: what it has of its own, the main
// worktree's notes such as ORIG_HEAD, and what is there only for a moment.
var unshared = regexp.MustCompile(
	`^(config|hooks|info|packed-refs(\.new)?|description|branches|[A-Z]+_[A-Z_]+)$|\.(lock|tmp|pid)$`)

func (w *Worktree) makeView() error {
	entries, err := os.ReadDir(w.Repo.Common)
	if err = errors.Join(err, os.Mkdir(w.viewDir(), 0o777)); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); !unshared.MatchString(name) {
			err = errors.Join(err, os.Symlink(sharedGitDir+name, filepath.Join(w.viewDir(), name)))
		}
	}
	// Tools keep notes of their own there too, as lefthook does.
	err = errors.Join(err, os.Mkdir(filepath.Join(w.viewDir(), "info"), 0o777))
	for _, name := range []string{"info/exclude", "info/attributes", "info/grafts"} {
		if disk.Exists(filepath.Join(w.Repo.Common, name)) {
			err = errors.Join(err, os.Symlink("../"+sharedGitDir+name, filepath.Join(w.viewDir(), name)))
		}
	}
	return errors.Join(err, w.linkPackedRefs(), w.copyConfig(), w.CopyHooks(w.viewDir()))
}

// linkPackedRefs lets git read the user's packed refs. A contained git must lock them in the view:
// it locks a link's target, but follows only five links to find it. It would write new packed refs
// there too, and then drop the user's loose ones, so a folder is in the way of that.
func (w *Worktree) linkPackedRefs() (err error) {
	const followed = 5
	name := "packed-refs"
	if !w.Contained {
		return os.Symlink(sharedGitDir+name, filepath.Join(w.viewDir(), name))
	}
	for i := range followed {
		next := "packed-refs-" + strconv.Itoa(i+1)
		err = errors.Join(err, os.Symlink(next, filepath.Join(w.viewDir(), name)))
		name = next
	}
	last := filepath.Join(w.viewDir(), name)
	return errors.Join(err, os.Mkdir(last+".new", 0o777), os.Symlink(sharedGitDir+"packed-refs", last))
}

var (
	sectionStart = regexp.MustCompile(`^\s*\[\s*(\w+)`)
	relativePath = regexp.MustCompile(`(?i)^((?:.*\])?\s*path\s*=\s*"?)([^/~%"\s])`)
)

func (w *Worktree) copyConfig() error {
	users, err := os.ReadFile(filepath.Join(w.Repo.Common, "config"))
	if err != nil {
		return err
	}
	var config strings.Builder
	section := ""
	for line := range strings.Lines(string(users)) {
		if start := sectionStart.FindStringSubmatch(line); start != nil {
			section = strings.ToLower(start[1])
		}
		if section == "include" || section == "includeif" {
			line = relativePath.ReplaceAllString(line, "${1}"+sharedGitDir+"${2}")
		}
		config.WriteString(line)
	}
	keeps, err := disk.KeepsModes(filepath.Dir(w.Dir))
	if setting := fmt.Sprintln("filemode =", keeps); err == nil && !strings.Contains(string(users), setting) {
		config.WriteString("\n[core]\n\t" + setting)
	}
	if w.Repo.HooksPath != "" {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(w.viewDir(), "hooks"))
		fmt.Fprintf(&config, "\n[core]\n\thooksPath = \"%s\"\n", quoted)
	}
	return os.WriteFile(filepath.Join(w.viewDir(), "config"), []byte(config.String()), 0o600)
}
