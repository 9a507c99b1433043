// Package checkout gives the commands that set a project up what they need from
// git. Unlike squad.Open, it does not create or open the state folder.
package checkout

import "github.com/ralph-squad/ralph/worktree"

// Checkout is the user's working copy of a repository.
type Checkout struct{ repo *worktree.Repo }

// Open finds the checkout that dir is in.
func Open(dir string) (Checkout, error) {
	repo, err := worktree.Open(dir)
	return Checkout{repo: repo}, err
}

// Top returns the checkout's top folder. It is empty for a bare repository.
func (c Checkout) Top() string { return c.repo.Top }

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (c Checkout) Branch() (string, error) { return c.repo.CurrentBranch() }

// Branches returns the names of the local branches, sorted.
func (c Checkout) Branches() ([]string, error) { return c.repo.MatchBranches("*", false) }
