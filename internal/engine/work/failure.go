package work

import (
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/findings"
)

// MaxOutput is how much of the end of a command's or a worker's output is kept
// outside its log.
const MaxOutput = 8 << 10

// Failure says why work was not accepted.
type Failure struct {
	// Summary is one line.
	Summary string
	// Output is the end of what a failing command printed.
	Output string
	// FirstErrors holds its first errors, if it printed more than MaxOutput.
	FirstErrors string `json:",omitempty"`
	// Log is the path of the log that has all that it printed.
	Log string `json:",omitempty"`
	// Tests holds the names of the tests that made the command fail, if it reported any.
	Tests []string `json:",omitempty"`
	// Findings holds those that a step has left in the files that it was to mend.
	Findings findings.List `json:",omitempty"`
	// Advice is for the worker that tries next.
	Advice string
	// Hint names a setting that may be the cause.
	Hint string
	// Suite is the suite that failed, at Command. It is empty if set-up failed.
	Suite   Suite
	Command string
	// TimedOut is set if Command was stopped at its time limit.
	TimedOut bool
	// Commit is what was checked, and ExitCode how Command ended on it.
	Commit   string `json:",omitempty"`
	ExitCode int    `json:",omitempty"`
	// Settled is set if no command ran, since the same tree has had this verdict before.
	Settled bool `json:",omitempty"`
}

func (f *Failure) Error() string { return f.Brief() }

// Brief is the failure for a person: the summary, the first error with its context,
// and the hint. If no error is recognised, the last lines of output stand for it.
func (f *Failure) Brief() string {
	const maxLines, maxBytes = 8, 1200
	shown := text.Head(firstError(f.FirstErrors, f.Output), maxBytes)
	if shown == "" {
		lines := strings.Split(strings.TrimSpace(text.Safe(f.Output)), "\n")
		shown = text.Tail(strings.Join(lines[max(0, len(lines)-maxLines):], "\n"), maxBytes)
	}
	brief := strings.TrimSpace(f.Summary + "\n" + shown)
	return strings.TrimSpace(brief + "\n" + strings.TrimSpace(f.Hint))
}

// Excerpt returns what is kept of the output: its first errors, and its end.
func (f *Failure) Excerpt() string {
	if f.FirstErrors == "" {
		return text.Tail(f.Output, MaxOutput)
	}
	return f.FirstErrors + "\n" + gap + "\n" + strings.TrimPrefix(text.Tail(f.Output, MaxOutput), gap+"\n")
}

// Full is the failure for the worker that must mend it.
func (f *Failure) Full() string {
	const maxTests, screenful = 50, 40
	full := f.Summary
	if len(f.Tests) > 0 {
		full += "\n\nThe tests that failed: " + text.List(f.Tests, maxTests)
	}
	output := strings.TrimSpace(text.Safe(f.Output))
	first := f.FirstErrors
	if first == "" && strings.Count(output, "\n") > screenful && firstError(output) != "" {
		first = FirstErrors(output)
	}
	if first != "" {
		full += "\n\nThe first errors:\n\n" + strings.TrimSpace(text.Safe(first))
	}
	if output != "" {
		full += "\n\nThe end of the output:\n\n" + text.Tail(output, MaxOutput)
	}
	if output != "" && f.Log != "" {
		full += "\n\nThe whole output is in the log " + f.Log
	}
	full = strings.TrimSpace(full + "\n\n" + f.Advice)
	return strings.TrimSpace(full + "\n\n" + strings.TrimSpace(f.Hint))
}
