package check

import (
	"context"
	"slices"
	"time"
)

// After each command the worktree is searched for what it left. In a large
// repository that takes longer than a light check does. So light checks run in
// a row, with one search at the end; if that finds that anything was touched,
// their results are dropped and they run again one by one.

const (
	// light is the longest that a command may take to be worth running twice.
	light = 150 * time.Millisecond
	// shortestRow is where a row saves more searches than it adds.
	shortestRow = 4
)

// weigh notes whether a command has just been quick and left nothing.
func (c *Checker) weigh(command string, isLight bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.light == nil {
		c.light = map[string]bool{}
	}
	c.light[command] = isLight
}

// lightRow returns how many of the first suites hold only light commands.
func (c *Checker) lightRow(suites []Suite) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, suite := range suites {
		if c.burnt || slices.ContainsFunc(suite.Commands, func(command string) bool { return !c.light[command] }) {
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
	s.Slot.Untouched() // from here on
	results, red := len(s.Results), len(s.Red)
	s.row = map[*knowledge]bool{}
	defer func() { s.row = nil }()
	for i := 0; i < len(suites) && failure == nil && err == nil; i++ {
		failure, err = s.try(ctx, commit, suites[i])
	}
	if ctx.Err() != nil {
		return nil, true, context.Cause(ctx)
	}
	if err != nil || !s.Slot.Untouched() {
		s.Results, s.Red = s.Results[:results], s.Red[:red]
		s.Checker.mu.Lock()
		defer s.Checker.mu.Unlock()
		s.Checker.burnt = true
		return nil, false, nil
	}
	for k := range s.row {
		k.Lock()
		k.passed, k.left, k.after = true, false, nil
		k.Unlock()
	}
	return failure, true, nil
}
