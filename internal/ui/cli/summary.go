package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// show prints a run: as JSON, or as a summary for a person.
func (a *app) show(sq *squad.Squad, status *squad.Status) error {
	if status.UpToDate {
		fmt.Fprint(a.progressOutput(), describeDoubts(status))
		fmt.Fprintln(a.progressOutput(), alreadyFinished(status))
		if status.PullRequest != "" {
			fmt.Fprintln(a.progressOutput(), "Pull request:", text.Safe(status.PullRequest))
		}
	}
	if len(status.Added) > 0 {
		fmt.Fprintf(a.progressOutput(), "Run %s has taken in %s.\n", status.Run, text.Safe(text.List(status.Added, 10)))
	}
	if edited := text.Safe(text.List(status.Edited, 10)); len(status.Edited) > 0 {
		fmt.Fprintf(a.progressOutput(), "Run %s has taken the edit of %s.\n", status.Run, edited)
	}
	if a.json {
		return a.writeJSON(status)
	}
	if !status.UpToDate {
		a.printf("\n%s", summarize(sq, status, mustNameRun(sq, status)))
	}
	return nil
}

// alreadyFinished says why a plan was not run, and how to run it anyway.
func alreadyFinished(status *squad.Status) string {
	lines := []string{"Run " + status.Run + " has already finished this plan."}
	if len(status.Reverted) == 0 {
		lines[0] = "Nothing to do: run " + status.Run + " has already finished this plan. " +
			"To start over, run it with --again."
	}
	for _, id := range status.Reverted {
		lines = append(lines, fmt.Sprintf("Step %s was reverted since. To run it again, run the plan with --redo %s",
			id, text.Quote(id)))
	}
	if len(report.Doubts(status)) > 0 {
		lines = append(lines, "To have a step that is in doubt done again, run the plan with --redo STEP.")
	}
	return text.Safe(strings.Join(lines, "\n"))
}

// mustNameRun reports whether suggested commands need the run's id, because the
// run has work left and is not the repository's latest.
func mustNameRun(sq *squad.Squad, status *squad.Status) bool {
	notLanded := func(step squad.StepStatus) bool { return step.Outcome != squad.OutcomeLanded }
	if !slices.ContainsFunc(status.Steps, notLanded) {
		return false
	}
	latest, err := sq.Settings("")
	return err != nil || latest.Run != status.Run
}

func hasOutcome(status *squad.Status, outcome squad.Outcome) bool {
	return slices.ContainsFunc(status.Steps, func(step squad.StepStatus) bool { return step.Outcome == outcome })
}

// summary says for each step what became of it, why, and what to type next.
type summary struct {
	*squad.Status
	commands report.Commands
	// noCommands leaves out the commands about steps.
	noCommands bool
	// awaitsPullRequest is set if the run's pull request has yet to be opened.
	awaitsPullRequest bool
}

// summarize puts the run's id in each suggested command if nameRun is set.
func summarize(sq *squad.Squad, status *squad.Status, nameRun bool) summary {
	s := summary{Status: status, awaitsPullRequest: awaitsPullRequest(sq, status)}
	if nameRun {
		s.commands.Run = status.Run
	}
	return s
}

func (s summary) String() string {
	var out strings.Builder
	out.WriteString(describeDoubts(s.Status))
	s.writeSteps(&out)
	s.writeFailures(&out)
	for _, warning := range report.OtherWarnings(s.Status) {
		fmt.Fprintf(&out, "warning: %s\n", text.Line(warning, 400))
	}
	for _, line := range report.Flakes(s.Flakes) {
		fmt.Fprintf(&out, "flaky: %s\n", text.Line(line, 400))
	}
	for _, line := range report.KnownFailures(s.Status, 20) {
		fmt.Fprintln(&out, line)
	}
	fmt.Fprintf(&out, "Run %s %s: %s%s.\n", s.Run, report.Headline(s.State), report.Tally(s.Steps), s.timeAndCost())
	if s.Forecast != nil {
		fmt.Fprintln(&out, s.Forecast)
	}
	s.writeProof(&out)
	out.WriteString(s.whereTheWorkIs())
	writeCommands(&out, "  ", s.runCommands())
	if s.Can(squad.ActionRunAgain) && !s.noCommands {
		fmt.Fprintln(&out, report.RunAgain)
	}
	return out.String()
}

// writeSteps writes a line for each step. Under one that waits, it says why and what to type.
func (s summary) writeSteps(out *strings.Builder) {
	width := 0
	for _, step := range s.Steps {
		width = max(width, utf8.RuneCountInString(text.Line(step.ID, 40)))
	}
	labelWidth := report.LabelWidth(s.Steps)
	margin := strings.Repeat(" ", min(width, 12)+4)
	holdsMany := s.holdsMany()
	for _, step := range s.Steps {
		id := text.Line(step.ID, 40)
		title := text.Line(step.Title, 80)
		fmt.Fprintf(out, "  %-*s  %-*s  %s%s\n", width, id, labelWidth, report.Label(step), title, stepRemarks(step))
		if step.State == squad.StateFailed || step.State == squad.StateCompleted {
			continue
		}
		reason := step.Reason
		commands := s.stepCommands(step)
		if step.Held && holdsMany {
			_, reason, _ = strings.Cut(reason, "\n") // the line above says as much as the first
			commands = nil
		}
		if reason != "" {
			out.WriteString(report.Indent(margin, reason))
		}
		writeCommands(out, margin, commands)
	}
	out.WriteString("\n")
}

// writeFailures writes a paragraph for each cause of failure, and for each broken step.
func (s summary) writeFailures(out *strings.Builder) {
	write := func(heading, reason string, commands []string) {
		const margin = "    "
		out.WriteString(report.Indent("", heading) + report.Indent(margin, reason))
		writeCommands(out, margin, commands)
		out.WriteString("\n")
	}
	for _, cause := range s.Causes {
		heading := report.CauseHeading(cause) + ":"
		if len(cause.Steps) > 1 {
			heading = report.CauseHeading(cause) + ". The first of them:"
		}
		write(heading, cause.Text, s.causeCommands(cause))
	}
	for _, step := range s.Steps {
		if step.Broken {
			write("Step "+step.ID+" is broken, and not verified:", step.Reason, s.stepCommands(step))
		}
	}
}

// describeDoubts returns a paragraph with a line for each doubt, or "" if there is none.
func describeDoubts(status *squad.Status) string {
	var out strings.Builder
	for _, doubt := range report.Doubts(status) {
		fmt.Fprintf(&out, "doubt: %s\n", text.Line(doubt, 1000))
	}
	if out.Len() > 0 {
		out.WriteString("\n")
	}
	return out.String()
}

// writeProof says what the passes prove and, if there was a choice, who did the work.
func (s summary) writeProof(out *strings.Builder) {
	if proofs := report.Proofs(s.Steps); proofs != "" {
		fmt.Fprintln(out, proofs)
	}
	if s.TrustedCaches {
		fmt.Fprintln(out, report.TrustedCaches)
	}
	if len(s.Providers) > 1 {
		fmt.Fprintf(out, "Providers: %s.\n", strings.Join(report.Providers(s.Status), "; "))
	}
}

// stepRemarks returns what follows a step's title in a summary.
func stepRemarks(step squad.StepStatus) string {
	var notes []string
	if len(step.Doubts) > 0 {
		notes = append(notes, "in doubt: "+report.DoubtKinds(step))
	}
	if step.State == squad.StateCompleted && !step.Broken {
		switch {
		case step.Reason != "":
			notes = append(notes, text.Line(step.Reason, 80))
		case step.Outcome == squad.OutcomeUnchanged:
			notes = append(notes, "it changed no file")
		}
		if !step.Verified && step.Attempts > 0 {
			notes = append(notes, "judged, not verified")
		}
	}
	if step.Worker != "" {
		notes = append(notes, "on "+text.Line(step.Worker, 64))
	}
	if step.Attempts > 1 {
		notes = append(notes, text.Count(step.Attempts, "attempt"))
	}
	if step.KnownCostUSD > 0 {
		notes = append(notes, report.Cost(step.Spending))
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

// timeAndCost returns the end of the line about the whole run.
func (s summary) timeAndCost() string {
	note := ""
	if !s.Ended.IsZero() {
		note = ", in " + s.Ended.Sub(s.Started).Round(100*time.Millisecond).String()
	}
	if report.HasCost(s.Spending) {
		note += "; cost " + report.Cost(s.Spending)
	}
	if s.Usage != (squad.Tokens{}) {
		note += fmt.Sprintf("; %d tokens in, %d out", s.Usage.Input, s.Usage.Output)
	}
	return note
}

func (s summary) has(outcome squad.Outcome) bool {
	return hasOutcome(s.Status, outcome)
}

// whereTheWorkIs says whether the verified work has landed and, if not, why.
func (s summary) whereTheWorkIs() string {
	switch {
	case s.CheckingBase:
		return fmt.Sprintf("It is checking %s (%s) before any work starts.\n", s.Target, text.ShortCommit(s.Base))
	case s.State == squad.RunRefused:
		return report.Indent("", "No work started: "+s.Reason)
	case s.State == squad.RunReplaced:
		return report.Indent("", "It cannot go on: "+s.Reason+".")
	case s.Reason != "":
		return fmt.Sprintf("Nothing more can land on %s: %s\nThe verified work is on %s.\n",
			s.Target, text.Safe(s.Reason), s.Branch)
	case s.PullRequest != "" && s.has(squad.OutcomeReady):
		return fmt.Sprintf("Pull request: %s\n", s.PullRequest)
	case s.awaitsPullRequest:
		return fmt.Sprintf("The verified work is on %s, and its pull request is yet to be opened.\n", s.Branch)
	case s.has(squad.OutcomeReady):
		return fmt.Sprintf("The verified work is on %s, and has not landed on %s.\n", s.Branch, s.Target)
	case s.Commit != s.Base && s.has(squad.OutcomeLanded):
		return fmt.Sprintf("%s moved from %s to %s.\n", s.Target, text.ShortCommit(s.Base), text.ShortCommit(s.Commit))
	}
	return ""
}
