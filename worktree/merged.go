package worktree

import "strings"

// MergedBranchCommits returns the commits of those branches under prefix that are
// in the history of a commit.
func (r *Repo) MergedBranchCommits(prefix, commit string) (map[string]bool, error) {
	out, err := r.git("for-each-ref", "--format=%(objectname)", "--merged="+commit, branchPrefix+prefix)
	merged := map[string]bool{}
	for id := range strings.FieldsSeq(out) {
		merged[id] = true
	}
	return merged, err
}
