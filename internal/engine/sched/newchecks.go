package sched

import "github.com/ralph-squad/ralph/internal/engine/queue"

// ChecksChanged says that the config has other checks than this driver's. Nothing more
// starts, so that the run can go on with the new ones once it is Idle.
type ChecksChanged struct{}

func (ChecksChanged) isEvent() {}

func (r *Run) onChecksChanged() {
	if r.settings.OnlyCommand == Cancel {
		return // it checks nothing, and the driver after it would keep the old checks too
	}
	if !r.hasOldChecks && r.countJobs(workJob) > 0 {
		const news = "the config's checks have changed: the run takes them once its workers have ended"
		r.emit(Log{Kind: LogWaiting, Text: news})
	}
	r.hasOldChecks = true
	r.rateLimited = false
	for _, j := range r.jobs {
		if j.kind == mergeJob {
			r.emit(StopJob{Job: j.id})
		}
	}
}

// AwaitsNewChecks reports whether the run is to go on at once, with other checks. It is not if a
// worker has moved the target: that worker may have written them.
func (r *Run) AwaitsNewChecks() bool {
	return r.hasOldChecks && !r.stopping && r.mergeQueue.standing.Kind != queue.TargetUnverified
}
