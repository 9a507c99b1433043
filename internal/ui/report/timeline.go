package report

import (
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/squad"
)

// Timeline is the data of the part "timeline".
type Timeline struct {
	Lanes []lane
	// Ticks holds the labels of the axis.
	Ticks []string
}

// lane is a row of the timeline.
type lane struct {
	Name string
	Link string
	Bars []bar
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

// Timeline places the run's workers and checks in time. The lane of a step links
// to what stepLink returns for its index.
func (r *Report) Timeline(stepLink func(index int) string) Timeline {
	lanes := r.lanes(time.Now(), stepLink)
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
	var ticks []string
	for part := range time.Duration(axisParts + 1) {
		ticks = append(ticks, preciseDuration(length*part/axisParts))
	}
	return Timeline{Lanes: lanes, Ticks: ticks}
}

// lanes returns a lane for each step that ran, and one for the merge checks.
func (r *Report) lanes(now time.Time, stepLink func(int) string) []lane {
	var lanes []lane
	for i, s := range r.steps {
		bars := append(r.attemptBars(s.AttemptList, now), checkBars(s.Checks)...)
		if len(bars) > 0 {
			lanes = append(lanes, lane{Name: s.ID + " " + s.Title, Link: stepLink(i), Bars: bars})
		}
	}
	if len(r.mergeChecks) > 0 {
		lanes = append(lanes, lane{Name: "Base and merged checks", Link: "#gate", Bars: checkBars(r.mergeChecks)})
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
