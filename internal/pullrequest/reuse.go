package pullrequest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/store"
)

// reuseOrStart returns the pull request that a run's work goes to. That is the
// run's own, or else an earlier run's. If there is neither, or it has been merged
// or closed, it is a new one.
func reuseOrStart(
	ctx context.Context, db *store.Store, run store.Run, forge forge, own store.PullRequest,
) (store.PullRequest, error) {
	fresh := store.PullRequest{Run: run.ID, Branch: run.Branch}
	pr := own
	if !exists(pr) {
		var err error
		pr, err = earlierPullRequest(db, run)
		if err != nil {
			return store.PullRequest{}, err
		}
	}
	if !exists(pr) {
		return fresh, nil
	}
	found, err := forge.find(ctx, pr.URL, pr.Branch)
	if err != nil {
		return store.PullRequest{}, fmt.Errorf("nothing was pushed, since it is not known whether %s is still open: %w",
			cmp.Or(pr.URL, "the one for "+pr.Branch), err)
	}
	if found.ended {
		return fresh, nil
	}
	pr.Run = run.ID
	pr.URL = cmp.Or(pr.URL, found.url)
	return pr, nil
}

// exists tells a stored pull request from the zero value.
func exists(pr store.PullRequest) bool { return pr.Run != "" }

// earlierPullRequest returns the pull request of the latest run that had the
// same plan, or whose work this run has taken over. It returns the zero value if
// there is none, as when the plan file has been reused for another job.
func earlierPullRequest(db *store.Store, run store.Run) (store.PullRequest, error) {
	runs, err := db.Runs(run.Repo)
	if err != nil {
		return store.PullRequest{}, err
	}
	plan, err := db.Plan(run.ID)
	if err != nil {
		return store.PullRequest{}, err
	}
	position := slices.IndexFunc(runs, func(r store.Run) bool { return r.ID == run.ID })
	// takenOver stays true while each earlier run was replaced by the one after it.
	takenOver := run.Source != ""
	for _, earlier := range runs[position+1:] {
		if earlier.Source != run.Source || earlier.Target != run.Target {
			continue
		}
		if earlier.State != store.RunReplaced || earlier.Title != run.Title {
			takenOver = false
		}
		pr, err := db.PullRequest(earlier.ID)
		if err != nil {
			return store.PullRequest{}, err
		}
		if !exists(pr) {
			continue
		}
		if takenOver {
			return pr, nil
		}
		earlierPlan, err := db.Plan(earlier.ID)
		if err != nil {
			return store.PullRequest{}, err
		}
		if earlierPlan == plan {
			return pr, nil
		}
	}
	return store.PullRequest{}, nil
}
