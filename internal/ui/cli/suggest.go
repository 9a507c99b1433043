package cli

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// This file chooses which of the open actions a summary spells out.

// fewSteps is how many steps are named one by one in commands.
const fewSteps = 3

func writeCommands(out *strings.Builder, margin string, commands []string) {
	for _, command := range commands {
		out.WriteString(report.Indent(margin+"> ", command))
	}
}

// holdsMany reports whether the held steps share one set of commands.
func (s summary) holdsMany() bool {
	held := 0
	for _, step := range s.Steps {
		if step.Held && step.NeedsPerson() {
			held++
		}
	}
	return held > fewSteps
}

// stepCommands returns the commands to suggest for one step.
func (s summary) stepCommands(step squad.StepStatus) []string {
	wasCanceled := step.State == squad.StateCanceled && step.Outcome == squad.OutcomeFailed
	switch {
	case s.noCommands:
		return nil
	case wasCanceled && step.Can(squad.ActionRetry), step.Taken && step.NeedsPerson():
		return []string{s.commands.ForSteps(step.Actions[0], step.ID)}
	case !step.NeedsPerson():
		return nil
	}
	var commands []string
	if step.Held {
		commands = append(commands, s.commands.Named("diff", step.ID))
	}
	if step.State == squad.StateFailed {
		commands = append(commands, s.commands.Named("logs", step.ID))
	}
	for _, action := range step.Actions {
		isRare := action == squad.ActionTake || action == squad.ActionCancel && step.Can(squad.ActionReject)
		if step.Held && isRare || !step.Held && action == squad.ActionCancel {
			continue
		}
		commands = append(commands, s.commands.ForSteps(action, step.ID))
	}
	return commands
}

// causeCommands returns all the commands for a run's only failed step, and else one for the whole group.
func (s summary) causeCommands(cause squad.Cause) []string {
	steps := slices.DeleteFunc(slices.Clone(s.Steps), func(step squad.StepStatus) bool {
		return step.State != squad.StateFailed || !slices.Contains(cause.Steps, step.ID)
	})
	allCan := func(action squad.Action) bool {
		return !slices.ContainsFunc(steps, func(step squad.StepStatus) bool { return !step.Can(action) })
	}
	isOnlyCause := len(s.Causes) == 1
	if isOnlyCause && len(steps) == 1 {
		return s.stepCommands(steps[0])
	}
	action, flag := squad.ActionRetry, ""
	if allCan(squad.ActionHint) {
		action, flag = squad.ActionHint, " "+report.HintFlag
	}
	switch {
	case s.noCommands || !allCan(squad.ActionRetry):
		return nil
	case isOnlyCause:
		return []string{s.commands.Named("retry") + " --failed" + flag}
	case len(steps) > fewSteps:
		return []string{s.commands.Named("retry") + " --like " + text.Quote(steps[0].ID) + flag}
	}
	return []string{s.commands.ForSteps(action, cause.Steps...)}
}

// runCommands returns the commands to suggest for the whole run, and for many steps at once.
func (s summary) runCommands() []string {
	if s.CheckingBase {
		return []string{"ralph squad logs --merge --follow --run " + s.Run}
	}
	var commands []string
	if s.holdsMany() && !s.noCommands {
		commands = append(commands,
			s.commands.Named("diff"),
			s.commands.Named("approve")+" --all",
			s.commands.ForSteps(squad.ActionReject, "STEP"),
		)
	}
	failedMany := len(s.Causes) > 1 || len(s.Causes) == 1 && len(s.Causes[0].Steps) > 1
	if failedMany && !s.noCommands && s.State != squad.RunReplaced {
		commands = append(commands, s.commands.Named("logs", "STEP"), s.commands.ForSteps(squad.ActionTake, "STEP"))
	}
	if s.Can(squad.ActionWatch) {
		commands = append(commands, s.commands.ForRun(squad.ActionWatch))
	}
	if action := report.WayOn(*s.Status); action != "" {
		commands = append(commands, s.commands.ForRun(action))
	}
	return commands
}
