package cli

import (
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/machines"
	"github.com/ralph-squad/ralph/squad"
)

func (a *app) workerCommand() *cobra.Command {
	var worker machines.Worker
	cmd := &cobra.Command{
		Use:   "worker --remote URL",
		Short: "Run agents and checks for the runs that use --fleet",
		Long: `Serve jobs from a Temporal server, for the runs that share its git remote. The
worker has its own clone, worktrees, config, logins and copied files. It finds the
server through TEMPORAL_ADDRESS and Temporal's other settings.

The first SIGTERM or Ctrl-C lets it finish its jobs. A second one drops them.`,
		Example: `  ralph squad worker --remote git@example.com:team/scratch.git --jobs 8
  ralph squad worker --remote /srv/fleet.git --name checker --jobs 0`,
		Args: arguments(0, 0),
	}
	f := cmd.Flags()
	f.StringArrayVar(&worker.Remotes, "remote", nil, "serve the runs that share the git remote at `URL` (repeats)")
	f.StringVar(&worker.Name, "name", "", "the worker's `NAME`, unique in the fleet (default: the host's name)")
	f.IntVarP(&worker.Jobs, "jobs", "j", squad.DefaultConfig().Jobs, "run `N` agents at once; 0 takes only checks")
	f.IntVar(&worker.CheckJobs, "check-jobs", 0,
		"run `N` checks at once; 0 takes only agents (default: half the cores, at least 2)")
	f.BoolVar(&worker.CleanRoom, "clean-room", false,
		"take only the checks on which landings rest, from runs with fleet.remote_clean_room")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if len(worker.Remotes) == 0 || slices.Contains(worker.Remotes, "") {
			return usageError(cmd, errors.New("--remote is missing"))
		}
		if !f.Changed("check-jobs") {
			worker.CheckJobs = squad.DefaultConfig().CheckJobs
		}
		if worker.Name == "" {
			worker.Name, err = os.Hostname()
			if err != nil {
				return err
			}
		}
		ignoreBrokenPipe()
		var printing sync.Mutex
		return worker.Serve(cmd.Context(), func(news string) {
			printing.Lock()
			defer printing.Unlock()
			a.printf("%s %s\n", time.Now().Format(time.TimeOnly), text.Line(news, 1000))
		})
	}
	return cmd
}

// needsHandOver reports whether a command involves a fleet that this program cannot
// reach. It is asked first, since the command must not have read stdin.
func needsHandOver(cmd *cobra.Command) bool {
	if machines.Linked() {
		return false
	}
	switch cmd.Name() {
	case "worker":
		return true
	case "watch", "web":
		// A key or a button may resume a fleet's run, and by then it is too late to hand over.
		cfg, err := loadConfig()
		return err == nil && cfg.Fleet.Remote != "" && machines.CanHandOver()
	}
	withFleet, _ := cmd.Flags().GetBool("fleet") // most commands have no such flag
	return withFleet
}
