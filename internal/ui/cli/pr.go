package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/pullrequest"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/worktree"
)

// masker hides the secrets of our environment in what is passed on to others.
func masker() *secret.Masker { return secret.New(os.Environ(), nil) }

// wishPullRequest marks a run as meant for a pull request, if one can be opened.
func (a *app) wishPullRequest(ctx context.Context, cfg *squad.Config) error {
	repo, err := worktree.Open("")
	if err != nil {
		return err
	}
	warnings, err := pullrequest.Desk{Repo: repo, Masker: masker()}.Check(ctx, cfg.Into)
	if err != nil {
		return fmt.Errorf("--pr: %w", err)
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	cfg.PullRequest, cfg.NoLand = true, true
	return nil
}

// handOver opens the pull request of a run that was started with --pr, whichever
// command has brought the run to its end.
func (a *app) handOver(ctx context.Context, status *squad.Status) error {
	r, err := openRecords(status.Run)
	if err != nil {
		return err
	}
	defer r.close()
	say := func(what string) { a.printEvent(squad.Event{Time: time.Now(), Text: what}) }
	switch {
	case !pullrequest.Wanted(r.run):
	case pullrequest.Due(status):
		url, err := pullrequest.Desk{Repo: r.repo, Masker: masker()}.Open(ctx, r.db, r.run, status, say)
		if err != nil {
			return fmt.Errorf("the pull request: %w", err)
		}
		status.PullRequest = url
	case status.State == squad.RunFinished || status.State == squad.RunFailed:
		say("no pull request: the run has no verified change to propose")
	}
	return nil
}

// owesPullRequest reports whether a run has work for a pull request that it has
// yet to open.
func owesPullRequest(status *squad.Status) bool {
	ready := func(step squad.StepStatus) bool { return step.Outcome == squad.OutcomeReady }
	if status.PullRequest != "" || status.State == squad.RunCanceled || !slices.ContainsFunc(status.Steps, ready) {
		return false
	}
	r, err := openRecords(status.Run)
	if err != nil {
		return false
	}
	defer r.close()
	return pullrequest.Wanted(r.run)
}
