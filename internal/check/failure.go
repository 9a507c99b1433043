package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/worktree"
)

// Failure says why work was not accepted.
type Failure struct {
	// Summary is one line.
	Summary string
	// Output is the end of what a failing command printed.
	Output string
	// Advice is for the worker that tries next.
	Advice string
	// Suite is the suite that failed, at Command. Both are empty for a failure
	// of set-up.
	Suite   Suite
	Command string
}

func (f *Failure) Error() string { return f.Brief() }

// Brief is the failure for a person: the summary and the last lines of output.
func (f *Failure) Brief() string {
	lines := strings.Split(strings.TrimSpace(text.Safe(f.Output)), "\n")
	return strings.TrimSpace(f.Summary + "\n" + text.Tail(strings.Join(lines[max(0, len(lines)-8):], "\n"), 800))
}

// Full is the failure for the worker that must mend it.
func (f *Failure) Full() string {
	full := f.Summary
	if output := strings.TrimSpace(text.Safe(f.Output)); output != "" {
		full += "\n\nThe end of the output:\n\n" + text.Tail(output, maxStored)
	}
	return strings.TrimSpace(full + "\n\n" + f.Advice)
}

func (c *Checker) failure(suite Suite, command string, result runner.Result) *Failure {
	kind := "check"
	if suite.Owner == "" {
		kind = "gate"
	}
	return &Failure{Suite: suite, Command: command, Output: result.Output, Summary: c.describe(kind, command, result)}
}

func (c *Checker) describe(kind, command string, result runner.Result) string {
	summary := fmt.Sprintf("the %s `%s` %s", kind, text.Line(c.Runner.Mask(command), 300), result.Ending(c.Timeout))
	if result.TimedOut {
		summary += ", so it neither passed nor failed (see --check-timeout)"
	}
	return summary
}

// Setup runs the set-up commands in a slot. One that does not succeed is
// returned as a *Failure.
func (c *Checker) Setup(ctx context.Context, slot *worktree.Slot, commit string, commands []string, log *joblog.Log) error {
	for _, command := range commands {
		result, err := c.Runner.Site(runner.Purpose{Base: commit}, slot).Shell(ctx, command, c.Timeout, log)
		if err != nil {
			return err
		}
		if !result.Passed() {
			return &Failure{Output: result.Output, Summary: c.describe("set-up command", command, result)}
		}
	}
	return nil
}
