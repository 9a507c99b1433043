package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/project/skill"
)

func (a *app) skillCommand() *cobra.Command {
	var install, force bool
	cmd := &cobra.Command{
		Use:   "skill",
		Short: "Teach your coding agent to write plans and run them",
		Long: `Print an Agent Skill that teaches a coding agent to write a plan with checks, run
it in the background, read its JSON and steer it.

With --install, write it to ~/.claude/skills and ~/.agents/skills instead, where
your agents find it in every project. Install it again after you upgrade Ralph.`,
		Example: "  ralph squad skill --install",
		Args:    arguments(0, 0),
	}
	cmd.Flags().BoolVar(&install, "install", false, "write the skill to your own skill folders")
	cmd.Flags().BoolVar(&force, "force", false, "with --install, replace a copy that you have edited")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if force && !install {
			return usageError(cmd, errors.New("--force needs --install"))
		}
		if !install {
			a.printf("%s", skill.Text())
			return nil
		}
		files, err := skill.Install(force)
		if err != nil {
			return err
		}
		for _, file := range files {
			a.printf("Wrote %s\n", file)
		}
		a.printf("Start a new session of your agent, and ask it to use Ralph Squad.\n")
		return nil
	}
	return cmd
}
