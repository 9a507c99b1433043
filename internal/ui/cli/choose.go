package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// globsHelp is part of the help of each command that takes globs.
const globsHelp = `

A STEP may be a glob in quotes, such as '2.*' or 'src/**'. It stands for those of
the matching steps that the command fits.`

// choice says which steps a command's arguments and flags mean.
type choice struct {
	// names holds ids and globs.
	names []string
	// all takes each step that fits, or narrows the names down to those.
	all bool
	// fits says whether a step that was not named by its id is taken.
	fits func(squad.StepStatus) bool
	// what describes the steps that fit, in words that follow "no step".
	what string
}

// of returns the ids that a choice means in a run. It is empty only if nothing was asked for.
func (c choice) of(run *squad.Status) ([]string, error) {
	ids := make([]string, len(run.Steps))
	for i, step := range run.Steps {
		ids[i] = step.ID
	}
	var chosen []string
	take := func(matches func(id string) bool) (found bool) {
		for _, step := range run.Steps {
			if matches(step.ID) && c.fits(step) {
				chosen = append(chosen, step.ID)
				found = true
			}
		}
		return found
	}
	if c.all && len(c.names) == 0 && !take(func(string) bool { return true }) {
		return nil, fmt.Errorf("run %s has no step that %s", run.Run, c.what)
	}
	for _, name := range c.names {
		isID := slices.Contains(ids, name)
		matches := func(id string) bool { return id == name || !isID && glob.Match([]string{name}, id) }
		switch {
		case isID && c.all:
			take(matches)
		case isID || !strings.ContainsAny(name, "*?[{"):
			chosen = append(chosen, name) // the run says what is wrong with it, if anything is
		case glob.Check(name) != nil:
			return nil, glob.Check(name)
		case !slices.ContainsFunc(ids, matches):
			return nil, fmt.Errorf("%q matches no step of run %s: its steps are %s", name, run.Run, text.List(ids, 10))
		default:
			take(matches)
		}
	}
	if len(chosen) == 0 && len(c.names) > 0 {
		return nil, fmt.Errorf("%s: in run %s, that is no step that %s", text.List(c.names, 3), run.Run, c.what)
	}
	return text.Distinct(chosen), nil
}

// retryChoice holds the flags that choose the steps of a retry.
type retryChoice struct {
	failed bool
	// like is a failed step, which stands for all that share its cause.
	like string
}

func (a *app) stepsToRetry(
	run *squad.Status, names []string, flags retryChoice, how squad.RetryOptions,
) ([]string, error) {
	var alike []string
	for _, cause := range run.Causes {
		if slices.Contains(cause.Steps, flags.like) {
			alike = cause.Steps
		}
	}
	if flags.like != "" && alike == nil {
		return nil, fmt.Errorf("--like: run %s has no failed step %q", run.Run, flags.like)
	}
	c := choice{names: names, all: flags.failed || flags.like != "", what: "has failed"}
	needsAgent := how.Hint != "" || how.Provider != ""
	if needsAgent {
		c.what += " and has an agent"
	}
	var leftOut []string
	c.fits = func(step squad.StepStatus) bool {
		switch {
		case !step.Can(squad.ActionRetry) || step.Taken:
		case c.all && step.State != squad.StateFailed:
		case alike != nil && !slices.Contains(alike, step.ID):
		case needsAgent && !step.Can(squad.ActionHint):
			leftOut = append(leftOut, step.ID)
		default:
			return true
		}
		return false
	}
	ids, err := c.of(run)
	a.warnOfLeftOut(leftOut, ids, "no agent would take the hint or the provider")
	return ids, err
}

// approval returns the command that approves some steps. One that was not named by its
// id is approved only if it waits now, and holds no secret.
func (a *app) approval(run *squad.Status, names []string, all bool) (squad.Command, error) {
	var leftOut []string
	asked := map[string]string{}
	c := choice{names: names, all: all, what: "waits for approval", fits: func(step squad.StepStatus) bool {
		switch {
		case !step.NeedsPerson() || !step.Can(squad.ActionApprove):
		case report.AddsSecret(step):
			leftOut = append(leftOut, step.ID)
		default:
			asked[step.ID] = step.Asked()
			return true
		}
		return false
	}}
	ids, err := c.of(run)
	a.warnOfLeftOut(leftOut, ids, "work that adds a secret is approved only by its id")
	command := squad.Command{Verb: squad.VerbApprove, Steps: ids}
	if len(asked) == len(ids) {
		for _, id := range ids {
			command.Asked = append(command.Asked, asked[id])
		}
	}
	return command, err
}

func (a *app) warnOfLeftOut(leftOut, chosen []string, why string) {
	leftOut = slices.DeleteFunc(text.Distinct(leftOut), func(id string) bool { return slices.Contains(chosen, id) })
	if len(leftOut) > 0 {
		a.warn("left out " + text.List(leftOut, 10) + ": " + why)
	}
}
