package repo

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// signTimeout ends a signing program that waits for a person.
const signTimeout = time.Minute

// Commit makes a commit that may land: the user's, and signed if the user's
// config says so. No hook runs.
func (r *Repo) Commit(tree, message string, parents ...string) (string, error) {
	return r.commit(r.sign, tree, message, parents)
}

// CommitBy is Commit for work with an author, given as "Name <email>". An empty
// one means the user.
func (r *Repo) CommitBy(author, tree, message string, parents ...string) (string, error) {
	name, email, found := strings.Cut(strings.TrimSuffix(author, ">"), " <")
	if !found {
		return r.Commit(tree, message, parents...)
	}
	env := []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email}
	return r.commitTree(r.sign, tree, strings.ReplaceAll(message, "\x00", "")+"\n", parents, env...)
}

// Draft makes a commit that only holds work in progress. It is never signed.
func (r *Repo) Draft(tree, message string, parents ...string) (string, error) {
	return r.commit(false, tree, message, parents)
}

// Redraft makes a Draft again, with other parents.
func (r *Repo) Redraft(commit string, parents ...string) (string, error) {
	tree, err := r.Tree(commit)
	if err != nil {
		return "", err
	}
	content, err := r.Git("cat-file", "commit", commit)
	if err != nil {
		return "", err
	}
	_, message, _ := strings.Cut(content, "\n\n")
	return r.Draft(tree, message, parents...)
}

func (r *Repo) commit(sign bool, tree, message string, parents []string) (commit string, err error) {
	message = strings.ReplaceAll(message, "\x00", "") + "\n"
	parents = slices.Compact(slices.Clone(parents))
	if !sign {
		commit, err = r.directCommit(tree, message, parents)
	}
	if sign || err != nil {
		commit, err = r.commitTree(sign, tree, message, parents)
		if err != nil {
			return "", err
		}
	}
	r.Objects.RememberTree(commit, tree)
	return commit, nil
}

func (r *Repo) commitTree(sign bool, tree, message string, parents []string, env ...string) (string, error) {
	ctx := context.Background()
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if sign {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, signTimeout, context.DeadlineExceeded)
		defer cancel()
		args[1] = "-S"
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	out, err := r.Runner.Run(ctx, gitcmd.Call{Dir: r.UserDir(), Args: args, Env: env, Stdin: message})
	return strings.TrimSpace(out), err
}
