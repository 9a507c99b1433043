package check

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// maxRemembered is the number of commits whose results in the clean room are kept.
const maxRemembered = 64

// seenCommit is what has passed on one commit in the clean room. Every base has
// been there, so most questions about a base need no run of their own.
type seenCommit struct {
	commit string
	// gate holds the result of each of the gate's commands.
	gate map[string]work.CommandResult
	// accepted holds the ids of the steps whose acceptance has passed.
	accepted map[string]bool
}

// Watching returns b's executor, with b taking note of what passes in the clean room.
func (b *Baselines) Watching() work.Executor { return watcher{Executor: b.executor, baselines: b} }

type watcher struct {
	work.Executor
	baselines *Baselines
}

func (w watcher) Do(ctx context.Context, job work.Job, emit func(work.Event) error) (work.Result, error) {
	result, err := w.Executor.Do(ctx, job, emit)
	if err == nil && job.Check != nil && job.Check.CleanRoom {
		w.baselines.note(*job.Check, *result.Checked)
	}
	return result, err
}

func (b *Baselines) note(job work.Check, checked work.Checked) {
	if failure, err := judge(job, &checked); failure != nil || err != nil || checked.Interrupted {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.findSeen(job.Commit)
	if seen == nil {
		seen = &seenCommit{commit: job.Commit, gate: map[string]work.CommandResult{}, accepted: map[string]bool{}}
		b.seen = append(b.seen, seen)
		b.seen = slices.Delete(b.seen, 0, max(0, len(b.seen)-maxRemembered))
	}
	for i, ran := range checked.Suites {
		suite := job.Suites[i]
		if !suite.IsGate {
			seen.accepted[suite.Step] = true
			continue
		}
		for _, result := range ran.Commands {
			seen.gate[result.Command] = result
		}
	}
}

// findSeen returns nil for a commit that is not remembered. The caller holds mu.
func (b *Baselines) findSeen(commit string) *seenCommit {
	at := slices.IndexFunc(b.seen, func(seen *seenCommit) bool { return seen.commit == commit })
	if at < 0 {
		return nil
	}
	return b.seen[at]
}

// sawAccepted reports whether a step's acceptance is known to pass on a commit.
func (b *Baselines) sawAccepted(commit, step string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.findSeen(commit)
	return seen != nil && seen.accepted[step]
}

// sawGate returns how the gate's commands ended on a commit, if that is known of all.
func (b *Baselines) sawGate(commit string, gate []string) (results []work.CommandResult, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.findSeen(commit)
	if seen == nil {
		return nil, len(gate) == 0
	}
	for _, command := range gate {
		result, found := seen.gate[command]
		if !found {
			return nil, false
		}
		results = append(results, result)
	}
	return results, true
}
