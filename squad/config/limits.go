package config

import "time"

// Limits holds the settings that may change when a run is resumed. A zero
// field leaves its setting as it was.
type Limits struct {
	// Budget is the run's whole budget in dollars. A pointer to 0 lifts it.
	Budget          *float64
	Jobs, CheckJobs int
	// Timeout, CheckTimeout and CheckRetries are as in Config.
	Timeout      time.Duration
	CheckTimeout time.Duration
	CheckRetries *int
}

// ApplyTo returns the settings with the limits in them.
func (l Limits) ApplyTo(cfg Config) (Config, error) {
	if l.Budget != nil {
		cfg.Budget = *l.Budget
	}
	if l.Jobs != 0 {
		cfg.Jobs = l.Jobs
	}
	if l.CheckJobs != 0 {
		cfg.CheckJobs = l.CheckJobs
	}
	if l.Timeout != 0 {
		cfg.Timeout = l.Timeout
	}
	if l.CheckTimeout != 0 {
		cfg.CheckTimeout = l.CheckTimeout
	}
	if l.CheckRetries != nil {
		cfg.CheckRetries = l.CheckRetries
	}
	return cfg, cfg.Validate()
}
