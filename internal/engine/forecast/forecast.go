// Package forecast tells from the canary steps of a run what the rest will cost.
package forecast

import (
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// The headings of the steps that go first, and of those that wait for them.
const (
	CanaryGroup = "Canary"
	RestGroup   = "The rest"
)

// Forecast is what the steps that are left will cost, if each is like the average canary.
type Forecast struct {
	// Canaries counts the steps that it rests on, and Steps those that are left.
	Canaries int `json:"canaries"`
	Steps    int `json:"steps"`
	// Seconds covers workers and their own checks, and leaves out the gate.
	Seconds float64 `json:"seconds"`
	// CostUSD is nil if the cost of a canary is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// String returns the forecast as a sentence.
func (f Forecast) String() string {
	cost := ", at an unknown cost"
	if f.CostUSD != nil {
		cost = fmt.Sprintf(", and cost about $%.2f", *f.CostUSD)
	}
	duration := max(time.Second, time.Duration(f.Seconds*float64(time.Second)).Round(time.Second))
	return fmt.Sprintf("Going by %s, the %s left will take about %s beside the gate%s.",
		text.Count(f.Canaries, "canary step"), text.Count(f.Steps, "step"), duration, cost)
}

// Of returns a run's forecast, or nil unless all its canaries have passed and work is left.
func Of(db *store.Store, runID string) (*Forecast, error) {
	steps, err := stored.Steps(db, runID)
	if err != nil {
		return nil, err
	}
	var canaries, left []string
	isSerial := false
	for i, s := range steps {
		hasPassed := s.Stage.Complete() || s.Stage == sched.Held || s.HandedIn
		switch {
		case s.DoneBefore() || s.Whole:
		case s.Group == CanaryGroup && !hasPassed:
			return nil, nil
		case s.Group == CanaryGroup:
			canaries = append(canaries, s.ID)
		case s.Group == RestGroup && !hasPassed && !s.Stage.Ended() && s.Stage != sched.Queued:
			left = append(left, s.ID)
			isSerial = isSerial || i > 0 && steps[i-1].Group == RestGroup && slices.Contains(s.After, steps[i-1].ID)
		}
	}
	if len(canaries) == 0 || len(left) == 0 {
		return nil, nil
	}
	spent, err := spentOn(db, runID, canaries)
	if err != nil || spent.workers == 0 {
		return nil, err
	}
	run, err := db.Run(runID)
	if err != nil {
		return nil, err
	}
	cfg, err := stored.Config(run)
	if err != nil {
		return nil, err
	}
	rounds := len(left)
	if !isSerial {
		rounds = (len(left) + cfg.Jobs - 1) / cfg.Jobs
	}
	f := &Forecast{Canaries: len(canaries), Steps: len(left)}
	f.Seconds = spent.time.Seconds() / float64(len(canaries)) * float64(rounds)
	if !spent.costUnknown {
		f.CostUSD = new(store.RoundCost(spent.usd / float64(len(canaries)) * float64(len(left))))
	}
	return f, nil
}

// spending is what some steps have used, in all their attempts.
type spending struct {
	// workers counts the attempts that had one.
	workers     int
	time        time.Duration
	usd         float64
	costUnknown bool
}

func spentOn(db *store.Store, run string, steps []string) (spending, error) {
	var spent spending
	attempts, err := db.Attempts(run)
	if err != nil {
		return spent, err
	}
	for _, attempt := range attempts {
		if slices.Contains(steps, attempt.Task) && attempt.Worker != stored.WorkerExisting && !attempt.Ended.IsZero() {
			spent.workers++
			spent.time += attempt.Ended.Sub(attempt.Started)
		}
	}
	for _, step := range steps {
		checks, err := db.Checks(run, step)
		if err != nil {
			return spent, err
		}
		for _, check := range checks {
			if check.Task == step && check.Stage == store.StageStep {
				spent.time += check.Ended.Sub(check.Started)
			}
		}
	}
	usages, err := db.Usages(run)
	for _, usage := range usages {
		switch {
		case !slices.Contains(steps, usage.Task):
		case usage.CostUSD == nil:
			spent.costUnknown = true
		default:
			spent.usd += *usage.CostUSD
		}
	}
	return spent, err
}
