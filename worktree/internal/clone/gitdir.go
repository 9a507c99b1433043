package clone

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// A clone's .git is written here, as gitrepository-layout(5) describes it. `git clone`
// would make the user's checkout its one remote, and costs more than a quick check does.

func (c *Clone) gitDir() string { return filepath.Join(c.Dir(), ".git") }

func (c *Clone) makeGitDir() error {
	r := c.pool.repo
	config, err := c.pool.config()
	if err != nil {
		return err
	}
	files, err := refFiles(r, c.pool.settings.Target, c.commit)
	if err != nil {
		return err
	}
	files["config"] = config.text
	files["objects/info/alternates"] = filepath.Join(r.Common, "objects") + "\n"
	for _, name := range []string{"shallow", "info/attributes"} {
		if content, err := os.ReadFile(filepath.Join(r.Common, name)); err == nil {
			files[name] = string(content)
		}
	}
	for _, folder := range []string{"objects/pack", "refs/heads", "refs/tags", "info"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(c.gitDir(), folder), 0o777))
	}
	for name, content := range files {
		path := filepath.Join(c.gitDir(), name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
	}
	return errors.Join(err, c.publishIndex(), c.files.CopyHooks(c.gitDir()), r.ShareFilterFolders(c.gitDir()))
}

func (c *Clone) publishIndex() error {
	index, err := os.ReadFile(c.files.SideFile("index"))
	if err != nil {
		return err
	}
	return disk.ReplaceFile(filepath.Join(c.gitDir(), "index"), index)
}

// refFiles returns the files that hold a clone's refs: the repository's but for our own, with
// the target at commit and checked out.
func refFiles(r *repo.Repo, target, commit string) (map[string]string, error) {
	out, err := r.Git("for-each-ref", "--format=%(refname) %(objectname) %(symref)",
		"refs/heads", "refs/remotes", "refs/tags", "refs/notes")
	if err != nil {
		return nil, err
	}
	refs := map[string][]string{}
	for line := range strings.Lines(out) {
		// Only ASCII's spaces are barred from a ref's name.
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		if !strings.HasPrefix(fields[0], repo.BranchPrefix+"ralph/") {
			refs[fields[0]] = fields[1:]
		}
	}
	files := map[string]string{"HEAD": commit + "\n"}
	branch := branchFor(target, refs)
	if branch != "" {
		files["HEAD"] = "ref: " + branch + "\n"
		files[branch] = commit + "\n"
	}
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		object, symref := refs[name][0], refs[name][1]
		switch {
		case branch != "" && (disk.Within(branch, name) || disk.Within(name, branch)):
		case symref != "":
			files[name] = "ref: " + symref + "\n"
		default:
			packed.WriteString(object + " " + name + "\n")
		}
	}
	files["packed-refs"] = packed.String()
	return files, nil
}

// branchFor returns the branch that a clone of the target is on, or "" if the target is a
// tag or another revision.
func branchFor(target string, refs map[string][]string) string {
	switch {
	case refs[repo.BranchPrefix+target] != nil:
		return repo.BranchPrefix + target
	case refs["refs/remotes/"+target] != nil:
		_, target, _ = strings.Cut(target, "/")
	case refs["refs/tags/"+target] != nil || plumbing.IsHash(target):
		return ""
	}
	if target == "HEAD" || plumbing.NewBranchReferenceName(target).Validate() != nil {
		return ""
	}
	return repo.BranchPrefix + target
}
