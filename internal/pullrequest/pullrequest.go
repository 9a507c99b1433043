// Package pullrequest hands a run's verified work over as one pull request.
// Each stage is stored, so that it can be tried again after any failure.
package pullrequest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Desk opens the pull requests of one repository.
type Desk struct {
	Repo   *worktree.Repo
	Masker *secret.Masker
}

// Check finds, before a run starts, what would keep its pull request from being
// opened. An empty target is the current branch.
func (d Desk) Check(ctx context.Context, target string) (warnings []string, err error) {
	if target == "" {
		if target, err = d.Repo.CurrentBranch(); err != nil {
			return nil, err
		} else if target == "" {
			return nil, errors.New("HEAD is detached, so there is no branch to propose the work to: name one with --into BRANCH")
		}
	}
	remote, err := d.Repo.RemoteFor(target)
	if err != nil {
		return nil, err
	}
	// The network may well be back by the time that the run ends.
	if _, err := d.gh(ctx, "list", "--limit", "1", "--json", "url"); errors.Is(err, errNoGH) || errors.Is(err, errNoLogin) || ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		warnings = append(warnings, fmt.Sprintf("the pull request may fail, since %v", err))
	}
	local, err := d.Repo.Resolve(target)
	pushed := true
	if local != "" && remote.Tracked != "" {
		pushed, err = d.Repo.IsAncestor(local, remote.Tracked)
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
func Wanted(run store.Run) bool {
	var cfg squad.Config
	return json.Unmarshal([]byte(run.Config), &cfg) == nil && cfg.PullRequest && cfg.NoLand
}

// Due reports whether a run has come to its end with verified work to hand over.
func Due(status *squad.Status) bool {
	return (status.State == squad.RunFinished || status.State == squad.RunFailed) && status.Commit != status.Base && status.Reason == ""
}

// Open pushes a run's work and opens its pull request, or brings the one that
// exists up to date. It returns the URL, and tells say what it is doing.
func (d Desk) Open(ctx context.Context, db *store.Store, run store.Run, status *squad.Status, say func(string)) (string, error) {
	turn, err := lock.Wait(ctx, filepath.Join(db.RunDir(run.ID), "pull-request.lock"))
	if err != nil {
		return "", err
	}
	defer turn.Release()
	told, err := report.Load(db, status, d.Masker)
	if err != nil {
		return "", err
	}
	pr, err := db.PullRequest(run.ID)
	if err != nil || pr.URL != "" && pr.Pushed == status.Commit && pr.Digest == digest(status) {
		return pr.URL, err
	}
	remote, err := d.Repo.RemoteFor(run.Target)
	if err != nil {
		return "", err
	}
	if pr, err = d.adopt(ctx, db, run, remote, pr); err != nil {
		return "", err
	}
	save := func() error { return db.WriteDurably(func(tx *store.Tx) error { return tx.SavePullRequest(pr) }) }
	if pr.Pushed != status.Commit {
		say(fmt.Sprintf("pushing %s to %s as %s", worktree.Short(status.Commit), remote.Name, pr.Branch))
		if err := d.Repo.Push(ctx, remote.Name, pr.Branch, status.Commit, pr.Pushed); err != nil {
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
		pr.URL, err = d.create(ctx, remote.Base, remote.Head(pr.Branch), told.Title(), body)
	} else {
		say("updating " + pr.URL)
		_, err = d.gh(ctx, "edit", pr.URL, "--body-file", body)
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
func (d Desk) adopt(ctx context.Context, db *store.Store, run store.Run, remote worktree.Remote, pr store.PullRequest) (_ store.PullRequest, err error) {
	if pr.Run == "" {
		if pr, err = inherited(db, run); err != nil {
			return pr, err
		}
	}
	if pr.Run != "" {
		if now := d.look(ctx, cmp.Or(pr.URL, remote.Head(pr.Branch))); !now.ended() {
			pr.Run, pr.URL = run.ID, cmp.Or(pr.URL, now.URL)
			return pr, nil
		}
	}
	return store.PullRequest{Run: run.ID, Branch: run.Branch}, nil
}

// inherited returns the pull request of the latest run that this one repeats or
// took over from, or the zero value. Another job in the same plan file has none.
func inherited(db *store.Store, run store.Run) (none store.PullRequest, _ error) {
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
		pr, err := db.PullRequest(earlier.ID)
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
