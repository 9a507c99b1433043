package report

import (
	_ "embed" // for the page and its parts
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// Style is the style sheet of the Parts.
//
//go:embed parts.css
var Style string

//go:embed parts.html
var partsTemplate string

//go:embed page.html
var pageTemplate string

// Parts returns the templates that the HTML report shares with the pages of
// `ralph squad web`.
func Parts() *template.Template {
	return template.Must(template.New("parts").Funcs(template.FuncMap{
		"headline": Headline,
		"tally":    Tally,
		"proofs":   Proofs,
		"verdict":  Verdict,
		"flakes":   Flakes,
		"label":    Label,
		"tone":     Tone,
		"facts":    facts,
		"count":    text.Count,
		"excuse":   excuseOf,
		"short":    text.ShortCommit,
		"took":     func(c squad.Check) string { return preciseDuration(c.Ended.Sub(c.Started)) },
	}).Parse(partsTemplate))
}

// page is the data of pageTemplate.
type page struct {
	Style       template.CSS
	Title       string
	Run         squad.Status
	Doubts      []string
	Failures    []pageFailure
	Providers   []string
	TimeAndCost string
	Steps       []pageStep
	MergeChecks []squad.Check
	Timeline    Timeline
}

// pageStep is a step with its diffs split by file.
type pageStep struct {
	step
	Files, FixFiles []*FileDiff
	// Uncounted is set if Files may lack files and lines, and nobody can tell which.
	Uncounted bool
}

// pageFailure is a cause of failure, with the indexes of its steps.
type pageFailure struct {
	Heading, Text string
	Steps         []int
}

// failures returns the run's causes, and one for each broken step.
func (r *Report) failures() []pageFailure {
	indexes := map[string]int{}
	var broken, failures []pageFailure
	for i, s := range r.steps {
		indexes[s.ID] = i
		if s.Broken {
			heading := "Step " + s.ID + " is broken"
			broken = append(broken, pageFailure{Heading: heading, Text: s.Reason, Steps: []int{i}})
		}
	}
	for _, cause := range r.run.Causes {
		failure := pageFailure{Heading: CauseHeading(cause), Text: cause.Text}
		for _, id := range cause.Steps {
			failure.Steps = append(failure.Steps, indexes[id])
		}
		failures = append(failures, failure)
	}
	return append(failures, broken...)
}

// HTML writes the report as one page that has no script and loads nothing.
func (r *Report) HTML(w io.Writer) error {
	t, err := Parts().New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	var steps []pageStep
	var allFiles []*FileDiff
	for _, s := range r.steps {
		shown := pageStep{step: s, Files: DiffFiles(s.Diff), FixFiles: DiffFiles(s.Fix.Diff)}
		shown.Uncounted = s.mayBeCut() && s.AllFiles == nil
		if s.AllFiles != nil {
			shown.Files = withAllFiles(shown.Files, s.AllFiles)
		}
		steps = append(steps, shown)
		allFiles = append(allFiles, shown.Files...)
		allFiles = append(allFiles, shown.FixFiles...)
	}
	Colour(allFiles)
	run := r.run
	run.Warnings = OtherWarnings(&r.run)
	return t.Execute(w, page{
		Style:       template.CSS(Style),
		Title:       r.Title(),
		Run:         run,
		Doubts:      Doubts(&r.run),
		Failures:    r.failures(),
		Providers:   Providers(&r.run),
		TimeAndCost: strings.Join(r.timeAndCost(), " · "),
		Steps:       steps,
		MergeChecks: r.mergeChecks,
		Timeline:    r.Timeline(func(index int) string { return fmt.Sprint("#step-", index) }),
	})
}

// Tone returns the CSS class that gives a step its colour.
func Tone(s squad.StepStatus) string {
	switch {
	case s.Outcome == squad.OutcomeFailed || s.Broken:
		return "failed"
	case s.State == squad.StateCompleted:
		return "passed"
	case s.Outcome == squad.OutcomeWaiting || s.Interrupted:
		return "waiting"
	case s.State == squad.StateWorking:
		return "work"
	}
	return "idle"
}

// facts returns a step's verification, time, attempts and cost on one line.
func facts(status squad.StepStatus) string {
	s := step{StepStatus: status}
	facts := []string{s.Verification(), s.Strength(), s.Time()}
	if s.Worker != "" {
		facts = append(facts, "on "+s.Worker)
	}
	if s.Attempts > 1 {
		facts = append(facts, text.Count(s.Attempts, "attempt"))
	}
	if s.Cost() != "" {
		facts = append(facts, "cost "+s.Cost())
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return strings.Join(facts, " · ")
}
