package repo

import (
	"maps"
	"slices"
	"strings"
)

// `git gc --prune=now` deletes the objects that no ref has yet, also those that are about to get one.

// Damaged returns those of some commits that git has lost, or lost a part of. It looks no further back than base.
func (r *Repo) Damaged(base string, commits []string) []string {
	if len(commits) == 0 {
		return nil
	}
	_, err := r.GitWith(strings.Join(commits, "\n")+"\n^"+base+"\n", "rev-list", "--objects", "--quiet", "--stdin")
	switch {
	case err == nil:
		return nil
	case len(commits) == 1:
		return commits
	}
	half := len(commits) / 2
	return slices.Concat(r.Damaged(base, commits[:half]), r.Damaged(base, commits[half:]))
}

// DropDamagedBranches deletes the branches under a prefix whose commits are Damaged, and
// returns their names. Most of git refuses to work while there is one.
func (r *Repo) DropDamagedBranches(prefix, base string) ([]string, error) {
	branches, err := r.Branches(prefix)
	if err != nil {
		return nil, err
	}
	damaged := r.Damaged(base, slices.Collect(maps.Values(branches)))
	maps.DeleteFunc(branches, func(_, commit string) bool { return !slices.Contains(damaged, commit) })
	return slices.Sorted(maps.Keys(branches)), r.DeleteBranches(branches)
}
