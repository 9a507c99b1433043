package local

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/worktree"
)

// maxDenied is how many refused tool calls are named in a worker's exit.
const maxDenied = 10

// runCommand has a shell command do a task.
func (e *Executor) runCommand(ctx context.Context, command string, t *editing) {
	site := e.runner.Site(commandPurpose(t.Purpose), t.slot)
	var result runner.Result
	err := offerFindings(&site, t)
	if err == nil {
		result, err = site.Shell(ctx, command, e.opts.Timeout, t.log)
	}
	if err != nil && ctx.Err() != nil {
		t.result.Interrupted = true
		return
	}
	exit := &work.Exit{
		Ran:      e.Mask(command),
		ExitCode: result.ExitCode,
		Output:   text.Tail(result.Output, work.MaxOutput),
	}
	switch {
	case err != nil:
		exit.Error = "the command could not be run: " + err.Error()
	case !result.Passed():
		exit.Error = fmt.Sprintf("the command `%s` %s", text.Line(exit.Ran, 300), result.Ending(e.opts.Timeout))
		exit.Hint = e.runner.Hint(exit.Output)
	default:
		exit.Question = strings.Join(work.Questions(exit.Output), "\n")
	}
	t.result.Exit = exit
}

// runAgent has one invocation of an agent do the tasks.
func (e *Executor) runAgent(ctx context.Context, job work.Edit, tasks []*editing, emit func(work.Event) error) error {
	call, err := e.workerCall(job, tasks)
	if err != nil {
		return err
	}
	reply, err := e.callAgent(ctx, call, emit)
	if err != nil {
		return err
	}
	shared := len(tasks) > 1
	output := text.Tail(reply.Output, work.MaxOutput)
	for _, t := range tasks {
		if !shared && reply.Session.ID != "" {
			t.result.Session = reply.Session
		}
		t.result.Interrupted = reply.Interrupted
		t.result.Refusal = reply.Refusal
		if reply.Interrupted || reply.Refusal != nil {
			continue
		}
		t.result.Exit = &work.Exit{
			Ran:      job.Agent.Provider,
			ExitCode: reply.exitCode,
			Output:   output,
			Error:    text.Line(reply.Error, 500),
			Unpriced: reply.Usage.CostUSD == nil,
			Shared:   shared,
			Denied:   reply.denied[:min(len(reply.denied), maxDenied)],
		}
		if reply.Error == "" {
			t.result.Exit.Question = questionFor(t, tasks, output)
		} else {
			t.result.Exit.Hint = e.runner.Hint(output)
		}
	}
	return nil
}

// fanoutEntry is one entry of the list that RALPH_FANOUT names.
type fanoutEntry struct {
	ID     string `json:"id"`
	Dir    string `json:"dir"`
	Prompt string `json:"prompt"`
	Port   int    `json:"port"`
}

// workerCall returns the call that gives the tasks to an agent.
func (e *Executor) workerCall(job work.Edit, tasks []*editing) (agentCall, error) {
	call := agentCall{agent: job.Agent, prompt: tasks[0].Prompt}
	var slots []worktree.Workplace
	for _, t := range tasks {
		slots = append(slots, t.slot)
		call.logs = append(call.logs, t.log)
	}
	call.site = e.runner.Site(commandPurpose(tasks[0].Purpose), slots...)
	if err := offerFindings(&call.site, tasks...); err != nil || len(tasks) == 1 {
		return call, err
	}

	var entries []fanoutEntry
	var prompt strings.Builder
	fmt.Fprintf(&prompt, "# %d steps to do in parallel\n\n%s", len(tasks), job.FanoutPrompt)
	for i, t := range tasks {
		entry := fanoutEntry{ID: t.Step, Dir: t.slot.Dir(), Prompt: t.Prompt, Port: t.slot.Use().Port}
		if len(e.opts.Services) > 0 {
			const format = "%s\n\nThis folder has services of its own. Run every command in it with RALPH_PORT=%d.\n"
			entry.Prompt = fmt.Sprintf(format, strings.TrimSpace(t.Prompt), entry.Port)
		}
		entries = append(entries, entry)
		fmt.Fprintf(&prompt, "<step id=%q folder=%q>\n%s\n</step>\n\n",
			t.Step, entry.Dir, strings.TrimSpace(entry.Prompt))
		if i > 0 {
			call.extraDirs = append(call.extraDirs, t.slot.Dir())
		}
	}
	call.prompt = prompt.String()
	path := filepath.Join(call.site.Temp, "ralph-fanout.json")
	call.site.Env = append(call.site.Env, "RALPH_FANOUT="+path)
	list, err := json.Marshal(entries)
	if err != nil {
		return call, err
	}
	return call, os.WriteFile(path, list, 0o600)
}

// questionFor returns what a worker asked about one of its tasks. In a fan-out, a
// question starts with the step's id in brackets. One that names no step may be
// about any, so it goes to them all.
func questionFor(t *editing, tasks []*editing, output string) string {
	tag := func(t *editing) string { return "[" + t.Step + "]" }
	var own []string
	for _, question := range work.Questions(output) {
		isFor := func(other *editing) bool { return strings.HasPrefix(question, tag(other)) }
		if !isFor(t) && slices.ContainsFunc(tasks, isFor) {
			continue
		}
		question = strings.TrimSpace(strings.TrimPrefix(question, tag(t)))
		if question != "" {
			own = append(own, question)
		}
	}
	return strings.Join(own, "\n")
}
