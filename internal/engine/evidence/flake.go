package evidence

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file says why a command has failed and then passed on one commit.

// Flake is a command that has failed and then passed, and had never done that before.
type Flake struct {
	Commit  string
	Command string
	// Output is the end of what it printed when it failed.
	Output string
}

// explainPass is given the commands of a suite that have failed before it passed. Each has
// collided with another check, or cannot pass in a step's own worktree, or has flaked.
func (q *Inquiry) explainPass(
	ctx context.Context, commit string, suite work.Suite, before map[commandRun]failures,
) error {
	for run, failed := range before {
		flaked, err := q.hasFlaked(ctx, commit, suite, run.command, failed)
		if err == nil && flaked {
			err = q.noteFlake(run, suite, failed.latest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Inquiry) hasFlaked(
	ctx context.Context, commit string, suite work.Suite, command string, failed failures,
) (bool, error) {
	if _, known := q.colliding.Load(command); known && !failed.unaccompanied {
		return false, nil
	}
	if q.isFlaky(command) {
		return true, nil
	}
	if !failed.unaccompanied {
		collides, err := q.failsBesideItself(ctx, commit, suite)
		if err != nil {
			return false, err
		}
		if collides {
			return false, q.noteCollision(command)
		}
	}
	if failed.inClone {
		return true, nil
	}
	// A worker may have spoilt the caches of its worktree. Then the command fails there every time.
	if err := q.Note(q.log, "that passes in a fresh clone, and is tried again where it failed"); err != nil {
		return false, err
	}
	for range q.Retries {
		_, failure, err := q.execute(ctx, q.job(commit, nonEmpty(suite), OwnWorktree))
		if failure == nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// failsBesideItself runs a suite twice at once. The gate is tried without the new work,
// so that a flaky test which that has brought is not taken for a collision.
func (q *Inquiry) failsBesideItself(ctx context.Context, commit string, suite work.Suite) (bool, error) {
	if suite.IsGate {
		commit = suite.Base
	}
	const why = "that failed beside other checks and now passes, so it runs twice at once, to see whether it collides"
	if err := q.Note(q.log, why); err != nil {
		return false, err
	}
	var failed, apart atomic.Bool
	var pair errgroup.Group
	for range 2 {
		pair.Go(func() error {
			checked, failure, err := q.execute(ctx, q.job(commit, nonEmpty(suite), CleanRoom))
			failed.CompareAndSwap(false, failure != nil)
			apart.CompareAndSwap(false, err == nil && !checked.Crowded)
			return err
		})
	}
	err := pair.Wait()
	// If the two could not have the slots together, all that is known is that it passes alone.
	return failed.Load() || apart.Load(), err
}

func nonEmpty(suite work.Suite) []work.Suite {
	return slices.DeleteFunc([]work.Suite{suite}, work.Suite.Empty)
}

func (c *Checks) noteCollision(command string) error {
	if _, known := c.colliding.LoadOrStore(command, true); known {
		return nil
	}
	return c.Warn(fmt.Sprintf("`%s` collides with other checks: it fails beside them, and passes alone. "+
		"No step is blamed, and it runs alone from now on. To have checks run side by side, "+
		"take ports from $RALPH_PORT and keep files in $TMPDIR", text.Line(command, 200)))
}

// collides reports whether a suite must have the machine's check slots to itself.
func (c *Checks) collides(suite work.Suite) bool {
	return slices.ContainsFunc(suite.Commands, func(command string) bool {
		_, collides := c.colliding.Load(command)
		return collides
	})
}

func (q *Inquiry) noteFlake(run commandRun, suite work.Suite, failure *work.Failure) error {
	_, known := q.flaky.LoadOrStore(run.command, true)
	flake := store.Flake{Step: run.step, Command: run.command, Commit: run.commit}
	q.mu.Lock()
	if run.commit == suite.Base {
		flake.Step = ""
	} else if lone := q.loneSteps[run.commit]; lone != "" {
		flake.Step = lone
	}
	if !known && !run.isSetup && failure != nil {
		q.flakes = append(q.flakes, Flake{Commit: run.commit, Command: run.command, Output: failure.Excerpt()})
	}
	q.mu.Unlock()
	return q.History.AddFlake(flake)
}
