package squad

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
)

// KnownFailure is a test that failed on a run's base, and that
// Config.AllowKnownFailures has excused.
type KnownFailure struct {
	Test string `json:"test"`
	// Command is the gate command that runs the test.
	Command string `json:"command"`
	// Failing is set if the test still fails on the run's Commit. One that does
	// not is no longer excused.
	Failing bool `json:"failing"`
}

// knownFailures returns the tests that were excused on a run's base.
func (s *Squad) knownFailures(status *Status) ([]KnownFailure, error) {
	onBase, err := s.db.KnownFailures(status.Run, status.Base)
	if err != nil || len(onBase) == 0 {
		return nil, err
	}
	onTip, err := s.db.KnownFailures(status.Run, status.Commit)
	var known []KnownFailure
	for _, then := range onBase {
		now := then
		at := slices.IndexFunc(onTip, func(result store.KnownFailures) bool { return result.Command == then.Command })
		if at >= 0 {
			now = onTip[at]
		}
		failing := map[string]bool{}
		for _, test := range now.Tests {
			failing[test] = true
		}
		for _, test := range text.Distinct(then.Tests) {
			known = append(known, KnownFailure{Test: test, Command: then.Command, Failing: failing[test]})
		}
	}
	return known, err
}
