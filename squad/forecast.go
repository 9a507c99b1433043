package squad

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/forecast"
)

// Forecast is what a run's steps under the heading "The rest" will cost, going by those
// under "Canary". It has the fields Canaries, Steps, Seconds and CostUSD.
type Forecast = forecast.Forecast

func (s *Squad) addForecast(status *Status) (err error) {
	isLeft := func(step StepStatus) bool { return step.Group == forecast.RestGroup && step.Ended.IsZero() }
	if slices.ContainsFunc(status.Steps, isLeft) && status.State != RunReplaced {
		status.Forecast, err = forecast.Of(s.db, status.Run)
	}
	return err
}
