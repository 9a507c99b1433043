package target

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree"
)

const (
	// fetchTries is how often a remote that does not answer is asked, with pause between.
	fetchTries = 3
	pause      = time.Second
)

// Remote is a branch of a remote. It is moved by a push, and never with force.
type Remote struct {
	Branch worktree.RemoteBranch
	// Local is the branch of the same name here. It follows, if it tracks Branch.
	Local Local
	// Mask hides secrets in what the remote says, and Warn tells the user something.
	Mask func(string) string
	Warn func(string) error
}

// Head implements Target. It fetches the commit.
func (r Remote) Head(ctx context.Context) (string, error) {
	for try := 1; ; try++ {
		commit, err := r.Local.Repo.Fetch(ctx, r.Branch)
		if err == nil {
			return commit, nil
		}
		if try == fetchTries && ctx.Err() == nil {
			return "", &BlockedError{Reason: fmt.Sprintf("cannot reach %s: %s", r.Branch.Remote, r.words(err))}
		}
		if err := sleep(ctx); err != nil {
			return "", err
		}
	}
}

// Move implements Target.
func (r Remote) Move(ctx context.Context, from, to string) error {
	// A push would also succeed on a branch that has been moved back or deleted.
	head, err := r.Head(ctx)
	switch {
	case err != nil:
		return err
	case head != from:
		return ErrMoved
	}
	if err := r.Local.Repo.Push(ctx, r.Branch.Remote, r.Branch.Name, to, ""); err != nil {
		if err := r.explain(ctx, from, to, err); err != nil {
			return err
		}
	}
	return r.follow(ctx, to)
}

// explain asks the remote what a failed push has done, since git's exit code does not say.
// It returns nil if the commit has arrived all the same.
func (r Remote) explain(ctx context.Context, from, to string, failure error) error {
	head, err := r.Head(ctx)
	if err == nil && head == from {
		// Another push may have had the branch locked, and be about to move it.
		if err := sleep(ctx); err != nil {
			return err
		}
		head, err = r.Head(ctx)
	}
	switch {
	case errors.As(err, new(*BlockedError)):
		const format = "%s went away during the push, which may have arrived: %s"
		return &BlockedError{Unsure: true, Reason: fmt.Sprintf(format, r.Branch.Remote, r.words(failure))}
	case err != nil:
		return err
	case head == from:
		return &BlockedError{Reason: fmt.Sprintf("%s refuses the push: %s. "+
			"If %s is protected, propose the work with --pr", r.Branch.Remote, r.words(failure), r.Branch.Name)}
	}
	arrived, err := r.holds(head, to)
	if err == nil && !arrived {
		return ErrMoved
	}
	return err
}

// Repair implements Target. A push is never half done, but the local branch may have yet to follow.
func (r Remote) Repair(ctx context.Context, _, to string) error {
	local, err := r.Local.Head(ctx)
	if err == nil && local != "" {
		err = r.Local.Repair(ctx, local, to)
	}
	if err != nil {
		return err
	}
	head, err := r.Head(ctx)
	if err != nil {
		return err
	}
	arrived, err := r.holds(head, to)
	if err != nil || !arrived {
		return err
	}
	return r.follow(ctx, to)
}

// follow fast-forwards the local branch to a commit that the remote has, or says why it stays.
func (r Remote) follow(ctx context.Context, to string) error {
	repo := r.Local.Repo
	if err := repo.NotePushed(r.Branch, to); err != nil {
		return err
	}
	if upstream, _ := repo.Upstream(r.Local.Branch); upstream != r.Branch {
		return nil
	}
	local, err := r.Local.Head(ctx)
	if err != nil || local == "" {
		return err
	}
	if current, err := r.holds(local, to); err != nil || current {
		return err
	}
	behind, err := r.holds(to, local)
	if err != nil {
		return err
	}
	obstacle := errors.New("it has commits of its own")
	if behind {
		obstacle = r.Local.Move(ctx, local, to)
	}
	if obstacle == nil {
		return nil
	}
	return r.Warn(fmt.Sprintf("the work is on %s, but your own %s stays at %s: %v",
		r.Branch, r.Local.Branch, text.ShortCommit(local), obstacle))
}

func (r Remote) holds(head, commit string) (bool, error) {
	if head == "" {
		return false, nil
	}
	return r.Local.Repo.IsAncestor(commit, head)
}

func (r Remote) words(err error) string { return r.Mask(worktree.RemoteWords(err)) }

func sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}
