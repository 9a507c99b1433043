package check

import (
	"context"
	"fmt"
	"time"
)

// After each suite the worktree is scanned for what it left. In a large
// repository that takes longer than a light suite does. So light suites run in
// a row, with one scan at the end. If that finds that anything was touched,
// their results are dropped and they run again one by one.

const (
	// light is the longest that a suite may take to be worth running twice.
	light = 150 * time.Millisecond
	// shortestRow is where a row saves more scans than it adds.
	shortestRow = 4
)

// lightRow returns how many of the first suites are light.
func (c *Checker) lightRow(suites []Suite) int {
	if c.rowsOff.Load() {
		return 0
	}
	for i, suite := range suites {
		isLight, _ := c.light.Load(fmt.Sprintf("%q", suite.Commands))
		if len(suite.Commands) > 0 && isLight != true {
			return i
		}
	}
	return len(suites)
}

// tryRow runs light suites. Unless the result is valid, nothing is known of them.
func (s *Session) tryRow(ctx context.Context, commit string, suites []Suite) (failure *Failure, valid bool, err error) {
	if err := s.Slot.Reset(ctx, commit); err != nil {
		return nil, true, err
	}
	s.Slot.Traces(ctx) // from here on
	results, red := len(s.Results), len(s.Red)
	var passed []Suite
	for i := 0; i < len(suites) && failure == nil && err == nil; i++ {
		failure, err = s.tryFiles(commit, suites[i])
		if failure != nil || err != nil || !s.due(commit, suites[i]) {
			continue
		}
		before := len(s.Red)
		if failure, err = s.runCommands(ctx, commit, suites[i]); failure == nil && err == nil {
			err = s.Slot.RestoreGitState()
		}
		if failure == nil && len(s.Red) == before {
			passed = append(passed, suites[i])
		}
	}
	if ctx.Err() != nil {
		return nil, true, context.Cause(ctx)
	}
	if traces := s.Slot.Traces(ctx); err != nil || traces.Left || traces.Stirred {
		s.Results, s.Red = s.Results[:results], s.Red[:red]
		s.Checker.rowsOff.Store(true)
		return nil, false, nil
	}
	for _, suite := range passed {
		s.Checker.passed.Store(suite.key(commit), true)
	}
	return failure, true, nil
}
