package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
)

func (a *app) logsCommand() *cobra.Command {
	var only int
	var follow, merge bool
	cmd := &cobra.Command{
		Use:     "logs STEP",
		Short:   "Show what a step's workers and checks printed",
		Example: "  ralph squad logs 1.2\n  ralph squad logs 1.2 --follow\n  ralph squad logs --merge",
		Args: func(cmd *cobra.Command, args []string) error {
			if merge {
				return arguments(0, 0)(cmd, args)
			}
			return arguments(1, 1)(cmd, args)
		},
	}
	run := runFlag(cmd)
	cmd.Flags().IntVar(&only, "attempt", 0, "show only attempt `N`")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the step or the run ends")
	cmd.Flags().BoolVar(&merge, "merge", false, "show set-up, and the checks of the base and of merged trees, in place of a step")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if merge {
			r, err := openRecords(*run)
			if err != nil {
				return err
			}
			defer r.close()
			return a.copyLog(cmd.Context(), r.db.MergeLogPath(r.run.ID), func() bool { return follow && r.db.Live(r.run.ID) })
		}
		return withStep(*run, args[0], func(r *records, task store.Task) error {
			if only < 0 || only > task.Attempt {
				return fmt.Errorf("step %s has had %s", task.ID, text.Count(task.Attempt, "attempt"))
			}
			return a.printLogs(cmd.Context(), r, task, only, follow)
		})
	}
	return cmd
}

func (a *app) printLogs(ctx context.Context, r *records, task store.Task, only int, follow bool) error {
	// growing reports whether more is to come in the log of attempt n.
	growing := func(n int) bool {
		live := follow && r.db.Live(r.run.ID)
		if now, err := r.db.FindTask(r.run.ID, task.ID); err == nil {
			task = now
		}
		return live && task.Attempt <= n && !task.State.Terminal()
	}
	for task.Attempt == 0 && growing(0) && ctx.Err() == nil {
		time.Sleep(logPoll)
	}
	if task.Attempt == 0 {
		a.printf("Step %s has not run here: it is %s. %s\n", task.ID, task.Outcome, task.Reason)
	}
	for n := max(only, 1); n <= task.Attempt && (only == 0 || n == only); n++ {
		if only == 0 && (task.Attempt > 1 || follow) {
			a.printf("== attempt %d ==\n", n)
		}
		if err := a.copyLog(ctx, r.db.LogPath(task, n), func() bool { return growing(n) }); err != nil {
			return err
		}
	}
	if task.State == store.Failed && only == 0 {
		a.printf("== failed ==\n%s\n", task.Reason)
	}
	return nil
}

const logPoll = 200 * time.Millisecond

// copyLog prints a log, and goes on for as long as it is growing.
func (a *app) copyLog(ctx context.Context, path string, growing func() bool) error {
	out := text.SafeWriter(a.stdout)
	defer out.Close()
	for offset := int64(0); ; time.Sleep(logPoll) {
		more := growing()
		file, err := os.Open(path)
		if err == nil {
			var n int64
			n, err = io.Copy(out, io.NewSectionReader(file, offset, 1<<62))
			offset += n
			file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !more || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}
