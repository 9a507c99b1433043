package repo

import (
	"context"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Git runs a short command on the repository as a whole, with no work tree.
// Such commands are never cancelled: an interrupt needs them to save work.
func (r *Repo) Git(args ...string) (string, error) { return r.GitWith("", args...) }

// GitWith is Git with text on standard input.
func (r *Repo) GitWith(stdin string, args ...string) (string, error) {
	out, err := r.Runner.Run(context.Background(), gitcmd.Call{
		Dir:     r.Common,
		Options: []string{"--git-dir", r.Common},
		Args:    args,
		Stdin:   stdin,
	})
	return strings.TrimSuffix(out, "\n"), err
}

// GitIn runs a short command in a checkout that is not one of our slots.
func (r *Repo) GitIn(dir string, args ...string) (string, error) {
	out, err := r.Runner.Run(context.Background(), gitcmd.Call{Dir: dir, Args: args})
	return strings.TrimSuffix(out, "\n"), err
}
