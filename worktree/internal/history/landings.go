package history

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// This file reads what a target's history says of a branch that may have landed before.

// Commit is a commit as `git log` shows it.
type Commit struct {
	ID      string
	Parents []string
	// Author is "Name <email>".
	Author  string
	Message string
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// brings returns the tip of the branch that c merges or squashes, or "".
func (c Commit) brings() string {
	if len(c.Parents) > 1 {
		return c.Parents[1]
	}
	return trailers.Squashed(c.Message)
}

// list returns the commits that the arguments of `git log` select, newest first.
func list(r *repo.Repo, args ...string) ([]Commit, error) {
	format := []string{"log", "--topo-order", "-z", "--format=%H %P%n%an <%ae>%n%B", "--encoding=UTF-8",
		"--no-show-signature", "--no-color"}
	out, err := r.Git(slices.Concat(format, args, []string{"--"})...)
	var commits []Commit
	for _, record := range gitcmd.SplitNUL(out) {
		head, rest, _ := strings.Cut(record, "\n")
		author, message, _ := strings.Cut(rest, "\n")
		ids := strings.Fields(head)
		message = strings.TrimSpace(message)
		commits = append(commits, Commit{ID: ids[0], Parents: ids[1:], Author: author, Message: message})
	}
	return commits, err
}

// squashedTips returns the commits in the history of source that target holds as squashes.
// Git knows nothing of them, and would merge their changes a second time.
func squashedTips(r *repo.Repo, target, source string) ([]string, error) {
	squashes, err := list(r, "--fixed-strings", "--grep="+trailers.SquashedKey, target, "^"+source)
	if err != nil || len(squashes) == 0 {
		return nil, err
	}
	out, err := r.Git("rev-list", source, "^"+target, "--")
	unmerged := strings.Fields(out)
	var tips []string
	for _, squash := range squashes {
		if tip := trailers.Squashed(squash.Message); slices.Contains(unmerged, tip) {
			tips = append(tips, tip)
		}
	}
	return tips, err
}

// WithSquashed returns a commit with the files of target, whose history also has what target
// has squashed of source. A merge of source into it brings only what is new.
func WithSquashed(r *repo.Repo, target, source string) (string, error) {
	tips, err := squashedTips(r, target, source)
	if err != nil || len(tips) == 0 {
		return target, err
	}
	tree, err := r.Tree(target)
	if err != nil {
		return "", err
	}
	return r.Draft(tree, "Stand in for "+target, append([]string{target}, tips...)...)
}

// NewCommits returns the commits of source that target has neither merged nor squashed, oldest first.
func NewCommits(r *repo.Repo, target, source string) ([]Commit, error) {
	tips, err := squashedTips(r, target, source)
	if err != nil {
		return nil, err
	}
	return list(r, append([]string{"--reverse", source, "--not", target}, tips...)...)
}

// BranchesSharing returns the local branches that have some of a branch's NewCommits, but not all.
func BranchesSharing(r *repo.Repo, commits []Commit) ([]string, error) {
	if len(commits) < 2 {
		return nil, nil
	}
	isNew := map[string]bool{}
	args := []string{"for-each-ref", "--format=%(refname:lstrip=2)", "--no-contains=" + commits[len(commits)-1].ID}
	for _, c := range commits {
		if !slices.ContainsFunc(c.Parents, func(parent string) bool { return isNew[parent] }) {
			args = append(args, "--contains="+c.ID)
		}
		isNew[c.ID] = true
	}
	out, err := r.Git(append(args, repo.BranchPrefix)...)
	isOurs := func(name string) bool { return strings.HasPrefix(name, "ralph/") }
	return slices.DeleteFunc(strings.Fields(out), isOurs), err
}

// LandedBranches names the branches whose landings on target, which source lacks, change some files.
func LandedBranches(r *repo.Repo, target, source string, files []string) ([]string, error) {
	landings, err := list(r, "--first-parent", target, "^"+source)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range landings {
		name := trailers.Step(c.Message)
		if name == "" || c.brings() == "" || len(c.Parents) == 0 || slices.Contains(names, name) {
			continue
		}
		changed, err := r.ChangedPaths(c.Parents[0], c.ID)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(changed, func(path string) bool { return slices.Contains(files, path) }) {
			names = append(names, name)
		}
	}
	return names, nil
}
