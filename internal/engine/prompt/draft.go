package prompt

import (
	"regexp"
	"strings"
)

// planGrammar teaches the format of a plan. A ~ in it stands for a backtick.
const planGrammar = `<plan>
# Replace the logger

A paragraph is context, which every step below its heading is given.

## Move each package
- Move api to slog. ~accept: go test ./api/...~ ~accept: ! grep -r oldlog api~ ~paths: api/**~
  Indented text belongs to the step.
- Move db to slog. ~accept: go test ./db/...~ ~accept: ! grep -r oldlog db~ ~paths: db/**~

## Finish
1. Delete the old package. ~run: rm -r oldlog~ ~accept: test ! -d oldlog~
2. Write the upgrade note. ~accept-file: docs/upgrade.md~
</plan>

- Headings run in order. Under one, bullets run at the same time and numbered items in turn. Every list item is a step.
- Each step is done by its own agent, which sees only that step and its context.
  Make it whole, and let parallel steps change different files.
- Every step needs an ~accept:~ (a shell command that must exit 0, run at the top of the repository)
  or an ~accept-file:~. Choose checks that fail now and pass once the step is done,
  with tools that this repository has.
- ~paths:~ limits what a step may change. ~run:~ has a command do the work.`

// Draft asks for a plan. After a try that had a flaw, it gives both back.
func Draft(goal string, gate []string, earlier string, flaw error) string {
	var d document
	d.paragraph("Read this repository, and write a plan for the goal below. Change nothing, and do none of the work. " +
		"Nobody can answer a question. End with the whole plan between <plan> and </plan>.")
	d.section("Goal", goal)
	d.section("The format", strings.ReplaceAll(planGrammar, "~", "`"))
	if len(gate) > 0 {
		d.section("The gate",
			"These must pass after every single step, so the plan need not repeat them:\n\n"+bullets(gate))
	}
	if flaw != nil {
		d.section("Why your last try came back", flaw.Error()+"\n\n"+earlier)
	}
	return d.String()
}

// The ways in which an answer sets its plan apart: as we ask, or in a fence.
var (
	planTags  = regexp.MustCompile(`(?s).*<plan>(.*)</plan>`)
	planFence = regexp.MustCompile("(?ms)^`{3,}(?:markdown|md)[ \t\r]*\n(.*)^`{3,}[ \t\r]*$")
)

// PlanIn returns the plan that an answer to Draft holds.
func PlanIn(answer string) string {
	tagged := planTags.FindStringSubmatch(answer)
	if tagged != nil {
		answer = strings.TrimSpace(tagged[1])
	}
	// A fence that is only a part of the tagged text is the plan's own.
	if fenced := planFence.FindStringSubmatch(answer); fenced != nil && (tagged == nil || fenced[0] == answer) {
		answer = fenced[1]
	}
	return strings.TrimSpace(answer) + "\n"
}
