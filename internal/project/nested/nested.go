// Package nested keeps an agent that works for a run from starting another run
// in the same repository by accident.
package nested

import (
	"errors"
	"os"

	"github.com/ralph-squad/ralph/worktree"
)

// Refuse returns an error if this process was started by one of a run's agents, and
// the current folder is in that run's repository. Checks and `run:` steps are no
// agents, and an agent may use Ralph in another repository, as Ralph's own tests do.
func Refuse() error {
	agentDir := os.Getenv("RALPH_AGENT_DIR")
	if agentDir == "" || os.Getenv("RALPH_NESTED") == "1" || !isSameRepository(agentDir, "") {
		return nil
	}
	return errors.New("this command comes from an agent that is working for a Ralph run in this repository, " +
		"and would start more work outside that run's checks and budget. " +
		"Do the step's work yourself. If the step asks for a run of its own, set RALPH_NESTED=1")
}

func isSameRepository(dir, otherDir string) bool {
	repo, err := worktree.Open(dir)
	if err != nil {
		return false
	}
	other, err := worktree.Open(otherDir)
	return err == nil && repo.Common == other.Common
}
