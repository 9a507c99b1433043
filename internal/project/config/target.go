package config

import (
	"strings"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/worktree"
)

// OfTarget returns the settings for landing on a branch, which are the same from every worktree
// of the current folder's repository. An empty into means the one that the default branch's
// settings name, or else the default branch.
func OfTarget(into string) (squad.Config, error) {
	here, err := worktree.Open("")
	if err != nil {
		return squad.Config{}, err
	}
	if into != "" {
		return ofBranch(here, into)
	}
	branch, noDefault := here.DefaultBranch()
	if noDefault != nil {
		branch = "refs/remotes/origin/HEAD"
	}
	cfg, err := ofCommit(here, branch, branch)
	switch {
	case err != nil:
		return cfg, err
	case cfg.Into != "":
		return ofBranch(here, cfg.Into)
	}
	cfg.Into = branch
	return cfg, noDefault
}

func ofBranch(repo *worktree.Repo, into string) (squad.Config, error) {
	// What was last fetched will do here. The run itself needs the remote.
	target, commit, err := repo.Target(into, true)
	if err != nil {
		return squad.Config{}, err
	}
	cfg, err := ofCommit(repo, target, commit)
	cfg.Into = target
	if strings.HasPrefix(into, "refs/heads/") && strings.Contains(target, "/") {
		cfg.Into = into // a remote's branch may have the short name
	}
	return cfg, err
}

func ofCommit(repo *worktree.Repo, name, revision string) (squad.Config, error) {
	file, err := fileOf(repo, name, revision)
	if err != nil {
		return squad.Config{}, err
	}
	cfg, err := load(onDisk(UserFile()), file)
	cfg.FromTarget = true
	if cfg.Gate == nil && file.exists() {
		cfg.Gate = []string{} // a file that sets none has chosen so
	}
	return cfg, err
}

// fileOf returns the repository's file as a revision has it. If none is committed there, it
// returns that of the main worktree.
func fileOf(repo *worktree.Repo, name, revision string) (source, error) {
	commit, err := repo.Resolve(revision)
	if err != nil {
		return source{}, err
	}
	if commit != "" {
		content, isCommitted, err := repo.FileAt(commit, repoPath)
		if isCommitted || err != nil {
			read := func(string) ([]byte, error) { return []byte(content), nil }
			return source{name: name + ":" + repoPath, read: read}, err
		}
	}
	main, err := repo.Main()
	if err != nil || main.Top == "" {
		return onDisk(""), err
	}
	return onDisk(RepoFile(main.Top)), nil
}
