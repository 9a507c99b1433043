package check

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// rowExecutor runs suites of one command. "heavy" ends a row, and "red" fails.
type rowExecutor struct {
	// jobs holds the commands that each job was given.
	jobs []string
}

func (*rowExecutor) Cancel(context.Context, string) error { return nil }

func (e *rowExecutor) Do(_ context.Context, job work.Job, _ func(work.Event) error) (work.Result, error) {
	checked := work.Checked{Suites: make([]work.SuiteResult, len(job.Check.Suites)), Light: true}
	var given []string
	for i, suite := range job.Check.Suites {
		command := suite.Commands[0]
		given = append(given, command)
		if !checked.Light {
			continue
		}
		checked.Light = command != "heavy"
		checked.Suites[i].Commands = []work.CommandResult{{Command: command}}
		if command == "red" && job.Check.Independent {
			checked.Suites[i].Failure = &work.Failure{Suite: suite}
		} else if command == "red" {
			checked.Failure = &work.Failure{Suite: suite}
		}
	}
	e.jobs = append(e.jobs, strings.Join(given, " "))
	return work.Result{Checked: &checked}, nil
}

func TestLightBaselinesOfOneBaseShareAJob(t *testing.T) {
	for name, tc := range map[string]struct {
		// queue holds a base and a command for each run.
		queue []string
		jobs  []string
	}{
		"the first shows that they are light": {
			queue: []string{"A:one", "A:red", "A:two"},
			jobs:  []string{"one", "red two"},
		},
		"each base has its own job": {
			queue: []string{"A:red", "A:one", "B:two", "A:three"},
			jobs:  []string{"red", "one three", "two"},
		},
		"those after a heavy one go back": {
			queue: []string{"A:one", "A:heavy", "A:red", "A:two", "A:three"},
			jobs:  []string{"one", "heavy red two three", "red", "two three"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			executor := &rowExecutor{}
			b := NewBaselines(nil, executor, 1)
			for _, entry := range tc.queue {
				base, command, _ := strings.Cut(entry, ":")
				suite := work.Suite{Purpose: work.Purpose{Base: base}, Commands: []string{command}}
				b.queue = append(b.queue, &baseline{suite: suite, due: true, done: make(chan struct{})})
			}
			runs := slices.Clone(b.queue)
			b.hurry(runs[0])
			for _, run := range runs {
				<-run.done
				command := run.suite.Commands[0]
				ran := run.outcome.Commands
				if len(ran) != 1 || ran[0].Command != command || (run.outcome.Failure != nil) != (command == "red") {
					t.Errorf("%s has the outcome %+v", command, run.outcome)
				}
			}
			b.Close()
			if !slices.Equal(executor.jobs, tc.jobs) {
				t.Errorf("the jobs are %q, want %q", executor.jobs, tc.jobs)
			}
		})
	}
}
