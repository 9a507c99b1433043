package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// Inquiry is the checks that one job asks for: those of a step, of a merge or of the base.
// It counts their failures, and keeps their results for the store. It is safe for concurrent use.
type Inquiry struct {
	*Checks
	stage store.CheckStage
	log   string
	// slot is the number of the step's worktree.
	slot int
	// files holds the accept-files that have been looked for.
	files sync.Map

	mu       sync.Mutex
	failures map[commandRun]failures
	results  []store.Check
	flakes   []Flake
	// edited holds the tracked files that passing suites have changed.
	edited []string
	// loneSteps names, by commit, the step that is the only new work in a merged tree.
	loneSteps map[string]string
}

// NewInquiry returns an inquiry whose commands write to a log of the run.
func (c *Checks) NewInquiry(stage store.CheckStage, log string, slot int) *Inquiry {
	return &Inquiry{
		Checks:    c,
		stage:     stage,
		log:       log,
		slot:      slot,
		failures:  map[commandRun]failures{},
		loneSteps: map[string]string{},
	}
}

// InCleanRoom returns the request of this inquiry for some suites on a commit.
func (q *Inquiry) InCleanRoom(commit string, tries Tries, suites ...work.Suite) Request {
	return Request{For: q, Commit: commit, Suites: suites, Room: CleanRoom, Tries: tries}
}

// InOwnWorktree is InCleanRoom with the first try in the step's worktree.
func (q *Inquiry) InOwnWorktree(commit string, tries Tries, suites ...work.Suite) Request {
	return Request{For: q, Commit: commit, Suites: suites, Room: OwnWorktree, Tries: tries}
}

// Aside returns an inquiry with the same log and worktree, for failures that are no surprise.
func (q *Inquiry) Aside() *Inquiry { return q.NewInquiry(q.stage, q.log, q.slot) }

func (q *Inquiry) job(commit string, suites []work.Suite, room Room) work.Check {
	return work.Check{
		Commit:     commit,
		Suites:     suites,
		CleanRoom:  room != OwnWorktree,
		Reuse:      room == KeptClone,
		PreferSlot: q.slot,
		Log:        q.log,
	}
}

// SetLoneStep says that a step is the only new work in a commit.
func (q *Inquiry) SetLoneStep(commit, step string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.loneSteps[commit] = step
}

func (q *Inquiry) record(commit string, suite work.Suite, ran work.SuiteResult) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.edited = append(q.edited, ran.Edited...)
	for _, result := range ran.Commands {
		q.results = append(q.results, Row(q.RunID, suite.Purpose, q.stage, commit, result))
	}
}

func (q *Inquiry) recordFile(commit string, suite work.Suite, path string, found bool) {
	if _, recorded := q.files.LoadOrStore([3]string{commit, suite.Step, path}, true); recorded {
		return
	}
	now := time.Now()
	result := work.CommandResult{Command: fileCheck(path), Started: now, Ended: now}
	if !found {
		result.ExitCode = 1
	}
	q.record(commit, suite, work.SuiteResult{Commands: []work.CommandResult{result}})
}

func fileCheck(path string) string { return "accept-file: " + path }

// Row returns how a command has ended on a commit as a check of a step's attempt.
func Row(run string, step work.Purpose, stage store.CheckStage, commit string, result work.CommandResult) store.Check {
	if result.Failure != nil && result.Failure.FirstErrors != "" {
		result.Output = result.Failure.Excerpt()
	}
	return store.Check{
		Run:      run,
		Task:     step.Step,
		Attempt:  step.Attempt,
		Stage:    stage,
		Command:  result.Command,
		Commit:   commit,
		ExitCode: result.ExitCode,
		TimedOut: result.TimedOut,
		Output:   result.Output,
		Started:  result.Started,
		Ended:    result.Ended,
		Worker:   result.Worker,
	}
}

// FailureRow is Row for a failure, whichever suite that is of.
func FailureRow(run string, step work.Purpose, stage store.CheckStage, failure *work.Failure) store.Check {
	now := time.Now()
	result := work.CommandResult{
		Command:  cmp.Or(failure.Command, "git checkout"),
		ExitCode: failure.ExitCode,
		TimedOut: failure.TimedOut,
		Output:   cmp.Or(failure.Excerpt(), failure.Summary),
		Started:  now,
		Ended:    now,
	}
	if failure.Command == "" && len(failure.Suite.Files) > 0 {
		result.Command = fileCheck(failure.Suite.Files[0])
	}
	row := Row(run, step, stage, failure.Commit, result)
	row.Reused = failure.Settled
	return row
}

// TakeResults returns the checks that have run since the last call.
func (q *Inquiry) TakeResults() []store.Check {
	q.mu.Lock()
	defer q.mu.Unlock()
	results := q.results
	q.results = nil
	return results
}

// Flakes returns the flakes that the inquiry has seen.
func (q *Inquiry) Flakes() []Flake {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.flakes)
}

// EditWarning names the tracked files that the inquiry's passing suites have changed,
// each once in a run. It is empty if there are none.
func (q *Inquiry) EditWarning() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	var files []string
	for _, file := range q.edited {
		if _, warned := q.warnedOf.LoadOrStore(file, true); !warned {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return ""
	}
	return fmt.Sprintf("checks that passed changed tracked files, and those changes do not land: %s. "+
		"To refuse such work, end the suite with `git diff --exit-code`", text.List(files, 10))
}
