package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// This file is one job on the worker's side.

var validRefPart = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// servedJob is a job that a worker has a lease on.
type servedJob struct {
	*worker
	lease  *Lease
	ticket ticket
	// leased ends when the lease does. wanted also ends when the driver cancels the job.
	leased context.Context
	wanted context.Context
	// endLease ends both, and cancel ends wanted.
	endLease context.CancelFunc
	cancel   context.CancelFunc
	log      logFeed

	mu     sync.Mutex
	news   beat
	events []work.Event
}

// serve does a job. It reports whether its lease has lasted.
func (w *worker) serve(lease *Lease, kind Kind) (answer reply, alive bool) {
	leased, endLease := context.WithCancel(context.Background())
	j := &servedJob{worker: w, lease: lease, leased: leased, endLease: endLease}
	j.wanted, j.cancel = context.WithCancel(leased)
	call := rand.Text()
	j.news.Call = call
	j.events = []work.Event{{Call: call}}
	j.log.path = filepath.Join(w.dir, "logs", call+".log")
	var beating sync.WaitGroup
	defer beating.Wait()
	defer endLease()

	// A worker that was frozen may have been handed a lease that has long ended.
	renewed := make(chan struct{})
	beating.Go(func() {
		defer endLease()
		j.keepLease(sync.OnceFunc(func() { close(renewed) }))
	})
	select {
	case <-leased.Done():
		return reply{}, false
	case <-renewed:
	}
	beating.Go(j.awaitCancel)

	w.cloneInUse.RLock()
	defer w.cloneInUse.RUnlock()
	o, run, err := j.accept(kind)
	if err != nil {
		w.opts.Say("declined a job: " + err.Error())
		return reply{Declined: err.Error()}, leased.Err() == nil
	}
	defer w.runs.release(run)
	name := describe(o)
	w.opts.Say("began " + name)
	answer, err = j.do(o.Job, run)
	if err != nil {
		w.opts.Say(fmt.Sprintf("dropped %s: %v", name, err))
		return reply{}, false
	}
	w.opts.Say("ended " + name)
	return answer, true
}

func describe(o order) string {
	name := fmt.Sprintf("a job of run %s (%s)", o.Settings.Run, kindOf(o.Job))
	if step := purposeOf(o.Job).Step; step != "" {
		name += " for step " + step
	}
	return name
}

// accept fetches the order, and returns an error if this worker cannot do it.
func (j *servedJob) accept(kind Kind) (o order, run *openRun, err error) {
	t := &j.ticket
	err = json.Unmarshal(j.lease.Ticket, t)
	if err != nil || !validRefPart.MatchString(t.Folder) || !validRefPart.MatchString(t.Key) ||
		!validID.MatchString(t.Order) {
		return o, nil, errors.New("it does not name an order on the remote")
	}
	if err := j.exchange.Fetch(j.wanted, t.orderRef()); err != nil {
		return o, nil, fmt.Errorf("it cannot use the git remote: %w", err)
	}
	parcel, err := j.exchange.Unpack(t.Order)
	if err != nil {
		return o, nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(parcel.Text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return o, nil, fmt.Errorf("it needs the same version of ralph as the driver (%w)", err)
	}
	job := o.Job
	isOneJob := count(job.Edit != nil && len(job.Edit.Tasks) == 1, job.Check != nil, job.Consult != nil) == 1
	if !isOneJob || kindOf(job) != kind || !validID.MatchString(o.Base) {
		return o, nil, fmt.Errorf("the order is not one of the %s jobs", kind)
	}
	run, err = j.runs.acquire(j.wanted, t.Folder, o)
	return o, run, err
}

// do runs the job, and returns the reply that has its record or names it.
func (j *servedJob) do(job work.Job, run *openRun) (reply, error) {
	job.ID = rand.Text()
	if name := logOf(job); *name != "" {
		*name = filepath.Base(j.log.path)
	}
	result, fault := work.Run(j.wanted, run.executor, job, j.onEvent)
	r := record{Worker: j.opts.Name, Result: result, Events: j.events}
	r.Log, _ = os.ReadFile(j.log.path) // not every job has one

	var branches map[string]string
	var commits []string
	if job.Edit != nil && fault == nil {
		branches, r.Beside, fault = j.branchesOf(job.Edit.Tasks[0].Branch, result.Edited[0].Snapshot)
	}
	if len(branches) > 0 && fault == nil {
		fault = j.withholdSecrets(run.executor.Secrets(), job.Edit.Tasks[0], branches, &r)
		commits = append(slices.Collect(maps.Values(r.Beside)), r.Result.Edited[0].Snapshot)
	}
	if fault != nil {
		r.Fault = run.executor.Mask(fault.Error())
		branches, commits = nil, nil // they have not been searched
	}
	encoded := encode(r)
	if mayBeInline(kindOf(job)) && len(encoded) <= maxInline {
		_ = os.Remove(j.log.path) // it only takes room
		return reply{Inline: &r}, j.leased.Err()
	}
	id, err := j.exchange.Pack(worktree.Parcel{Text: string(encoded), Commits: commits})
	if err == nil {
		err = j.pushRecord(id)
	}
	if err != nil && len(branches) > 0 {
		return reply{}, fmt.Errorf("%w; its work is on %s in %s", err, job.Edit.Tasks[0].Branch, j.repo.Top)
	}
	if err != nil {
		return reply{}, err
	}
	// The remote has them now. What cannot be removed only takes room.
	_ = j.repo.DeleteBranches(branches)
	_ = os.Remove(j.log.path)
	return reply{Record: id}, nil
}

// branchesOf returns the branches that an attempt has made: all by name, and
// those beside its snapshot by their ending.
func (j *servedJob) branchesOf(branch, snapshot string) (all, beside map[string]string, err error) {
	if snapshot == "" {
		return nil, nil, nil
	}
	found, err := j.repo.Branches(branch + "-*")
	all = map[string]string{branch: snapshot}
	beside = map[string]string{}
	for name, commit := range found {
		if ending := strings.TrimPrefix(name, branch); validEnding.MatchString(ending) {
			all[name] = commit
			beside[ending] = commit
		}
	}
	return all, beside, err
}

// pushRecord tries for a while, since the work has been paid for. It never
// pushes once the lease has ended.
func (j *servedJob) pushRecord(id string) error {
	ctx, cancel := context.WithTimeout(j.leased, transferTime)
	defer cancel()
	for tries := 0; j.leased.Err() == nil; tries++ {
		err := j.exchange.Push(ctx, j.ticket.recordRef(id), id)
		if err == nil || tries > 0 && j.leased.Err() == nil && (ctx.Err() != nil || j.wanted.Err() != nil) {
			return err
		}
		if tries == 1 {
			j.opts.Say("waiting: a result cannot be pushed: " + err.Error())
		}
		pause(ctx, refusalPause)
	}
	return ErrGone
}

func (j *servedJob) onEvent(event work.Event) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if event.Tool != "" {
		j.news.Tool = event.Tool
		j.news.ToolCalls++
	}
	if event.Usage != nil {
		j.news.Usage = event.Usage
	}
	if event.Tool == "" && event.Usage == nil {
		j.events = append(j.events, event)
	}
	return nil
}
