package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// This file takes in a worker's record. Its word is taken for nothing that git can tell.

var (
	// validEnding matches what may follow the name of a snapshot's branch.
	validEnding = regexp.MustCompile(`^(-[a-z]+)+$`)
	validID     = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// unusable is the error of a record that the driver will not take.
type unusable struct{ error }

// collectUnreported looks on the remote for the result of an agent's job whose end
// the server has not told us of. A check is simply run again.
func (j *remoteJob) collectUnreported(ctx context.Context, worker string) (_ work.Result, done bool, err error) {
	if kindOf(j.job) != Agents {
		return work.Result{}, false, nil
	}
	var records map[string]string
	err = j.onRemote(ctx, func(ctx context.Context) (err error) {
		records, err = j.exchange.List(ctx, j.ticket.recordRef("*"))
		return err
	})
	if err != nil {
		return work.Result{}, false, err
	}
	for _, id := range records {
		if j.job.Edit != nil {
			return j.collect(ctx, reply{Record: id}, worker)
		}
		result, done, err := j.collectOld(ctx, reply{Record: id})
		if done || err != nil {
			return result, done, err
		}
	}
	return work.Result{}, false, nil
}

// collect turns a record into the job's result.
func (j *remoteJob) collect(ctx context.Context, answer reply, worker string) (_ work.Result, done bool, err error) {
	r, err := j.readRecord(ctx, answer)
	if flaw, isFlaw := errors.AsType[unusable](err); isFlaw {
		return j.onLoss(worker, "its result is refused: "+flaw.Error())
	}
	if err == nil {
		err = j.passOn(r)
	}
	switch {
	case err != nil:
		return work.Result{}, false, err
	case r.Fault != "":
		return j.onLoss(r.Worker, r.Fault)
	case r.Result.Edited != nil:
		return r.Result, true, j.keepWork(r)
	case wasInterrupted(r.Result):
		return j.onLoss(r.Worker, "it was stopped")
	}
	return r.Result, true, nil
}

// collectOld takes the result of a check or a review that ended before this job
// began, if it still stands.
func (j *remoteJob) collectOld(ctx context.Context, answer reply) (_ work.Result, done bool, err error) {
	if !answer.hasRecord() {
		return work.Result{}, false, nil
	}
	r, err := j.readRecord(ctx, answer)
	if _, isFlaw := errors.AsType[unusable](err); isFlaw {
		return work.Result{}, false, nil
	}
	if err != nil {
		return work.Result{}, false, err
	}
	if r.Fault != "" || !j.stillStands(r.Result) {
		return work.Result{}, false, j.passOnEvents(r) // it has been paid for all the same
	}
	return r.Result, true, j.passOn(r)
}

// stillStands is true of a verdict and of a pass. A check's failure must come from now.
func (j *remoteJob) stillStands(result work.Result) bool {
	if result.Consulted != nil {
		return j.opts.HasVerdict(*result.Consulted)
	}
	for i, suite := range result.Checked.Suites {
		if slices.ContainsFunc(suite.Commands, j.job.Check.Suites[i].EndsAt) {
			return false
		}
	}
	return result.Checked.Unprepared == nil && !result.Checked.Interrupted
}

func wasInterrupted(result work.Result) bool {
	return result.Checked != nil && result.Checked.Interrupted ||
		result.Consulted != nil && result.Consulted.Interrupted
}

// readRecord returns the record of a reply, if that answers the job.
func (j *remoteJob) readRecord(ctx context.Context, answer reply) (r record, err error) {
	var commits []string
	if answer.Inline != nil && mayBeInline(kindOf(j.job)) {
		r = *answer.Inline
	} else {
		r, commits, err = j.fetchRecord(ctx, answer.Record)
	}
	if err != nil {
		return r, err
	}
	if r.Fault == "" {
		err = j.inspect(r, commits)
	}
	if err != nil {
		return r, unusable{err}
	}
	r.Worker = text.Line(r.Worker, maxNameLength)
	markAsRemote(r.Result.Checked, r.Worker)
	return r, nil
}

// fetchRecord returns a record on the remote, and the commits that came with it.
func (j *remoteJob) fetchRecord(ctx context.Context, id string) (r record, commits []string, err error) {
	const maxTries = 3
	if !validID.MatchString(id) {
		return r, nil, unusable{errors.New("it names no commit")}
	}
	// If the remote answers and the fetch still fails, the record is missing or git's checks refuse it.
	var fetchErr error
	for range maxTries {
		err := j.onRemote(ctx, func(ctx context.Context) error {
			fetchErr = j.exchange.FetchChecked(ctx, j.ticket.recordRef(id))
			if fetchErr == nil {
				return nil
			}
			_, err := j.exchange.List(ctx, j.ticket.recordRef(id))
			return err
		})
		if err != nil {
			return r, nil, err
		}
		if fetchErr == nil {
			break
		}
	}
	if fetchErr != nil {
		return r, nil, unusable{fetchErr}
	}
	parcel, err := j.exchange.Unpack(id)
	if err == nil {
		err = json.Unmarshal([]byte(parcel.Text), &r)
	}
	if err != nil {
		return r, nil, unusable{err}
	}
	return r, parcel.Commits, nil
}

func markAsRemote(checked *work.Checked, worker string) {
	if checked == nil {
		return
	}
	failures := []*work.Failure{checked.Unprepared}
	for _, suite := range checked.Suites {
		for i := range suite.Commands {
			suite.Commands[i].Worker = worker
			failures = append(failures, suite.Commands[i].Failure)
		}
	}
	for _, failure := range failures {
		if failure != nil {
			failure.Log = "" // it is a path on that worker alone
		}
	}
}

// inspect returns an error unless a record, which came with these commits, answers the job.
func (j *remoteJob) inspect(r record, commits []string) error {
	result := r.Result
	switch {
	case count(result.Edited != nil, result.Checked != nil, result.Consulted != nil) != 1:
	case j.job.Edit != nil && len(result.Edited) == 1:
		return j.inspectEdited(result.Edited[0], r.Beside, commits)
	case j.job.Check != nil && result.Checked != nil:
		return inspectChecked(*j.job.Check, *result.Checked)
	case j.job.Consult != nil && result.Consulted != nil:
		return inspectFailure(result.Consulted.Failure)
	}
	return errors.New("it answers another job")
}

func inspectChecked(job work.Check, checked work.Checked) error {
	wrongCount := fmt.Errorf("it reports %d of %d suites", len(checked.Suites), len(job.Suites))
	if len(checked.Suites) > len(job.Suites) {
		return wrongCount
	}
	endedEarly := checked.Unprepared != nil || checked.Interrupted
	for i, suite := range checked.Suites {
		for _, ran := range suite.Commands {
			if !slices.Contains(job.Suites[i].Commands, ran.Command) {
				return errors.New("it reports a command that it was not given")
			}
			endedEarly = endedEarly || job.Suites[i].EndsAt(ran)
		}
	}
	if len(checked.Suites) < len(job.Suites) && !endedEarly {
		return wrongCount
	}
	return inspectFailure(checked.Unprepared)
}

// inspectFailure refuses a failure of set-up that names a suite. The driver might
// run that suite, on its own machine.
func inspectFailure(failure *work.Failure) error {
	if failure != nil && !failure.Suite.Empty() {
		return errors.New("it reports a suite that it was not given")
	}
	return nil
}

func (j *remoteJob) inspectEdited(edited work.Edited, beside map[string]string, commits []string) error {
	endings := count(edited.Exit != nil, edited.Failure != nil, edited.Refusal != nil, edited.Interrupted)
	if endings != 1 || edited.Refusal != nil && j.job.Edit.Command != "" {
		return errors.New("it does not say how the work ended")
	}
	for ending, commit := range beside {
		if !validEnding.MatchString(ending) || !slices.Contains(commits, commit) {
			return errors.New("it names a branch that is not its own")
		}
	}
	if edited.Snapshot == "" && edited.Exit == nil {
		return inspectFailure(edited.Failure)
	}
	if edited.Failure != nil || !slices.Contains(commits, edited.Snapshot) {
		return errors.New("its snapshot did not come with it")
	}
	snapshot, err := j.exchange.Unpack(edited.Snapshot)
	if err != nil {
		return err
	}
	parents := slices.Compact(slices.Clone(j.job.Edit.Tasks[0].Parents))
	if !slices.Equal(snapshot.Commits, parents) {
		return fmt.Errorf("its snapshot is not built on %s", strings.Join(parents, " and "))
	}
	return nil
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// passOn gives the driver a record's log, cost and warnings.
func (j *remoteJob) passOn(r record) error {
	j.sawWork(r.Worker)
	return errors.Join(j.place(r.Worker), j.log.add(0, r.Log), j.passOnEvents(r))
}

func (j *remoteJob) passOnEvents(r record) error {
	var errs []error
	for _, event := range r.Events {
		event.Exited = nil // keepWork reports that
		if event.Warning != "" {
			event.Warning = "on worker " + r.Worker + ": " + event.Warning
		}
		errs = append(errs, j.emit(event))
	}
	return errors.Join(errs...)
}

// keepWork puts an attempt's commits on the branches that they would have if it had run here.
func (j *remoteJob) keepWork(r record) error {
	task := j.job.Edit.Tasks[0]
	edited := &r.Result.Edited[0]
	edited.Head = "" // a worker on another machine cannot have moved the target
	if edited.Snapshot == "" {
		return nil
	}
	errs := []error{j.opts.Repo.SetBranch(task.Branch, edited.Snapshot)}
	for ending, commit := range r.Beside {
		errs = append(errs, j.opts.Repo.SetBranch(task.Branch+ending, commit))
	}
	if err := errors.Join(errs...); err != nil || edited.Exit == nil {
		return err
	}
	return j.emit(work.Event{Exited: []work.Exited{{Step: task.Step, Exit: *edited.Exit, Session: edited.Session}}})
}
