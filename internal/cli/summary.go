package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ralph-squad/ralph/internal/text"
	"github.com/ralph-squad/ralph/internal/worktree"
	"github.com/ralph-squad/ralph/squad"
)

// show prints a run: as JSON, or as a summary for a person.
func (a *app) show(status *squad.Status) error {
	if status.UpToDate {
		fmt.Fprintf(a.narration(), "Nothing to do: run %s has already finished this plan. To start over, run it with --again.\n", status.Run)
	}
	if a.json {
		return a.writeJSON(status)
	}
	if !status.UpToDate {
		a.printf("\n%s", summary{status, a.namesRun(status)}.String())
	}
	return nil
}

// namesRun reports whether the commands to suggest must name the run.
func (a *app) namesRun(status *squad.Status) bool {
	if !slices.ContainsFunc(status.Steps, func(s squad.StepStatus) bool { return s.Outcome != squad.OutcomeLanded }) {
		return false
	}
	r, err := openRecords("")
	if err != nil {
		return true
	}
	defer r.close()
	return r.run.ID != status.Run
}

// summary says for each step what became of it, why, and what to type next.
type summary struct {
	*squad.Status
	named bool
}

func (s summary) String() string {
	var out strings.Builder
	width := 0
	for _, step := range s.Steps {
		width = max(width, utf8.RuneCountInString(text.Line(step.ID, 40)))
	}
	margin := strings.Repeat(" ", min(width, 12)+4)
	for _, step := range s.Steps {
		fmt.Fprintf(&out, "  %-*s  %-9s  %s%s\n", width, text.Line(step.ID, 40), label(step), text.Line(step.Title, 80), remarks(step))
		if step.Reason != "" && step.State != squad.StateCompleted {
			out.WriteString(indented(margin, step.Reason))
		}
		for _, command := range s.nextFor(step) {
			out.WriteString(indented(margin+"> ", command))
		}
	}
	out.WriteString("\n")
	for _, warning := range s.Warnings {
		fmt.Fprintf(&out, "warning: %s\n", text.Line(warning, 400))
	}
	fmt.Fprintf(&out, "Run %s %s: %s%s.\n", s.Run, headline(s.State), tally(s.Steps), s.expense())
	out.WriteString(s.whereabouts())
	for _, command := range s.next() {
		out.WriteString(indented("  > ", command))
	}
	return out.String()
}

func label(step squad.StepStatus) string {
	switch {
	case step.State == squad.StateCanceled && step.Outcome == squad.OutcomeFailed:
		return "canceled"
	case step.State == squad.StateWorking && step.Outcome == squad.OutcomePending:
		return step.Phase
	}
	return string(step.Outcome)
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
		notes = append(notes, cost(step.Spending))
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

func headline(state squad.RunState) string {
	switch state {
	case squad.RunRunning:
		return "is running"
	case squad.RunWaiting:
		return "waits for you"
	case squad.RunInterrupted, squad.RunCanceled, squad.RunReplaced:
		return "was " + string(state)
	}
	return string(state)
}

// tally counts the steps by what became of them.
func tally(steps []squad.StepStatus) string {
	counts := map[string]int{}
	for _, step := range steps {
		if step.State == squad.StateWorking && step.Outcome == squad.OutcomePending {
			counts["under way"]++
		} else {
			counts[label(step)]++
		}
	}
	var parts []string
	for _, name := range []string{"landed", "ready", "unchanged", "failed", "canceled", "skipped", "waiting", "under way", "pending"} {
		if counts[name] > 0 {
			parts = append(parts, fmt.Sprint(counts[name], " ", name))
		}
	}
	return strings.Join(parts, ", ")
}

// cost never shows an unknown cost as nothing.
func cost(s squad.Spending) string {
	dollars := fmt.Sprintf("$%.2f", s.KnownCostUSD)
	if s.KnownCostUSD > 0 && s.KnownCostUSD < 0.01 {
		dollars = fmt.Sprintf("$%.4f", s.KnownCostUSD)
	}
	switch {
	case s.CostUSD != nil:
		return dollars
	case s.KnownCostUSD > 0:
		return dollars + " + unknown"
	}
	return "unknown"
}

func (s summary) expense() (note string) {
	if !s.Ended.IsZero() {
		note = ", in " + s.Ended.Sub(s.Started).Round(100*time.Millisecond).String()
	}
	if s.CostUSD == nil || *s.CostUSD > 0 {
		note += "; cost " + cost(s.Spending)
	}
	if s.Usage != (squad.Tokens{}) {
		note += fmt.Sprintf("; %d tokens in, %d out", s.Usage.Input, s.Usage.Output)
	}
	return note
}

func (s summary) has(outcome squad.Outcome) bool {
	return slices.ContainsFunc(s.Steps, func(step squad.StepStatus) bool { return step.Outcome == outcome })
}

func (s summary) whereabouts() string {
	switch {
	case s.State == squad.RunReplaced:
		return indented("", "It cannot go on: "+s.Reason+".")
	case s.Reason != "":
		return indented("", fmt.Sprintf("Nothing more can land on %s: %s\nThe verified work is on %s.", s.Target, s.Reason, s.Branch))
	case s.has(squad.OutcomeReady):
		return fmt.Sprintf("The verified work is on %s, and has not landed on %s.\n", s.Branch, s.Target)
	case s.Commit != s.Base && s.has(squad.OutcomeLanded):
		return fmt.Sprintf("%s moved from %s to %s.\n", s.Target, worktree.Short(s.Base), worktree.Short(s.Commit))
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
	case s.State == squad.RunReplaced:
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
	case s.State == squad.RunInterrupted || stalled:
		return about("resume")
	case s.has(squad.OutcomeReady):
		return about("land")
	}
	return nil
}
