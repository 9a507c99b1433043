package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// Label says in a word where a step stands.
func Label(step squad.StepStatus) string {
	switch {
	case step.Requested == squad.ActionCancel:
		return "canceling"
	case step.Interrupted:
		return "interrupted"
	case step.Broken:
		return "broken"
	case step.Held:
		return "held"
	case step.Undone:
		return "undone"
	case step.Taken:
		return "taken"
	case step.State == squad.StateCanceled && step.Outcome == squad.OutcomeFailed:
		return "canceled"
	case step.State == squad.StateWorking && step.Outcome == squad.OutcomePending:
		return step.Phase
	}
	return string(step.Outcome)
}

// LabelWidth returns the width of a column for the labels of some steps.
func LabelWidth(steps []squad.StepStatus) int {
	width := len("unchanged")
	for _, step := range steps {
		width = max(width, len(Label(step)))
	}
	return width
}

// Headline says where a run stands, in words that follow its name.
func Headline(state squad.RunState) string {
	switch state {
	case squad.RunRunning:
		return "is running"
	case squad.RunWaiting:
		return "waits for you"
	case squad.RunInterrupted, squad.RunCanceled, squad.RunReplaced, squad.RunRefused:
		return "was " + string(state)
	}
	return string(state)
}

// Tally counts the steps by what became of them.
func Tally(steps []squad.StepStatus) string {
	counts := map[string]int{}
	for _, step := range steps {
		if step.State == squad.StateWorking && step.Outcome == squad.OutcomePending && !step.Interrupted {
			counts["under way"]++
		} else {
			counts[Label(step)]++
		}
	}
	order := []string{
		"landed", "ready", "unchanged", "broken", "failed", "canceled", "skipped", "undone",
		"held", "taken", "waiting", "interrupted", "canceling", "under way", "pending",
	}
	var parts []string
	for _, name := range order {
		if counts[name] > 0 {
			parts = append(parts, fmt.Sprint(counts[name], " ", name))
		}
	}
	return strings.Join(parts, ", ") + findingsLeft(steps)
}

func findingsLeft(steps []squad.StepStatus) string {
	var found, left int
	for _, step := range steps {
		if step.Findings != nil {
			found += step.Findings.Found
			left += step.Findings.Left
		}
	}
	if found == 0 {
		return ""
	}
	return fmt.Sprintf("; %d of %s left", left, text.Count(found, "finding"))
}

// Cost formats a cost in dollars. An unknown cost is shown as such, never as zero.
func Cost(s squad.Spending) string {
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

// HasCost reports whether there is a cost to show, known or not.
func HasCost(s squad.Spending) bool { return s.CostUSD == nil || *s.CostUSD > 0 }

// Duration shows a duration in its two largest units, down to seconds.
func Duration(d time.Duration) string {
	s := int(max(d, 0).Seconds())
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

// NotRun says why a step has no log and no checks.
func NotRun(step squad.StepStatus) string {
	return fmt.Sprintf("Step %s has not run here: it is %s. %s", step.ID, step.Outcome, step.Reason)
}

// Indent makes lines safe for a terminal, puts a margin before each, and ends
// the last with a newline.
func Indent(margin, lines string) string {
	lines = strings.TrimRight(text.Safe(lines), "\n")
	return margin + strings.ReplaceAll(lines, "\n", "\n"+margin) + "\n"
}

// checkEnding says how a check ended.
func checkEnding(exitCode int, timedOut bool) string {
	switch {
	case timedOut:
		return "timed out"
	case exitCode != 0:
		return fmt.Sprintf("exited %d", exitCode)
	}
	return "passed"
}

// TrustedCaches says what the passes of a run with a warm clean room rest on.
const TrustedCaches = "The clean room was warm: its caches were trusted, and a fresh clone was not checked."
