package report

import (
	_ "embed" // for the page
	"fmt"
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

type page struct {
	Title   string
	Run     squad.Status
	Expense string
	Steps   []step
	Gate    []squad.Check
	Lanes   []lane
	Ticks   []string
}

// HTML writes the report as one page that has no script and loads nothing.
func (r *Report) HTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"headline": Headline, "tally": Tally, "verdict": Verdict, "short": text.ShortCommit, "diff": DiffLines,
		"took": func(c squad.Check) string { return preciseDuration(max(c.Ended.Sub(c.Started), 0)) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Title: r.Title(), Run: r.run, Expense: strings.Join(r.expense(), " · "), Steps: r.steps, Gate: r.gate}
	p.Lanes, p.Ticks = r.timeline(time.Now())
	return t.Execute(w, p)
}

// Facts says in brief what the step rests on, and what it took.
func (s step) Facts() string {
	facts := []string{s.Basis(), s.Time()}
	if s.Attempts > 1 {
		facts = append(facts, text.Count(s.Attempts, "attempt"))
	}
	if s.Cost() != "" {
		facts = append(facts, "cost "+s.Cost())
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
}

// lane is a row of the timeline.
type lane struct {
	Name, Anchor string
	Bars         []bar
}

// bar is a stretch of time. Left and Width are percentages of the run.
type bar struct {
	Kind, Note  string
	Left, Width string

	from, to time.Time
}

// timeline returns a lane for each step that ran and one for the merges, and
// the labels of an axis in four parts.
func (r *Report) timeline(now time.Time) (lanes []lane, ticks []string) {
	merges := lane{Name: "Base and merged checks", Anchor: "gate"}
	for _, c := range r.gate {
		merges.Bars = append(merges.Bars, checkBar(c))
	}
	for i, s := range r.steps {
		l := lane{Name: s.ID + " " + s.Title, Anchor: fmt.Sprint("step-", i)}
		for _, try := range s.Tries {
			b := bar{Kind: "work", Note: fmt.Sprintf("attempt %d, by %s", try.Number, try.Worker), from: try.Started, to: try.Ended}
			if b.to.IsZero() && r.run.State == squad.RunRunning {
				b.to = now
			}
			l.Bars = append(l.Bars, b)
		}
		for _, c := range s.Checks {
			l.Bars = append(l.Bars, checkBar(c))
		}
		if len(l.Bars) > 0 {
			lanes = append(lanes, l)
		}
	}
	if len(merges.Bars) > 0 {
		lanes = append(lanes, merges)
	}
	length := max(r.run.Ended.Sub(r.run.Started), time.Millisecond)
	for _, l := range lanes {
		for _, b := range l.Bars {
			length = max(length, b.from.Sub(r.run.Started), b.to.Sub(r.run.Started))
		}
	}
	percent := func(d time.Duration) string { return fmt.Sprintf("%.2f", 100*max(d, 0).Seconds()/length.Seconds()) }
	for _, l := range lanes {
		for i, b := range l.Bars {
			l.Bars[i].Left, l.Bars[i].Width = percent(b.from.Sub(r.run.Started)), percent(b.to.Sub(b.from))
			l.Bars[i].Note += " (" + preciseDuration(b.to.Sub(b.from)) + ")"
		}
	}
	for i := range time.Duration(5) {
		ticks = append(ticks, preciseDuration(length*i/4))
	}
	return lanes, ticks
}

func checkBar(c squad.Check) bar {
	b := bar{Kind: "passed", Note: c.Command + " " + Verdict(c), from: c.Started, to: c.Ended}
	if !c.Passed {
		b.Kind = "failed"
	}
	return b
}
