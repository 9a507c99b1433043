package each

import (
	"context"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/worktree"
)

// JobHere is Job for the repository of the current folder.
func (s Spec) JobHere(ctx context.Context, cfg squad.Config) (job squad.Job, warnings []string, err error) {
	repo, err := worktree.Open("")
	if err != nil {
		return squad.Job{}, nil, err
	}
	return s.Job(ctx, repo, cfg)
}
