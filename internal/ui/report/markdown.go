package report

import (
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// GitHub refuses a body of more than 65,536 characters. So each section stops
// before the report has this many bytes, which leaves room for the next section.
const (
	endOfDoubts   = 7_000
	endOfOpening  = 10_000
	endOfProblems = 28_000
	endOfTable    = 52_000
	endOfDetails  = 60_000
)

const tableHeading = `
### Steps

| Step | Title | Outcome | Attempts | Files | Time | Cost |
|---|---|---|--:|--:|--:|--:|
`

// section is a heading and a list of items, each already in Markdown.
type section struct {
	heading string
	// noun says what an item is, for counting those that do not fit.
	noun  string
	items []string
}

// Markdown returns the report as the body of a pull request.
func (r *Report) Markdown() string {
	var out strings.Builder
	r.writeOpening(&out)
	problems := section{heading: "\n### Not complete\n", noun: "step"}
	table := section{heading: tableHeading, noun: "step"}
	evidence := section{heading: "\n### Evidence\n", noun: "step"}
	var lesserProblems []string
	for _, s := range r.steps {
		if s.State == squad.StateFailed || s.Broken {
			problems.items = append(problems.items, s.markdownProblem())
		} else if !s.Complete() && s.Reason != "" {
			lesserProblems = append(lesserProblems, s.markdownProblem())
		}
		table.items = append(table.items, s.markdownRow())
		if s.Complete() && s.hasEvidence() {
			evidence.items = append(evidence.items, s.markdownEvidence())
		}
	}
	problems.items = append(problems.items, lesserProblems...)
	problems.write(&out, endOfProblems)
	table.write(&out, endOfTable)
	evidence.write(&out, endOfDetails)
	return out.String()
}

// writeOpening writes what the report says about the run as a whole.
func (r *Report) writeOpening(out *strings.Builder) {
	run := r.run
	hasCommit := run.Commit != run.Base
	fmt.Fprintf(out, "## %s\n\n", prose(r.Title(), 200))
	r.writeDoubts(out)
	fmt.Fprintf(out, "Run %s %s: %s.", code(run.Run), Headline(run.State), Tally(run.Steps))
	if hasCommit {
		fmt.Fprintf(out, " Its commit %s builds on %s of %s.",
			code(text.ShortCommit(run.Commit)), code(text.ShortCommit(run.Base)), code(run.Target))
	}
	spent := strings.Join(r.timeAndCost(), "; ")
	if spent != "" {
		fmt.Fprintf(out, " In all: %s.", prose(spent, 200))
	}
	out.WriteString("\n")
	if proofs := Proofs(run.Steps); proofs != "" {
		fmt.Fprintf(out, "\n%s\n", proofs)
	}
	if len(run.Providers) > 0 {
		fmt.Fprintf(out, "\nProviders: %s.\n", prose(strings.Join(Providers(&run), "; "), 1000))
	}
	if run.Reason != "" {
		fmt.Fprintf(out, "\n**Held back:** %s\n", prose(run.Reason, 400))
	}
	warnings := section{noun: "warning"}
	for _, warning := range OtherWarnings(&run) {
		warnings.items = append(warnings.items, "\n**Warning:** "+prose(warning, 400)+"\n")
	}
	for _, line := range Flakes(run.Flakes) {
		warnings.items = append(warnings.items, "\n**Flaky:** "+prose(line, 400)+"\n")
	}
	warnings.write(out, endOfOpening)
	r.writeKnownFailures(out)
	if hasCommit {
		passed := section{heading: "\nPassed on that commit:\n\n", noun: "check"}
		for _, command := range r.passedOnLastCommit() {
			passed.items = append(passed.items, "- "+code(command)+"\n")
		}
		passed.write(out, min(out.Len()+2000, endOfOpening))
	}
}

func (r *Report) writeDoubts(out *strings.Builder) {
	lines := Doubts(&r.run)
	if len(lines) == 0 {
		return
	}
	const heading = "**Doubts.** These steps passed their checks, and may still not be done:\n\n"
	doubts := section{heading: heading, noun: "doubt"}
	for _, doubt := range lines {
		doubts.items = append(doubts.items, "- "+prose(doubt, 600)+"\n")
	}
	doubts.write(out, endOfDoubts)
	out.WriteString("\n")
}

// write adds the items that fit before out has end bytes, and counts the rest.
// A section with no items is left out.
func (s section) write(out *strings.Builder, end int) {
	if len(s.items) > 0 {
		out.WriteString(s.heading)
	}
	for i, item := range s.items {
		if out.Len()+len(item) > end {
			rest := text.Count(len(s.items)-i, "more "+s.noun)
			fmt.Fprintf(out, "\n*No room for %s. `ralph squad report --html` has them.*\n", rest)
			return
		}
		out.WriteString(item)
	}
}

// hasEvidence reports whether the step ran here and left anything to show.
func (s step) hasEvidence() bool {
	if s.Attempts == 0 {
		return false
	}
	changedFiles := len(s.FilesChanged) > 0 || len(s.Fix.Files) > 0
	return changedFiles || len(s.Checks) > 0 || strings.TrimSpace(s.WorkerOutput) != ""
}

func (s step) markdownProblem() string {
	reason := fence(text.Head(s.Reason, 1500))
	return fmt.Sprintf("\n%s %s: **%s**\n\n%s", code(s.ID), prose(s.Title, 100), s.Label(), reason)
}

func (s step) markdownRow() string {
	outcome := s.Label()
	if s.Verification() != "" {
		outcome += ", " + s.Verification()
	}
	if len(s.Doubts) > 0 {
		outcome += ", " + s.Strength()
	}
	// In a table, a bar ends the cell even inside a code span.
	id := strings.ReplaceAll(code(s.ID), "|", `\|`)
	return fmt.Sprintf("| %s | %s | %s | %d | %d | %s | %s |\n",
		id, prose(s.Title, 100), outcome, s.Attempts, len(s.FilesChanged), s.Time(), prose(s.Cost(), 40))
}

func (s step) markdownEvidence() string {
	const maxListed = 10
	var out strings.Builder
	fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n", htmlProse(s.ID+" "+s.Title, 120))
	checks := withoutRepeats(s.lastChecks())
	for _, check := range checks[:min(len(checks), maxListed)] {
		fmt.Fprintf(&out, "- %s %s\n", code(check.Command), Verdict(check))
	}
	if len(checks) > maxListed {
		fmt.Fprintf(&out, "- and %s\n", text.Count(len(checks)-maxListed, "more check"))
	}
	if len(s.FilesChanged) > 0 {
		fmt.Fprintf(&out, "- changed %s\n", code(text.List(s.FilesChanged, maxListed)))
	}
	if s.Fix.Commit != "" {
		fmt.Fprintf(&out, "- the fix %s changed %s\n",
			code(text.ShortCommit(s.Fix.Commit)), code(text.List(s.Fix.Files, maxListed)))
	}
	said := strings.TrimSpace(s.WorkerOutput)
	if said != "" {
		fmt.Fprintf(&out, "\nThe worker said:\n\n%s", fence(text.Tail(said, 800)))
	}
	out.WriteString("\n</details>\n")
	return out.String()
}

// withoutRepeats keeps the first of the checks that have the same command and
// verdict. There can be many, since a step's checks run again at later merges.
func withoutRepeats(checks []squad.Check) []squad.Check {
	var unique []squad.Check
	seen := map[string]bool{}
	for _, check := range checks {
		key := check.Command + Verdict(check)
		if !seen[key] {
			unique = append(unique, check)
		}
		seen[key] = true
	}
	return unique
}
