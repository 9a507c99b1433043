package orch

import (
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/worktree"
)

// unfitFiles refuses work with a conflict that git could not mark and the worker
// has not resolved, or with a new link that leaves the repository.
func unfitFiles(repo *worktree.Repo, sub check.Submission) (*check.Failure, error) {
	unresolved, err := repo.Unresolved(sub.Task.Snapshot, sub.Task.Files)
	if err != nil {
		return nil, err
	}
	if len(unresolved) > 0 {
		return &check.Failure{
			Summary: "a conflict that has no markers is not resolved: see " + text.List(unresolved, 5),
			Advice:  "Resolve each conflict, keeping what both sides meant, and leave none of these: " + text.List(unresolved, 100),
		}, nil
	}
	links, err := repo.DroppedLinks(sub.Task.Snapshot)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	return &check.Failure{
		Summary: "it made a symlink that leaves the repository: " + text.List(links, 5),
		Advice: "Such a link would not work in another clone, so it was left out. The rest of your work is kept. " +
			"Use a relative link within the repository, or have git ignore the link.",
	}, nil
}
