package gate

import (
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/worktree"
)

// JobHere is Job for the repository of the current folder.
func JobHere(args []string, cfg squad.Config, fix bool) (squad.Job, error) {
	repo, err := worktree.Open("")
	if err != nil {
		return squad.Job{}, err
	}
	return Job(repo, args, cfg, fix)
}
