package repo

import (
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// IsAncestor reports whether the history of descendant holds commit. No history
// holds a commit that git has dropped, or has never had.
func (r *Repo) IsAncestor(commit, descendant string) (bool, error) {
	if commit == descendant {
		return true, nil
	}
	_, err := r.Git("merge-base", "--is-ancestor", commit, descendant)
	if err == nil || gitcmd.ExitedWith(err, 1) {
		return err == nil, nil
	}
	_, lookupErr := r.Git("cat-file", "-e", commit)
	if gitcmd.ExitedWith(lookupErr, 1) {
		return false, nil
	}
	return false, err
}

// MergeBase returns the commit from which two commits have parted.
func (r *Repo) MergeBase(a, b string) (string, error) { return r.Git("merge-base", a, b) }

// MergedBranchCommits returns the commits of those branches under prefix that are
// in the history of a commit.
func (r *Repo) MergedBranchCommits(prefix, commit string) (map[string]bool, error) {
	out, err := r.Git("for-each-ref", "--format=%(objectname)", "--merged="+commit, BranchPrefix+prefix)
	merged := map[string]bool{}
	for id := range strings.FieldsSeq(out) {
		merged[id] = true
	}
	return merged, err
}

// AuthorSince returns the "Name <email>" of the newest commit that leads from one
// commit to another, merges apart. It is empty if there is none.
func (r *Repo) AuthorSince(from, to string) (string, error) {
	return r.Git("log", "-1", "--first-parent", "--no-merges", "--no-show-signature",
		"--format=%an <%ae>", from+".."+to)
}

// NewerBase returns the commit of tip's history that a piece of work has merged
// or was rebased on, if that is later than the base it began with. Otherwise it
// returns that base.
func (r *Repo) NewerBase(base, work, tip string) (string, error) {
	shared, err := r.Git("merge-base", work, tip)
	if gitcmd.ExitedWith(err, 1) {
		return base, nil
	}
	if err != nil {
		return "", err
	}
	later, err := r.IsAncestor(base, shared)
	if err != nil || !later {
		return base, err
	}
	return shared, nil
}

// FirstParents returns the first parent of each commit that has one, by the commit's id.
func (r *Repo) FirstParents(commits []string) (map[string]string, error) {
	parents := map[string]string{}
	if len(commits) == 0 {
		return parents, nil
	}
	out, err := r.GitWith(strings.Join(commits, "\n")+"\n", "rev-list", "--no-walk", "--parents", "--stdin")
	for line := range strings.Lines(out) {
		if ids := strings.Fields(line); len(ids) > 1 {
			parents[ids[0]] = ids[1]
		}
	}
	return parents, err
}
