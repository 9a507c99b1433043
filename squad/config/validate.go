package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/engine/commitmsg"
)

// maxJobs is the most workers, or checks, that may run at once.
const maxJobs = 256

// Validate reports what is wrong with the settings, if anything is.
func (c Config) Validate() error {
	isBlank := func(command string) bool { return strings.TrimSpace(command) == "" }
	switch {
	case c.Jobs < 1 || c.Jobs > maxJobs:
		return fmt.Errorf("jobs must be from 1 to %d", maxJobs)
	case c.CheckJobs < 1 || c.CheckJobs > maxJobs:
		return fmt.Errorf("check-jobs must be from 1 to %d", maxJobs)
	case c.Attempts < 1:
		return errors.New("attempts must be 1 or more")
	case valueOr(c.CheckRetries, 0) < 0 || valueOr(c.CheckRetries, 0) > maxCheckRetries:
		return fmt.Errorf("check-retries must be from 0 to %d", maxCheckRetries)
	case c.AllowKnownFailures && len(c.JUnit) == 0:
		return errors.New("allow_known_failures needs `junit` in the config: " +
			`have the gate write a JUnit report, and name it, as in junit = ["reports/*.xml"]`)
	case c.FanoutSize < 1:
		return errors.New("fanout_size must be 1 or more")
	case c.Timeout <= 0 || c.CheckTimeout <= 0:
		return errors.New("timeout and check-timeout must be longer than zero, such as 10m")
	case min(c.StallTimeout, c.RateLimitWait, c.ProgressInterval, valueOr(c.OutageWait, 0)) < 0:
		return errors.New("a length of time cannot be negative")
	case !isDollars(c.Budget):
		return errors.New("budget must be dollars, zero or more")
	case !slices.Contains([]Fanout{FanoutAuto, FanoutNative, FanoutWorkers}, c.Fanout):
		return errors.New("fanout must be auto, native or workers")
	case !slices.Contains([]CleanRoom{"", CleanRoomWarm, CleanRoomCold}, c.CleanRoom):
		return errors.New("clean_room must be warm or cold")
	case !slices.Contains([]OnDoubt{"", OnDoubtWarn, OnDoubtAsk}, c.OnDoubt):
		return errors.New("on_doubt must be warn or ask")
	case c.OnQuestion != Ask && c.OnQuestion != Decide:
		return errors.New("on_question must be ask or decide")
	case len(c.Services) > maxServices:
		return fmt.Errorf("services may have at most %d commands, since each takes a port", maxServices)
	case slices.ContainsFunc(c.WholeGate(), isBlank):
		return errors.New("a gate command is empty, and would pass anything: give a command, or leave it out")
	}
	for _, pattern := range c.Protect {
		if err := glob.Check(pattern); err != nil {
			return fmt.Errorf("protect: %w", err)
		}
	}
	for _, pattern := range c.JUnit {
		if err := glob.Check(pattern); err != nil {
			return fmt.Errorf("junit: %w", err)
		}
	}
	for _, rule := range c.Regenerate {
		if err := rule.validate(); err != nil {
			return err
		}
	}
	for _, pattern := range c.Tests {
		if err := glob.Check(pattern); err != nil {
			return fmt.Errorf("tests: %w", err)
		}
	}
	if err := c.validateFleet(); err != nil {
		return err
	}
	return commitmsg.Check(c.CommitTemplate)
}

// isDollars is false for NaN too.
func isDollars(amount float64) bool { return amount >= 0 && amount < 1e12 }
