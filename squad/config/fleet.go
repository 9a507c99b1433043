package config

import (
	"errors"
	"fmt"
	"time"
)

// Fleet holds the settings for running on several machines.
type Fleet struct {
	// Enabled has the fleet's workers run the agents and checks. Only the program
	// ralph-fleet can drive such a run. Any other returns an error.
	Enabled bool `json:"enabled,omitempty"`
	// Remote is the name or URL of the git remote that the machines share.
	Remote string `json:"remote,omitempty"`
	// RemoteCleanRoom trusts workers with the checks on which a landing rests.
	RemoteCleanRoom bool `json:"remote_clean_room,omitempty"`
	// Lease is how long a worker may be silent. Zero means a minute.
	Lease time.Duration `json:"lease,omitempty"`
	// Wait is how long a run waits for the server, the remote or any worker. Zero
	// means ten minutes.
	Wait time.Duration `json:"wait,omitempty"`
}

func (c Config) validateFleet() error {
	switch {
	case !c.Fleet.Enabled:
	case c.Fleet.Remote == "":
		return errors.New("--fleet needs the git remote that the machines share: set fleet.remote in the config")
	case c.Fanout == FanoutNative:
		return errors.New("a native fan-out runs on one machine: leave out --fleet, or use --fanout workers")
	case c.Fleet.Lease != 0 && c.Fleet.Lease < shortestLease:
		return fmt.Errorf("fleet.lease must be %s or longer", shortestLease)
	}
	return nil
}

// MaxStepChecks returns how many steps are checked at once. CheckJobs is about this
// machine, and each of a fleet's workers has a limit of its own.
func (c Config) MaxStepChecks() int {
	if c.Fleet.Enabled {
		return max(c.CheckJobs, c.Jobs)
	}
	return c.CheckJobs
}

// MaxCleanRoomChecks returns how many proofs, or commits of a search, are checked at once.
func (c Config) MaxCleanRoomChecks() int {
	if c.Fleet.RemoteCleanRoom {
		return c.MaxStepChecks()
	}
	return c.CheckJobs
}

const shortestLease = 2 * time.Second
