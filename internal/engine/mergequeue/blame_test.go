package mergequeue

import (
	"context"
	"strconv"
	"sync"
	"testing"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// brokenFrom is an executor whose commits are numbers. The suite fails from one of them up.
type brokenFrom struct {
	work.Executor
	culprit int

	mu    sync.Mutex
	tried map[int]int
	// together keeps each of the first toMeet jobs from ending until all of them have begun.
	together *sync.WaitGroup
	toMeet   int
}

func (e *brokenFrom) Do(_ context.Context, job work.Job, _ func(work.Event) error) (work.Result, error) {
	commit, err := strconv.Atoi(job.Check.Commit)
	e.mu.Lock()
	e.tried[commit]++
	meets := len(e.tried) <= e.toMeet
	e.mu.Unlock()
	if meets {
		e.together.Done()
		e.together.Wait()
	}
	result := work.CommandResult{Command: "test"}
	checked := &work.Checked{}
	if commit >= e.culprit {
		result.ExitCode = 1
		result.Failure = &work.Failure{Summary: job.Check.Commit}
	}
	checked.Suites = []work.SuiteResult{{Commands: []work.CommandResult{result}}}
	return work.Result{Checked: checked}, err
}

// roundsFor returns how many rounds of so many tries each can tell apart so many layers.
func roundsFor(layers, tries int) int {
	rounds := 0
	for reach := 1; reach < layers; reach *= tries + 1 {
		rounds++
	}
	return rounds
}

func TestTheSearchTriesSeveralPointsAtOnce(t *testing.T) {
	for _, layers := range []int{1, 2, 3, 7, 32} {
		for _, freeChecks := range []int{0, 1, 2, 3, 8, 40} {
			for culprit := range layers {
				searchFor(t, culprit, layers, freeChecks)
			}
		}
	}
}

func searchFor(t *testing.T, culprit, layers, freeChecks int) {
	var built stack
	for i := range layers {
		built.layers = append(built.layers, layer{commit: strconv.Itoa(i)})
	}
	atOnce := max(1, freeChecks)
	executor := &brokenFrom{
		culprit:  culprit,
		tried:    map[int]int{},
		together: &sync.WaitGroup{},
		toMeet:   min(atOnce, layers-1),
	}
	executor.together.Add(executor.toMeet)
	checker := &check.Checker{Executor: executor}
	m := &merge{request: sched.StartMerge{FreeChecks: freeChecks}, cleanRoom: checker.InCleanRoom(store.StageMerge)}
	atTop := &work.Failure{Suite: work.Suite{IsGate: true, Commands: []string{"test"}}, Summary: built.top()}

	at, failure, err := m.search(t.Context(), built, 0, layers-1, atTop)
	if err != nil || at != culprit || failure.Summary != built.commitAt(culprit) {
		t.Fatalf("%d of %d, with %d free: found %d, with %v and %v", culprit, layers, freeChecks, at, failure, err)
	}
	runs := len(m.cleanRoom.Results)
	if runs != len(executor.tried) || runs > atOnce*roundsFor(layers, atOnce) {
		t.Fatalf("%d of %d, with %d free: %d results of %v", culprit, layers, freeChecks, runs, executor.tried)
	}
}
