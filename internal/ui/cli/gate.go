package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/calls"
	"github.com/ralph-squad/ralph/internal/plangen/gate"
	"github.com/ralph-squad/ralph/squad"
)

// gateFlags holds the flags of gate.
type gateFlags struct {
	*startFlags
	fix    bool
	squash bool
	noWait bool
	// drive is the run of the call that this process was started for, if any.
	drive string
}

func (a *app) gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [BRANCH...]",
		Short: "Land this worktree's commit, or other branches, if they pass the gate",
		Long: `With no branch, queue this worktree's commit for the default branch, and wait
for its verdict. The settings are the target's. Calls from all worktrees share
their checks. The work goes on if this command is ended, and calling again with
the same commit joins it.

With branches, merge those that pass into the current one. If two conflict, or
fail only together, the one that you named first is merged. A BRANCH may be a
glob, a remote-tracking branch or any commit, and is never changed.

No agent is used without --fix.`,
		Example: `  ralph squad gate
  ralph squad gate --into origin/main --squash
  ralph squad gate feat/a feat/b --gate 'make test'
  ralph squad gate 'origin/dependabot/*' --no-land`,
		ValidArgsFunction: completeBranches,
	}
	var flags gateFlags
	f := cmd.Flags()
	f.BoolVar(&flags.fix, "fix", false, "have an agent fix a copy of each branch that fails or conflicts")
	f.BoolVar(&flags.squash, "squash", false, "land each branch as one commit, with no merge commit")
	f.BoolVar(&flags.noWait, "no-wait", false, "return at once, and let the work go on")
	f.StringVar(&flags.drive, calls.DriveFlag, "", "drive the call of `RUN`")
	flags.startFlags = a.addStartFlags(cmd)
	f.Lookup("attempts").Usage = "with --fix, give the agent `N` tries at a branch"
	f.Lookup("into").Usage = "land on `BRANCH`, or push to REMOTE/BRANCH"
	hideFlags(cmd, "again", "fanout", "strict", "together", calls.DriveFlag)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.drive != "" {
			return a.driveCall(cmd.Context(), flags.drive)
		}
		job, err := a.gateJob(flags, args)
		if err == nil {
			err = a.applyStartFlags(cmd.Context(), flags.startFlags, &job)
		}
		if err != nil {
			return err
		}
		return a.call(cmd.Context(), job, flags, len(args) == 0)
	}
	return cmd
}

// gateJob returns the job for some branches or, with none, for this worktree's commit.
func (a *app) gateJob(flags gateFlags, branches []string) (squad.Job, error) {
	caller, err := gate.Here()
	if err != nil {
		return squad.Job{}, err
	}
	load := flags.load
	if len(branches) == 0 {
		load = flags.loadOfTarget
	}
	cfg, err := load()
	if err != nil {
		return squad.Job{}, err
	}
	given := flags.cmd.Flags().Changed
	override(given("squash"), &cfg.Squash, flags.squash)
	if !flags.fix && given("attempts") && cfg.Attempts != 1 {
		const problem = "--attempts needs --fix: without an agent, a branch is verified once"
		return squad.Job{}, usageError(flags.cmd, errors.New(problem))
	}
	if len(branches) > 0 {
		return caller.Job(branches, cfg, flags.fix)
	}
	job, warnings, err := caller.OwnJob(cfg, flags.fix)
	for _, warning := range warnings {
		a.warn(warning)
	}
	return job, err
}
