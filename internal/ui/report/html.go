package report

import (
	_ "embed" // for the page
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

//go:embed page.html
var pageTemplate string

// page is the data of pageTemplate.
type page struct {
	Title       string
	Run         squad.Status
	TimeAndCost string
	Steps       []step
	MergeChecks []squad.Check
	Lanes       []lane
	// Ticks holds the labels of the timeline's axis.
	Ticks []string
}

var pageFuncs = template.FuncMap{
	"headline": Headline,
	"tally":    Tally,
	"verdict":  Verdict,
	"short":    text.ShortCommit,
	"diff":     DiffLines,
	"took":     func(c squad.Check) string { return preciseDuration(c.Ended.Sub(c.Started)) },
}

// HTML writes the report as one page that has no script and loads nothing.
func (r *Report) HTML(w io.Writer) error {
	t, err := template.New("page").Funcs(pageFuncs).Parse(pageTemplate)
	if err != nil {
		return err
	}
	lanes, ticks := r.timeline(time.Now())
	return t.Execute(w, page{
		Title:       r.Title(),
		Run:         r.run,
		TimeAndCost: strings.Join(r.timeAndCost(), " · "),
		Steps:       r.steps,
		MergeChecks: r.mergeChecks,
		Lanes:       lanes,
		Ticks:       ticks,
	})
}

// Facts returns the step's verification, time, attempts and cost on one line.
func (s step) Facts() string {
	facts := []string{s.Verification(), s.Time()}
	if s.Attempts > 1 {
		facts = append(facts, text.Count(s.Attempts, "attempt"))
	}
	if s.Cost() != "" {
		facts = append(facts, "cost "+s.Cost())
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return strings.Join(facts, " · ")
}
