// Package cli holds the commands of the ralph program, a file for each.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/machines"
	"github.com/ralph-squad/ralph/squad"
)

// app is what the commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// open is the only way in which a command gets a Squad.
	open func(squad.Options) (*squad.Squad, error)
	// json is the --json flag of whichever command runs.
	json bool
	// plain is the --plain flag of whichever command runs.
	plain bool
	// wroteJSON is set once stdout holds JSON. An error must not add to it then.
	wroteJSON bool
	// planWarnings are on stderr already, so the events that repeat them are not printed.
	planWarnings []string
}

// openToRead opens the current folder's repository for a command that drives no run.
func (a *app) openToRead() (*squad.Squad, error) { return a.open(squad.Options{}) }

// Main runs the program and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := interruptible()
	defer stop()
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, open: openSquad}
	root := a.root()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	startDir, _ := os.Getwd() // without one, only a hand-over fails
	err := root.ExecuteContext(ctx)
	if errors.Is(err, machines.ErrNotLinked) {
		err = machines.HandOver(startDir, args)
	}
	code, message := exitCodeOfError(ctx, err)
	if message == nil {
		return code
	}
	fmt.Fprintln(stderr, "ralph:", text.Safe(message.Error()))
	// After a usage error, the flag may not have been parsed.
	wantsJSON := a.json || slices.Contains(args, "--json")
	if wantsJSON && !a.wroteJSON {
		_ = a.writeJSON(map[string]string{"error": message.Error()}) // stderr has it too
	}
	return code
}

// interruptible returns a context that ends at the first Ctrl-C. A second one
// kills the program, and the run can then be resumed as after any crash.
func interruptible() (context.Context, func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup has it ignored
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// Root returns the tree of commands, for making their reference.
func Root() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	var dirs []string
	root := &cobra.Command{
		Use:           "ralph",
		Short:         "Run coding agents in parallel, and merge only what was verified",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := changeDirectory(dirs); err != nil {
				return err
			}
			if needsHandOver(cmd) {
				return machines.ErrNotLinked
			}
			return nil
		},
	}
	root.DisableAutoGenTag = true
	root.PersistentFlags().StringArrayVarP(&dirs, "directory", "C", nil, "run as if started in `DIR`")
	_ = root.MarkPersistentFlagDirname("directory") // the flag exists
	root.SetFlagErrorFunc(usageError)
	commands := a.squadCommand()
	// Answer `ralph run` with the suggestion of `squad`.
	for _, command := range commands.Commands() {
		commands.SuggestFor = append(commands.SuggestFor, command.Name())
	}
	root.AddCommand(commands)
	return root
}

// changeDirectory applies each -C in turn. As in git, it moves the whole process:
// a relative path in an argument, in RALPH_HOME or in PATH must start from there too.
func changeDirectory(dirs []string) error {
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		if err := os.Chdir(dir); err != nil {
			return fmt.Errorf("-C: %w", err)
		}
	}
	return nil
}

func (a *app) squadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "squad",
		Short: "Run a plan's steps in parallel worktrees, and merge what passes",
		Long: `Give each step of a plan its own git worktree and worker, run every step's
checks again, and merge only what passed.

Exit codes:
  0    every step is complete
  1    a step failed
  2    bad usage, plan, config or repository, and nothing ran
  3    nothing failed, and the run waits for a person
  130  interrupted`,
		Example: `  ralph squad demo
  ralph squad init
  ralph squad run plan.md --gate 'go test ./...'`,
		Version: buildVersion(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			cmd.SuggestionsMinimumDistance = 2
			near := cmd.SuggestionsFor(args[0])
			if len(near) > 0 {
				return fmt.Errorf("unknown command %q: did you mean `ralph squad %s`?", args[0], near[0])
			}
			return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
		},
	}
	group := func(title string, commands ...*cobra.Command) {
		cmd.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			cmd.AddCommand(command)
		}
	}
	group("Start work",
		notForWorkers(a.runCommand()),
		a.planCommand(),
		notForWorkers(a.eachCommand()),
		notForWorkers(a.fixCommand()),
		notForWorkers(a.gateCommand()),
		notForWorkers(a.draftCommand()),
		notForWorkers(a.serveCommand()),
		notForWorkers(a.workerCommand()),
	)
	group("Follow a run",
		a.statusCommand(),
		a.listCommand(),
		a.watchCommand(),
		a.webCommand(),
		a.reportCommand(),
		a.logsCommand(),
		a.diffCommand(),
		a.evidenceCommand(),
	)
	group("Steer a run",
		a.resumeCommand(),
		a.retryCommand(),
		a.answerCommand(),
		a.approveCommand(),
		a.rejectCommand(),
		a.takeCommand(),
		a.submitCommand(),
		a.cancelCommand(),
		a.landCommand(),
		a.undoCommand(),
	)
	group("Set up and clean up",
		a.initCommand(),
		a.doctorCommand(),
		a.skillCommand(),
		a.demoCommand(),
		a.cleanCommand(),
	)
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// unlimited is the most arguments of a command that takes any number.
const unlimited = -1

// arguments accepts from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, errors.New("an argument is missing"))
		case most != unlimited && len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// firstArgument returns the first argument, or "".
func firstArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
