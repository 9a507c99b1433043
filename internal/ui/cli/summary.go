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
		fmt.Fprintln(a.narration(), alreadyFinished(status))
		if status.PullRequest != "" {
			fmt.Fprintln(a.narration(), "Pull request:", text.Safe(status.PullRequest))
		}
	}
	if a.json {
		return a.writeJSON(status)
	}
	if !status.UpToDate {
		a.printf("\n%s", summarize(sq, status, mustNameRun(sq, status)))
	}
	return nil
}

// alreadyFinished says why a plan has not run, and how to make it.
func alreadyFinished(status *squad.Status) string {
	if len(status.Reverted) == 0 {
		return "Nothing to do: run " + status.Run + " has already finished this plan. " +
			"To start over, run it with --again."
	}
	lines := []string{"Run " + status.Run + " has already finished this plan."}
	for _, id := range status.Reverted {
		lines = append(lines, fmt.Sprintf("Step %s was reverted since. To run it again, run the plan with --redo %s",
			id, text.Quote(id)))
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
	// named is set if commands must name the run, and owing if its pull request is yet to come.
	named, owing bool
	// bare leaves all commands out, and landless only `land`, for a target that is no local branch.
	bare, landless bool
}

func summarize(sq *squad.Squad, status *squad.Status, named bool) summary {
	s := summary{Status: status, named: named, owing: awaitsPullRequest(sq, status)}
	if s.has(squad.OutcomeReady) && s.Reason == "" {
		isBranch, err := sq.HasBranch(s.Target)
		s.landless = err == nil && !isBranch
	}
	return s
}

func (s summary) String() string {
	var out strings.Builder
	width := 0
	for _, step := range s.Steps {
		width = max(width, utf8.RuneCountInString(text.Line(step.ID, 40)))
	}
	margin := strings.Repeat(" ", min(width, 12)+4)
	for _, step := range s.Steps {
		fmt.Fprintf(&out, "  %-*s  %-9s  %s%s\n", width, text.Line(step.ID, 40), report.Label(step), text.Line(step.Title, 80), remarks(step))
		if step.Reason != "" && step.State != squad.StateCompleted {
			out.WriteString(report.Indent(margin, step.Reason))
		}
		for _, command := range s.nextFor(step) {
			out.WriteString(report.Indent(margin+"> ", command))
		}
	}
	out.WriteString("\n")
	for _, warning := range s.Warnings {
		fmt.Fprintf(&out, "warning: %s\n", text.Line(warning, 400))
	}
	fmt.Fprintf(&out, "Run %s %s: %s%s.\n", s.Run, report.Headline(s.State), report.Tally(s.Steps), s.expense())
	out.WriteString(s.whereabouts())
	for _, command := range s.next() {
		out.WriteString(report.Indent("  > ", command))
	}
	if s.State == squad.RunFailed && !s.bare {
		out.WriteString("To change the plan or a setting, run it again: what has landed is kept.\n")
	}
	return out.String()
}

func remarks(step squad.StepStatus) string {
	var notes []string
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

func (s summary) expense() (note string) {
	if !s.Ended.IsZero() {
		note = ", in " + s.Ended.Sub(s.Started).Round(100*time.Millisecond).String()
	}
	if s.CostUSD == nil || *s.CostUSD > 0 {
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

func (s summary) whereabouts() string {
	switch {
	case s.State == squad.RunReplaced:
		return report.Indent("", "It cannot go on: "+s.Reason+".")
	case s.Reason != "":
		return report.Indent("", fmt.Sprintf("Nothing more can land on %s: %s\nThe verified work is on %s.", s.Target, s.Reason, s.Branch))
	case s.PullRequest != "" && s.has(squad.OutcomeReady):
		return fmt.Sprintf("Pull request: %s\n", s.PullRequest)
	case s.owing:
		return fmt.Sprintf("The verified work is on %s, and its pull request is yet to be opened.\n", s.Branch)
	case s.has(squad.OutcomeReady):
		return fmt.Sprintf("The verified work is on %s, and has not landed on %s.\n", s.Branch, s.Target)
	case s.Commit != s.Base && s.has(squad.OutcomeLanded):
		return fmt.Sprintf("%s moved from %s to %s.\n", s.Target, text.ShortCommit(s.Base), text.ShortCommit(s.Commit))
	}
	return ""
}

// nextFor returns what to type about one step.
func (s summary) nextFor(step squad.StepStatus) []string {
	about := func(verb string, rest ...string) string {
		words := []string{"ralph squad", verb}
		if s.named {
			words = append(words, "--run", s.Run)
		}
		if strings.HasPrefix(step.ID, "-") {
			words = append(words, "--")
		}
		return strings.Join(slices.Concat(words, []string{text.Quote(step.ID)}, rest), " ")
	}
	switch {
	case s.State == squad.RunReplaced || s.bare:
	case step.Question != "":
		return []string{about("answer", "'YOUR ANSWER'")}
	case step.State == squad.StateInputRequired:
		return []string{about("approve")}
	case step.State == squad.StateFailed:
		return []string{about("logs"), about("retry")}
	case step.Outcome == squad.OutcomeFailed:
		return []string{about("retry")}
	}
	return nil
}

// next returns what to type about the run.
func (s summary) next() []string {
	about := func(verb string) []string {
		if s.named {
			verb += " " + s.Run
		}
		return []string{"ralph squad " + verb}
	}
	stalled := slices.ContainsFunc(s.Steps, func(step squad.StepStatus) bool {
		return step.Outcome == squad.OutcomeWaiting && step.State != squad.StateInputRequired
	})
	switch {
	case s.State == squad.RunReplaced:
	case s.State == squad.RunRunning:
		return about("watch")
	case slices.ContainsFunc(s.Steps, func(step squad.StepStatus) bool { return strings.Contains(step.Reason, "resume --budget") }):
		return []string{about("resume")[0] + " --budget USD"}
	case s.State == squad.RunInterrupted || stalled:
		return about("resume")
	case s.owing && s.State != squad.RunWaiting:
		return about("resume")
	case s.has(squad.OutcomeReady) && s.PullRequest == "" && !s.owing && !s.landless:
		return about("land")
	}
	return nil
}
