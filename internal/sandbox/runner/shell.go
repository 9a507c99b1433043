package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
)

const (
	// maxOutput is how much of the end of a shell command's output is kept in memory.
	maxOutput = 32 << 10
	// maxBeginning is how much of its start is kept too.
	maxBeginning = 256 << 10
	// maxArgument is the longest command that is passed to the shell as an
	// argument. Linux takes no argument of 128 KB or more.
	maxArgument = 100 << 10
	// exitNotStarted is what a shell exits with when it cannot execute a program.
	exitNotStarted = 126
)

var errTimeout = errors.New("out of time")

// Result is how a shell command ended.
type Result struct {
	ExitCode int
	TimedOut bool
	// NotStarted is set if the shell never ran. Output then says why.
	NotStarted bool
	// Output is the end of what the command printed, with secrets masked.
	Output string
	// Beginning is the start of it, if the command failed.
	Beginning string
	// Log is the path of the log that has all of it.
	Log string
}

// Passed reports whether the command ran to its end and succeeded.
func (r Result) Passed() bool { return r.ExitCode == 0 && !r.TimedOut }

// Ending says how the command ended, as the end of a sentence.
func (r Result) Ending(limit time.Duration) string {
	switch {
	case r.TimedOut:
		return fmt.Sprintf("timed out after %s", limit)
	case r.NotStarted:
		return "could not be started"
	}
	return fmt.Sprintf("exited %d", r.ExitCode)
}

// Shell runs a command with /bin/sh for at most limit, and copies its output to
// log. A command that cannot be started has a failed Result. An error means
// that ctx ended the command, or that we lost control of it or of its output.
func (s Site) Shell(ctx context.Context, command string, limit time.Duration, log *joblog.Log) (Result, error) {
	ctx, cancel := awake.WithTimeout(ctx, limit, errTimeout)
	defer cancel()
	log.Printf("$ %s", command)
	tail := text.NewTailBuffer(maxOutput + s.runner.masker.Longest())
	head := &text.HeadBuffer{Size: maxBeginning}
	output := io.MultiWriter(log, tail, head, cmp.Or(s.Transcript, io.Discard))

	exit, err := s.runShell(ctx, command, output)
	result := Result{ExitCode: exit, Log: log.Path()}
	switch {
	case errors.Is(err, errTimeout):
		result.TimedOut = true
		err = nil
	case err != nil && exit == proc.NeverStarted && ctx.Err() == nil:
		result.NotStarted = true
		result.ExitCode = exitNotStarted
		_, err = fmt.Fprintln(output, s.runner.Mask(err.Error()))
	}
	result.Output = text.Tail(s.runner.Mask(tail.String()), maxOutput)
	if !result.Passed() {
		result.Beginning = s.maskBeginning(head.String())
	}

	if result.Output != "" && !strings.HasSuffix(result.Output, "\n") {
		log.Printf("")
	}
	if err == nil && !result.Passed() {
		log.Printf("[%s]", result.Ending(limit))
	}
	return result, err
}

// maskBeginning masks the start of an output. Where that was cut, it loses as many
// bytes as the longest secret has, since the cut may have split one.
func (s Site) maskBeginning(beginning string) string {
	masked := s.runner.Mask(beginning)
	if len(beginning) < maxBeginning {
		return masked
	}
	return masked[:max(0, len(masked)-s.runner.masker.Longest())]
}

// runShell passes the command to the shell as an argument, or in a file if it is too long for that.
func (s Site) runShell(ctx context.Context, command string, output io.Writer) (int, error) {
	spec := proc.Spec{Args: []string{"/bin/sh", "-c", command}, Stdout: output, Stderr: output}
	// A shell would skip a NUL byte in a file, and so run another command.
	if len(command) > maxArgument && !strings.Contains(command, "\x00") {
		script, err := os.CreateTemp(s.Temp, "command-")
		if err != nil {
			return proc.NeverStarted, err
		}
		defer os.Remove(script.Name())
		_, err = script.WriteString(command)
		if err := errors.Join(err, script.Close()); err != nil {
			return proc.NeverStarted, err
		}
		spec.Args = []string{"/bin/sh", script.Name()}
	}
	return s.exec(ctx, spec, command)
}
