package sched

import (
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// rejoin starts a run whose step a is at work on another machine, in its first attempt.
func rejoin(t *testing.T, only Verb, commands ...Command) *harness {
	settings := defaultSettings()
	settings.MaxWorkers = 1
	settings.OnlyCommand = only
	steps := stepsOf("a b")
	steps[0].Stage = Working
	steps[0].Attempts = 1
	steps[0].Attempt = Attempt{Number: 1, Base: "base", Provider: "second"}
	h := &harness{T: t, now: time.Unix(1e9, 0)}
	h.run = New(settings, Progress{Tip: "base", TargetBase: "base"}, steps, []Provider{{Name: "first"}, {Name: "second"}})
	h.apply(Recovered{StillRunning: []string{"a"}})
	h.apply(Start{Commands: commands})
	return h
}

func TestJoin(t *testing.T) {
	t.Run("an attempt goes on under its own number, and holds its worker", func(t *testing.T) {
		h := rejoin(t, "")
		started, _ := effectOf[StartWork](h)
		h.equal(started.Agent, "second")
		h.wantStages("working pending")
		h.exit("a", work.Exit{})
		h.wantStages("checking working")
		h.equal(h.step("a").Attempt.Number, 1)
	})
	t.Run("a driver that only cancels joins the attempt to stop it", func(t *testing.T) {
		h := rejoin(t, Cancel, Command{Verb: Cancel, Steps: []string{"a"}})
		stop, _ := effectOf[StopJob](h)
		h.equal(stop.Job, take[StartWork](h, "a").Job)
	})
	t.Run("it leaves any other attempt to the next driver", func(t *testing.T) {
		h := rejoin(t, Cancel, Command{Verb: Cancel, Steps: []string{"b"}})
		h.wantStages("working canceled")
		h.equal(h.run.Idle(), true)
	})
}
