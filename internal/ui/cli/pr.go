package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/ralph-squad/ralph/internal/pullrequest"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/squad"
)

// masker hides the secrets of our environment in what is passed on to others.
func masker() *secret.Masker { return secret.New(os.Environ(), nil) }

// requestPullRequest changes cfg so that the run ends in a pull request. It
// fails if none could be opened.
func (a *app) requestPullRequest(ctx context.Context, cfg *squad.Config) error {
	client, err := pullrequest.NewClient("", masker())
	if err != nil {
		return err
	}
	warnings, err := client.Check(ctx, cfg.Into)
	if err != nil {
		return fmt.Errorf("--pr: %w", err)
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	cfg.PullRequest = true
	cfg.NoLand = true
	return nil
}

// openPullRequestIfDue opens the pull request of a run that was started with
// --pr and has now ended. Any command that can end a run calls it.
func (a *app) openPullRequestIfDue(ctx context.Context, sq *squad.Squad, status *squad.Status) error {
	settings, err := sq.Settings(status.Run)
	if err != nil {
		return err
	}
	if !pullrequest.Wanted(settings.Config) {
		return nil
	}
	if !pullrequest.Due(status) {
		if status.State == squad.RunFinished || status.State == squad.RunFailed {
			a.printNews("no pull request: the run has no verified change to propose")
		}
		return nil
	}
	client, err := pullrequest.NewClient("", masker())
	if err != nil {
		return err
	}
	url, err := client.Open(ctx, sq, status, a.printNews)
	if err != nil {
		return fmt.Errorf("the pull request: %w", err)
	}
	status.PullRequest = url
	return nil
}

// printNews prints a line of progress in the form of an event.
func (a *app) printNews(news string) { a.printEvent(squad.Event{Time: time.Now(), Text: news}) }

// awaitsPullRequest reports whether a run has work for a pull request that has
// not been opened yet.
func awaitsPullRequest(sq *squad.Squad, status *squad.Status) bool {
	if status.PullRequest != "" || status.State == squad.RunCanceled || !hasOutcome(status, squad.OutcomeReady) {
		return false
	}
	settings, err := sq.Settings(status.Run)
	return err == nil && pullrequest.Wanted(settings.Config)
}
