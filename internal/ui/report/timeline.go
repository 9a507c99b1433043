package report

import (
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/squad"
)

// lane is a row of the HTML page's timeline.
type lane struct {
	Name string
	// Anchor is the id of the part of the page that the lane links to.
	Anchor string
	Bars   []bar
}

// bar is the time that one worker or one check took.
type bar struct {
	// Kind is the CSS class: work, passed or failed.
	Kind string
	Note string
	// Left and Width are percentages of the whole timeline.
	Left, Width string

	start, end time.Time
}

// timeline returns the lanes with their bars placed, and the labels of the axis.
func (r *Report) timeline(now time.Time) (lanes []lane, ticks []string) {
	lanes = r.lanes(now)
	origin := r.run.Started
	length := max(r.run.Ended.Sub(origin), time.Millisecond)
	for _, l := range lanes {
		for _, b := range l.Bars {
			length = max(length, b.start.Sub(origin), b.end.Sub(origin))
		}
	}
	percent := func(d time.Duration) string {
		return fmt.Sprintf("%.2f", 100*max(d, 0).Seconds()/length.Seconds())
	}
	for _, l := range lanes {
		for i := range l.Bars {
			b := &l.Bars[i]
			took := b.end.Sub(b.start)
			b.Left = percent(b.start.Sub(origin))
			b.Width = percent(took)
			b.Note += " (" + preciseDuration(took) + ")"
		}
	}
	const axisParts = 4
	for part := range time.Duration(axisParts + 1) {
		ticks = append(ticks, preciseDuration(length*part/axisParts))
	}
	return lanes, ticks
}

// lanes returns a lane for each step that ran, and one for the merge checks.
func (r *Report) lanes(now time.Time) []lane {
	var lanes []lane
	for i, s := range r.steps {
		bars := append(r.attemptBars(s.AttemptList, now), checkBars(s.Checks)...)
		if len(bars) > 0 {
			lanes = append(lanes, lane{Name: s.ID + " " + s.Title, Anchor: fmt.Sprint("step-", i), Bars: bars})
		}
	}
	if len(r.mergeChecks) > 0 {
		lanes = append(lanes, lane{Name: "Base and merged checks", Anchor: "gate", Bars: checkBars(r.mergeChecks)})
	}
	return lanes
}

func (r *Report) attemptBars(attempts []squad.Attempt, now time.Time) []bar {
	var bars []bar
	for _, attempt := range attempts {
		end := attempt.Ended
		if end.IsZero() && r.run.State == squad.RunRunning {
			end = now
		}
		note := fmt.Sprintf("attempt %d, by %s", attempt.Number, attempt.Worker)
		bars = append(bars, bar{Kind: "work", Note: note, start: attempt.Started, end: end})
	}
	return bars
}

func checkBars(checks []squad.Check) []bar {
	var bars []bar
	for _, check := range checks {
		kind := "failed"
		if check.Passed {
			kind = "passed"
		}
		note := check.Command + " " + Verdict(check)
		bars = append(bars, bar{Kind: kind, Note: note, start: check.Started, end: check.Ended})
	}
	return bars
}
