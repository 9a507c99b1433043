// Package pullrequest hands a run's verified work over as one pull request.
// Each stage is stored, so that it can be tried again after any failure.
package pullrequest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/database/pulls"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Client opens the pull requests of one repository.
type Client struct {
	repo   *worktree.Repo
	masker *secret.Masker
}

// NewClient returns a Client for the repository that dir is in. What it sends
// and reports goes through masker.
func NewClient(dir string, masker *secret.Masker) (*Client, error) {
	repo, err := worktree.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Client{repo: repo, masker: masker}, nil
}

// Check finds, before a run starts, what would keep its pull request from being
// opened. An empty target is the current branch.
func (c *Client) Check(ctx context.Context, target string) (warnings []string, err error) {
	if target == "" {
		if target, err = c.repo.CurrentBranch(); err != nil {
			return nil, err
		} else if target == "" {
			return nil, errors.New("HEAD is detached, so there is no branch to propose the work to: name one with --into BRANCH")
		}
	}
	remote, err := c.repo.RemoteFor(target)
	if err != nil {
		return nil, err
	}
	// The network may well be back by the time that the run ends.
	if _, err := c.gh(ctx, "list", "--limit", "1", "--json", "url"); errors.Is(err, errNoGH) || errors.Is(err, errNoLogin) || ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		warnings = append(warnings, fmt.Sprintf("the pull request may fail, since %v", err))
	}
	local, err := c.repo.Resolve(target)
	pushed := true
	if local != "" && remote.Tracked != "" {
		pushed, err = c.repo.IsAncestor(local, remote.Tracked)
	}
	switch {
	case err != nil, local == "":
	case remote.Tracked == "":
		warnings = append(warnings, fmt.Sprintf("%s is not known to have a branch %s, which the pull request needs: push it before the run ends", remote.Home, remote.Base))
	case !pushed:
		warnings = append(warnings, fmt.Sprintf("%s has commits that %s/%s lacks, and the pull request will hold them too", target, remote.Home, remote.Base))
	}
	return warnings, err
}

// Wanted reports whether a run was started for a pull request, and has not been
// told to land since.
func Wanted(cfg squad.Config) bool { return cfg.PullRequest && cfg.NoLand }

// Due reports whether a run has come to its end with verified work to hand over.
func Due(status *squad.Status) bool {
	return (status.State == squad.RunFinished || status.State == squad.RunFailed) && status.Commit != status.Base && status.Reason == ""
}

// Open pushes a run's work and opens its pull request, or brings the one that
// exists up to date. It returns the URL, and tells say what it is doing.
func (c *Client) Open(ctx context.Context, sq *squad.Squad, status *squad.Status, say func(string)) (string, error) {
	db, err := store.OpenOutside("", c.repo.Contains)
	if err != nil {
		return "", err
	}
	defer db.Close()
	run, err := db.Run(status.Run)
	if err != nil {
		return "", err
	}
	turn, err := lock.Wait(ctx, filepath.Join(db.RunDir(run.ID), "pull-request.lock"))
	if err != nil {
		return "", err
	}
	defer turn.Release()
	told, err := report.Load(sq, status, c.masker)
	if err != nil {
		return "", err
	}
	pr, err := pulls.Get(db, run.ID)
	if err != nil || pr.URL != "" && pr.Pushed == status.Commit && pr.Digest == digest(status) {
		return pr.URL, err
	}
	remote, err := c.repo.RemoteFor(run.Target)
	if err != nil {
		return "", err
	}
	if pr, err = c.adopt(ctx, db, run, remote, pr); err != nil {
		return "", err
	}
	save := func() error { return db.WriteDurably(func(tx *store.Tx) error { return pulls.Save(tx, pr) }) }
	if pr.Pushed != status.Commit {
		say(fmt.Sprintf("pushing %s to %s as %s", text.ShortCommit(status.Commit), remote.Name, pr.Branch))
		if err := c.repo.Push(ctx, remote.Name, pr.Branch, status.Commit, pr.Pushed); err != nil {
			return "", err
		}
	}
	pr.Pushed, pr.Digest = status.Commit, ""
	body := filepath.Join(db.RunDir(run.ID), "pull-request.md")
	if err := errors.Join(save(), os.WriteFile(body, []byte(told.Markdown()), 0o600)); err != nil {
		return "", err
	}
	if pr.URL == "" {
		say("opening a pull request")
		pr.URL, err = c.create(ctx, remote.Base, remote.Head(pr.Branch), told.Title(), body)
	} else {
		say("updating " + pr.URL)
		_, err = c.gh(ctx, "edit", pr.URL, "--body-file", body)
	}
	if err != nil {
		return "", err
	}
	pr.Digest = digest(status)
	return pr.URL, save()
}

// digest changes with the steps' outcomes, but not with time alone: a resume
// that did nothing leaves the description as people may have edited it.
func digest(status *squad.Status) string {
	sum := sha256.New()
	for _, step := range status.Steps {
		fmt.Fprintln(sum, step.State, step.Outcome, step.Attempts, step.Reason)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// adopt returns the pull request to go on with: the run's own or an earlier
// run's, unless that has been merged or closed.
func (c *Client) adopt(ctx context.Context, db *store.Store, run store.Run, remote worktree.Remote, pr pulls.PullRequest) (_ pulls.PullRequest, err error) {
	if pr.Run == "" {
		if pr, err = inherited(db, run); err != nil {
			return pr, err
		}
	}
	if pr.Run != "" {
		if now := c.look(ctx, cmp.Or(pr.URL, remote.Head(pr.Branch))); !now.ended() {
			pr.Run, pr.URL = run.ID, cmp.Or(pr.URL, now.URL)
			return pr, nil
		}
	}
	return pulls.PullRequest{Run: run.ID, Branch: run.Branch}, nil
}

// inherited returns the pull request of the latest run that this one repeats or
// took over from, or the zero value. Another job in the same plan file has none.
func inherited(db *store.Store, run store.Run) (none pulls.PullRequest, _ error) {
	runs, err := db.Runs(run.Repo)
	if err != nil {
		return none, err
	}
	plan, err := db.Plan(run.ID)
	if err != nil {
		return none, err
	}
	unbroken := run.Source != ""
	for _, earlier := range runs[slices.IndexFunc(runs, func(r store.Run) bool { return r.ID == run.ID })+1:] {
		if earlier.Source != run.Source || earlier.Target != run.Target {
			continue
		}
		unbroken = unbroken && earlier.State == store.RunReplaced && earlier.Title == run.Title
		pr, err := pulls.Get(db, earlier.ID)
		if err != nil || pr.Run != "" && unbroken {
			return pr, err
		} else if pr.Run == "" {
			continue
		}
		if then, err := db.Plan(earlier.ID); err != nil || then == plan {
			return pr, err
		}
	}
	return none, nil
}
