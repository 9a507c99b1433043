package driver

import (
	"github.com/ralph-squad/ralph/internal/engine/forecast"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// tellForecast logs what the steps after the canaries will cost, when the first of them starts.
func (d *Driver) tellForecast(effect sched.Effect) error {
	start, startsWork := effect.(sched.StartWork)
	if !startsWork || d.forecastTold || start.Steps[0].Group != forecast.RestGroup {
		return nil
	}
	d.forecastTold = true
	rest, err := forecast.Of(d.DB, d.ID)
	if rest == nil || err != nil {
		return err
	}
	return stored.Log(d.DB, d.ID, store.KindRun, rest.String())
}
