// Package pullrequest opens one pull request for a run's verified work. It
// stores its progress after each stage, so it can be tried again after any failure.
//
// One route (route.go) says where the work is pushed and where it is proposed. The
// forge there, GitHub or GitLab, is reached through its own command-line tool. What
// GitLab calls a merge request is a pull request here too.
package pullrequest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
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

// Check looks, before a run starts, for anything that would keep its pull request
// from being opened. An empty target means the current branch.
func (c *Client) Check(ctx context.Context, target string) (warnings []string, err error) {
	if target == "" {
		target, err = c.repo.CurrentBranch()
		if err != nil {
			return nil, err
		}
	}
	if target == "" {
		return nil, errors.New("HEAD is detached, so there is no branch to propose the work to: " +
			"name one with --into BRANCH")
	}
	route, err := c.routeFor(ctx, target)
	if err != nil {
		return nil, err
	}
	if err := route.forge.check(ctx); err != nil {
		return nil, err
	}
	if err := c.checkPushing(ctx, target, route); err != nil {
		return nil, err
	}
	warning, err := c.warnIfUnpushed(target, route)
	if warning != "" {
		warnings = append(warnings, warning)
	}
	return warnings, err
}

func (c *Client) checkPushing(ctx context.Context, target string, route route) error {
	commit, err := c.repo.Resolve(target)
	if err == nil && commit == "" {
		commit, err = c.repo.Resolve("HEAD") // the target has yet to be fetched, and any commit will do
	}
	if err != nil || commit == "" {
		return err
	}
	if err := c.repo.CheckPushing(ctx, route.pushTo, commit); err != nil {
		return fmt.Errorf("you cannot push to %s: %s\nLog in, or add your fork as a remote and "+
			"choose it with `git config remote.pushDefault NAME`",
			route.pushTo, c.masker.Mask(worktree.RemoteWords(err)))
	}
	return nil
}

// warnIfUnpushed returns a warning if the remote lacks the target or some of its commits.
func (c *Client) warnIfUnpushed(target string, route route) (string, error) {
	local, err := c.repo.Resolve(target)
	if err != nil || local == "" || route.home == "" {
		return "", err
	}
	fetched, err := c.repo.Resolve("refs/remotes/" + route.home + "/" + route.base)
	if err != nil {
		return "", err
	}
	if fetched == "" {
		return fmt.Sprintf("%s is not known to have a branch %s, which the pull request needs: "+
			"push it before the run ends", route.home, route.base), nil
	}
	pushed, err := c.repo.IsAncestor(local, fetched)
	if err != nil || pushed {
		return "", err
	}
	return fmt.Sprintf("%s has commits that %s/%s lacks, and the pull request will hold them too",
		target, route.home, route.base), nil
}

// Wanted reports whether a run was started for a pull request, and has not been
// told to land since.
func Wanted(cfg squad.Config) bool { return cfg.PullRequest && cfg.NoLand }

// Due reports whether a run has ended with verified work for a pull request.
func Due(status *squad.Status) bool {
	ended := status.State == squad.RunFinished || status.State == squad.RunFailed
	return ended && status.Commit != status.Base && status.Reason == ""
}

// Open pushes a run's work and opens its pull request, or brings the one that
// exists up to date. It returns the URL. It reports its progress to say.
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
	held, err := lock.Wait(ctx, filepath.Join(db.RunDir(run.ID), "pull-request.lock"))
	if err != nil {
		return "", err
	}
	defer held.Release()

	pr, err := db.PullRequest(run.ID)
	if err != nil {
		return "", err
	}
	if pr.URL != "" && pr.Pushed == status.Commit && pr.Digest == digest(status) {
		return pr.URL, nil
	}
	description, err := report.Load(sq, status, c.masker)
	if err != nil {
		return "", err
	}
	route, err := c.routeFor(ctx, run.Target)
	if err != nil {
		return "", err
	}
	pr, err = reuseOrStart(ctx, db, run, route.forge, pr)
	if err != nil {
		return "", err
	}

	if pr.Pushed != status.Commit {
		say(fmt.Sprintf("pushing %s to %s as %s", text.ShortCommit(status.Commit), route.pushTo, pr.Branch))
		if err := c.repo.Push(ctx, route.pushTo, pr.Branch, status.Commit, pr.Pushed); err != nil {
			return "", err
		}
	}
	pr.Pushed = status.Commit
	pr.Digest = "" // until the description is up to date
	if err := save(db, pr); err != nil {
		return "", err
	}

	content := proposal{
		base:     route.base,
		branch:   pr.Branch,
		title:    description.Title(),
		body:     description.Markdown(),
		bodyFile: filepath.Join(db.RunDir(run.ID), "pull-request.md"),
	}
	if err := os.WriteFile(content.bodyFile, []byte(content.body), 0o600); err != nil {
		return "", err
	}
	if pr.URL == "" {
		say("opening a pull request")
		pr.URL, err = route.forge.create(ctx, content)
	} else {
		say("updating " + pr.URL)
		err = route.forge.update(ctx, pr.URL, content)
	}
	if err != nil {
		return "", err
	}
	pr.Digest = digest(status)
	return pr.URL, save(db, pr)
}

func save(db *store.Store, pr store.PullRequest) error {
	return db.WriteDurably(func(tx *store.Tx) error { return tx.SavePullRequest(pr) })
}

// digest identifies the steps' outcomes. It leaves times out, so that a resume
// which changed nothing does not overwrite a description that people have edited.
func digest(status *squad.Status) string {
	sum := sha256.New()
	for _, step := range status.Steps {
		fmt.Fprintln(sum, step.State, step.Outcome, step.Attempts, step.Reason)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
