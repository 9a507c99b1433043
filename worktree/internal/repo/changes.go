package repo

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// Tree returns the tree of a commit.
func (r *Repo) Tree(commit string) (string, error) {
	if tree, ok := r.Objects.KnownTree(commit); ok {
		return tree, nil
	}
	tree, _, err := r.Objects.ReadCommit(commit)
	if err != nil {
		tree, err = r.Git("rev-parse", "--verify", commit+"^{tree}")
	}
	if err != nil {
		return "", err
	}
	r.Objects.RememberTree(commit, tree)
	return tree, nil
}

// ChangedPaths returns the sorted paths that differ between two commits. A
// renamed file is there under both names.
func (r *Repo) ChangedPaths(from, to string) ([]string, error) {
	changes, err := r.Changes(from, to)
	paths := objects.Paths(changes)
	slices.Sort(paths)
	return paths, err
}

// Changes compares two commits. An empty from stands for the empty tree.
func (r *Repo) Changes(from, to string) ([]objects.Change, error) {
	if from == to {
		return nil, nil
	}
	if from == "" {
		return r.ListTree(r.Common, to)
	}
	old, err := r.Tree(from)
	if err != nil {
		return nil, err
	}
	now, err := r.Tree(to)
	if err != nil {
		return nil, err
	}
	if changes, err := r.Objects.Diff(old, now); err == nil {
		return changes, nil
	}
	out, err := r.Git("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev",
		"--ignore-submodules=none", old, now)
	return objects.ParseRawDiff(out), err
}

// ListTree returns every file of a commit of the repository at dir.
func (r *Repo) ListTree(dir, commit string) ([]objects.Change, error) {
	args := []string{"ls-tree", "-r", "-z", "--full-tree", commit}
	var out string
	var err error
	if dir == r.Common {
		out, err = r.Git(args...)
	} else {
		out, err = r.GitIn(dir, args...)
	}
	var files []objects.Change
	for _, record := range gitcmd.SplitNUL(out) {
		head, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); len(fields) == 3 {
			files = append(files, objects.Change{Path: path, Mode: objects.ParseMode(fields[0]), Blob: fields[2]})
		}
	}
	return files, err
}

// HasPath reports whether a commit holds a file or folder at path.
func (r *Repo) HasPath(commit, path string) (bool, error) {
	out, err := r.Git("--literal-pathspecs", "ls-tree", "-z", "--full-tree", "--name-only", commit, "--", path)
	return out != "", err
}
