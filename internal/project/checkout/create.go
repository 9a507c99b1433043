package checkout

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/ralph-squad/ralph/worktree"
)

// Create makes the files in dir a new repository, with one commit on main. It
// has an identity of its own, so it works whatever the user's config holds.
func Create(dir, message string) error {
	if _, err := worktree.GitVersion(); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", "ralph"},
		{"config", "user.email", "ralph@localhost"},
		{"config", "commit.gpgSign", "false"},
		{"config", "core.autocrlf", "false"},
		{"config", "core.excludesFile", os.DevNull},
		{"add", "--all"},
		{"commit", "--quiet", "--message", message},
	} {
		cmd := exec.Command("git", args...)
		cmd.Dir = dir
		// Without the user's config, none of the user's hooks runs.
		cmd.Env = append(worktree.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args[0], err, output)
		}
	}
	return nil
}
