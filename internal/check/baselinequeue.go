package check

import (
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// A baseline starts at once, as a job of its own. But in a large repository, the scan
// after a light suite takes longer than the suite. So for as long as the executor finds
// them light, baselines wait for each other, and those of one base share a job and a scan.

// gatherTime is the longest that a baseline waits for others. An agent takes longer.
const gatherTime = time.Second

// hurry has a run start as soon as a job is free.
func (b *Baselines) hurry(run *baseline) {
	b.mu.Lock()
	defer b.mu.Unlock()
	run.due = true
	b.dispatch()
}

// dispatch starts the jobs that are due. The caller holds mu.
func (b *Baselines) dispatch() {
	for b.jobs < b.limit && b.ctx.Err() == nil {
		batch := b.takeBatch()
		if len(batch) == 0 {
			return
		}
		b.jobs++
		b.runs.Go(func() { b.runBatch(batch) })
	}
}

// takeBatch removes the runs of the next job from the queue. The caller holds mu.
func (b *Baselines) takeBatch() []*baseline {
	first := slices.IndexFunc(b.queue, func(run *baseline) bool { return run.due || !b.light })
	if first < 0 {
		return nil
	}
	batch := []*baseline{b.queue[first]}
	var rest []*baseline
	for i, run := range b.queue {
		switch {
		case i == first:
		case b.light && run.suite.Base == batch[0].suite.Base:
			batch = append(batch, run)
		default:
			rest = append(rest, run)
		}
	}
	b.queue = rest
	return batch
}

// runBatch has the executor do one job. The runs that it leaves out go back into the queue.
func (b *Baselines) runBatch(batch []*baseline) {
	job := work.Check{Commit: batch[0].suite.Base, CleanRoom: true, Independent: len(batch) > 1, Log: BaselineLog}
	for _, run := range batch {
		job.Suites = append(job.Suites, run.suite)
	}
	checked, err := runCheck(b.ctx, b.executor, job)

	var leftOut []*baseline
	for i, run := range batch {
		switch {
		case err != nil:
			run.err = err
		case !job.Independent, checked.Failure != nil:
			run.outcome = outcomeOf(checked)
		case len(checked.Suites[i].Commands) == 0:
			leftOut = append(leftOut, run)
			continue
		default:
			run.outcome = Outcome{Failure: checked.Suites[i].Failure, Commands: checked.Suites[i].Commands}
		}
		close(run.done)
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs--
	b.light = checked.Light && len(leftOut) == 0
	b.queue = slices.Concat(leftOut, b.queue)
	b.dispatch()
}
