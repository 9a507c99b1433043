package sched

import (
	"fmt"
	"slices"
)

type jobKind int

const (
	workJob jobKind = iota
	verifyJob
	reviewJob
	mergeJob
	gatherJob
	// tipJob checks the tip, and has no step.
	tipJob
)

// job is a Start effect whose ending event has yet to come.
type job struct {
	id    string
	kind  jobKind
	steps []*node
	// whole and tip are those of a StartGather.
	whole *node
	tip   string
}

// beginJob hands steps to a new job.
func (r *Run) beginJob(kind jobKind, steps ...*node) *job {
	r.jobsStarted++
	j := &job{id: fmt.Sprintf("%s-%d", r.settings.JobPrefix, r.jobsStarted), kind: kind, steps: steps}
	r.jobs[j.id] = j
	for _, s := range steps {
		s.job = j
		s.Stalled = false
	}
	return j
}

// endJob takes its steps back from a job. It returns nil if the job is not under way.
func (r *Run) endJob(id string) *job {
	j := r.jobs[id]
	if j == nil {
		return nil
	}
	delete(r.jobs, id)
	for _, s := range j.steps {
		s.job = nil
	}
	return j
}

func (r *Run) countJobs(kinds ...jobKind) int {
	n := 0
	for _, j := range r.jobs {
		if slices.Contains(kinds, j.kind) {
			n++
		}
	}
	return n
}

func (r *Run) onJobFailed(e JobFailed) {
	if r.endJob(e.Job) != nil {
		r.stopAllJobs()
	}
}

func (r *Run) stopAllJobs() {
	r.stopping = true
	r.emit(StopAllJobs{})
}
