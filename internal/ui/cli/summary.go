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
	// nameRun puts the run's id in each suggested command.
	nameRun bool
	// noCommands leaves out the commands about steps.
	noCommands bool
	// awaitsPullRequest is set if the run's pull request has yet to be opened.
	awaitsPullRequest bool
	// cannotLand is set if the target is not a local branch.
	cannotLand bool
	// budgetSpent is set if the run has cost its budget or more.
	budgetSpent bool
}

func summarize(sq *squad.Squad, status *squad.Status, nameRun bool) summary {
	s := summary{Status: status, nameRun: nameRun, awaitsPullRequest: awaitsPullRequest(sq, status)}
	if s.has(squad.OutcomeReady) && s.Reason == "" {
		isBranch, err := sq.HasBranch(s.Target)
		s.cannotLand = err == nil && !isBranch
	}
	if s.has(squad.OutcomeWaiting) {
		settings, err := sq.Settings(s.Run)
		s.budgetSpent = err == nil && settings.Config.Budget > 0 && s.KnownCostUSD >= settings.Config.Budget
	}
	return s
}

func (s summary) String() string {
	var out strings.Builder
	out.WriteString(describeDoubts(s.Status))
	width := 0
	for _, step := range s.Steps {
		width = max(width, utf8.RuneCountInString(text.Line(step.ID, 40)))
	}
	margin := strings.Repeat(" ", min(width, 12)+4)
	for _, step := range s.Steps {
		id := text.Line(step.ID, 40)
		title := text.Line(step.Title, 80)
		fmt.Fprintf(&out, "  %-*s  %-9s  %s%s\n", width, id, report.Label(step), title, stepRemarks(step))
		if step.Reason != "" && step.State != squad.StateCompleted {
			out.WriteString(report.Indent(margin, step.Reason))
		}
		for _, command := range s.stepCommands(step) {
			out.WriteString(report.Indent(margin+"> ", command))
		}
	}
	out.WriteString("\n")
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
	s.writeProof(&out)
	out.WriteString(s.whereTheWorkIs())
	for _, command := range s.runCommands() {
		out.WriteString(report.Indent("  > ", command))
	}
	if s.State == squad.RunFailed && !s.noCommands {
		out.WriteString("To change the plan or a setting, run it again: what has landed is kept.\n")
	}
	return out.String()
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
	if step.State == squad.StateCompleted {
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

// stepCommands returns the commands to suggest for one step.
func (s summary) stepCommands(step squad.StepStatus) []string {
	if s.noCommands {
		return nil
	}
	switch report.WantOf(s.State, step) {
	case report.WantsAnswer:
		return []string{s.stepCommand("answer", step) + " 'YOUR ANSWER'"}
	case report.WantsReview:
		return []string{
			s.stepCommand("diff", step),
			s.stepCommand("approve", step),
			s.stepCommand("reject", step) + " 'WHAT IS WRONG'",
		}
	case report.WantsSubmit:
		return []string{s.stepCommand("submit", step)}
	case report.WantsStart:
		return []string{s.stepCommand("approve", step)}
	case report.WantsRetry:
		return s.commandsToRetry(step)
	}
	return nil
}

func (s summary) commandsToRetry(step squad.StepStatus) []string {
	if step.Outcome == squad.OutcomeSkipped {
		return nil // it comes back with the step that it was skipped for
	}
	if step.State == squad.StateCanceled {
		return []string{s.stepCommand("retry", step)}
	}
	commands := []string{s.stepCommand("logs", step), s.stepCommand("retry", step)}
	// Only an agent takes a hint. A step that called none has a cost of exactly zero.
	calledAgent := step.CostUSD == nil || step.KnownCostUSD > 0
	if calledAgent && !strings.HasPrefix(step.ID, "-") {
		commands = append(commands, s.stepCommand("retry", step)+" --hint 'WHAT TO DO'")
	}
	return append(commands, s.stepCommand("take", step))
}

func (s summary) stepCommand(name string, step squad.StepStatus) string {
	command := "ralph squad " + name
	if s.nameRun {
		command += " --run " + s.Run
	}
	if strings.HasPrefix(step.ID, "-") {
		command += " --" // or the id would be taken for a flag
	}
	return command + " " + text.Quote(step.ID)
}

// runCommands returns the commands to suggest for the whole run.
func (s summary) runCommands() []string {
	lacksWorker := slices.ContainsFunc(s.Steps, func(step squad.StepStatus) bool {
		return step.Outcome == squad.OutcomeWaiting && step.State == squad.StateSubmitted
	})
	// A step that waits, but not for an answer or an approval, needs a resume.
	stalled := slices.ContainsFunc(s.Steps, func(step squad.StepStatus) bool {
		return step.Outcome == squad.OutcomeWaiting && step.State != squad.StateInputRequired
	})
	usesPullRequest := s.PullRequest != "" || s.awaitsPullRequest
	switch {
	case s.State == squad.RunReplaced:
		return nil
	case s.CheckingBase:
		return []string{"ralph squad logs --merge --follow --run " + s.Run}
	case s.State == squad.RunRunning:
		return []string{s.runCommand("watch")}
	case lacksWorker && s.budgetSpent:
		return []string{s.runCommand("resume") + " --budget USD"}
	case s.State == squad.RunInterrupted || stalled:
		return []string{s.runCommand("resume")}
	case s.awaitsPullRequest && s.State != squad.RunWaiting:
		return []string{s.runCommand("resume")}
	case s.has(squad.OutcomeReady) && !usesPullRequest && !s.cannotLand:
		return []string{s.runCommand("land")}
	}
	return nil
}

func (s summary) runCommand(name string) string {
	if s.nameRun {
		return "ralph squad " + name + " " + s.Run
	}
	return "ralph squad " + name
}
