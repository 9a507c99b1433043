package local

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// After each suite, the worktree is scanned for what the suite left. In a large
// repository that takes longer than a light suite does. So light suites run in a
// row, with one scan at the end. If that scan finds that anything was touched,
// the row's results are dropped and its suites run again one by one. The timing
// below thus decides only how quickly a verdict comes, never what it is.

const (
	// maxLight is the longest that a suite may take to be worth running twice.
	maxLight = 150 * time.Millisecond
	// shortestRow is where a row saves more scans than it adds.
	shortestRow = 4
	// largeWorktree is the number of files from which a scan takes longer than a quick command.
	largeWorktree = 2000
)

// lightSuites remembers the suites that were quick and left nothing.
type lightSuites struct {
	mu         sync.Mutex
	byCommands map[string]bool
	// off is set once a row has touched something. No more are tried.
	off bool
}

func commandsOf(suite work.Suite) string { return fmt.Sprintf("%q", suite.Commands) }

func (l *lightSuites) learn(suite work.Suite, took time.Duration, leftovers worktree.Leftovers) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byCommands == nil {
		l.byCommands = map[string]bool{}
	}
	l.byCommands[commandsOf(suite)] = took < maxLight && !leftovers.Found
}

// worthARow reports whether suites like this one, which have never run, should be tried in a row.
func (l *lightSuites) worthARow(took time.Duration, leftovers worktree.Leftovers) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.off && took < maxLight && !leftovers.Found && leftovers.Scanned >= largeWorktree
}

// row returns the light suites at the start of a list, if they are enough for a row.
func (l *lightSuites) row(suites []work.Suite) []work.Suite {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := 0
	for n < len(suites) && l.byCommands[commandsOf(suites[n])] {
		n++
	}
	if l.off || n < shortestRow {
		return nil
	}
	return suites[:n]
}

func (l *lightSuites) turnOff() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.off = true
}

// runRow runs suites with no scan between them. If one may have seen what
// another left, it returns no results at all.
func (c checking) runRow(ctx context.Context, row []work.Suite) (work.Checked, error) {
	c.slot.Leftovers(ctx) // what Reset touched is not the row's doing
	var checked work.Checked
	touched := false
	for _, suite := range row {
		result, failure, err := c.runCommands(ctx, suite)
		if err != nil {
			return work.Checked{}, err
		}
		checked.Suites = append(checked.Suites, result)
		checked.Failure = failure
		touched = c.slot.RestoreGitState() != nil
		if failure != nil || touched {
			break
		}
	}
	if touched || c.leftATrace(ctx) {
		c.light.turnOff()
		return work.Checked{}, nil
	}
	return checked, nil
}

func (c checking) leftATrace(ctx context.Context) bool {
	leftovers := c.slot.Leftovers(ctx)
	return leftovers.Found || leftovers.Touched || c.slot.CachesChanged()
}

// runIndependent runs the suites of an Independent job in a row, which ends with the
// first that is not light. If one may have seen what another left, only the first counts.
func (c checking) runIndependent(ctx context.Context, suites []work.Suite) (work.Checked, error) {
	failure, err := setupFailure(c.slot.ResetForSuite(ctx, c.commit, ""))
	if failure != nil || err != nil {
		return work.Checked{Failure: failure}, err
	}
	c.slot.Leftovers(ctx) // what Reset touched is not the row's doing
	checked := work.Checked{Suites: make([]work.SuiteResult, len(suites)), Light: true}
	touched := false
	ran := 0
	for i, suite := range suites {
		ran++
		began := time.Now()
		result, failure, err := c.runCommands(ctx, suite)
		if err != nil {
			return work.Checked{}, err
		}
		result.Failure = failure
		checked.Suites[i] = result
		checked.Light = time.Since(began) < maxLight
		touched = c.slot.RestoreGitState() != nil
		if touched || !checked.Light {
			break
		}
	}
	if !touched && !c.leftATrace(ctx) {
		return checked, nil
	}
	checked.Light = false
	if ran > 1 {
		c.light.turnOff()
		clear(checked.Suites[1:])
	}
	return checked, nil
}
