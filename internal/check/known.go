package check

import (
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file carries passes of the gate from one run to the next.

// ReuseEarlierPass counts the gate as passed on a commit, if an earlier run has
// seen that under the same settings. It reports whether one has.
func (s *Session) ReuseEarlierPass(commit string, gate work.Suite) (bool, error) {
	if gate.Empty() {
		return false, nil
	}
	passed, err := s.checker.History.HasPass(commit)
	if !passed || err != nil {
		return false, err
	}
	s.rememberPass(commit, gate)
	s.rememberPass(commit, work.Suite{})
	now := time.Now()
	for _, command := range gate.Commands {
		s.record(commit, gate, work.CommandResult{Command: command, Started: now, Ended: now})
		s.Results[len(s.Results)-1].Reused = true
	}
	return true, nil
}

// KeepPass stores, for later runs, that the gate has passed on a commit. It does
// nothing unless every command has passed there in the clean room.
func (s *Session) KeepPass(commit string, gate work.Suite) error {
	if gate.Empty() || !s.inCleanRoom() || !s.hasPassed(commit, gate) {
		return nil
	}
	return s.checker.History.AddPass(commit)
}
