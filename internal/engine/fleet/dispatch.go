package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

const (
	// worktreeWait is how long a job waits for the worker that has its worktree, and
	// conversationWait how long a retry does, which would lose its conversation too.
	worktreeWait     = 3 * time.Second
	conversationWait = 15 * time.Second
	// queueTime is how long a job waits for any worker if its driver has died.
	queueTime = 24 * time.Hour
	// refusalPause keeps a worker that cannot do a job from being asked without end.
	refusalPause = 2 * time.Second
	// maxLosses is how many workers one step may lose at no cost. It may be what kills them.
	maxLosses = 5
)

// remoteJob is a job on the driver's side. It is offered in a row of dispatches,
// which are numbered from 1, until a worker does it. A later driver goes through
// the same row, and so finds the dispatch that is under way.
type remoteJob struct {
	*Executor
	canceled context.Context
	cancel   context.CancelFunc

	job    work.Job
	emit   func(work.Event) error
	ticket ticket
	log    logCopy
	// queued is when the job began to wait for a worker.
	queued time.Time
	// lastRefusal says why a worker has declined the job.
	lastRefusal string
	placed      bool
	toolCalls   int
}

func (j *remoteJob) isCanceled() bool { return j.canceled.Err() != nil }

func (j *remoteJob) run(ctx context.Context) (work.Result, error) {
	j.ticket = ticket{Folder: j.opts.Folder, Key: keyOf(j.job)}
	j.log = newLogCopy(j.opts.LogDir, j.job)
	// The server may have forgotten a job that ended while the run had no driver.
	if j.resumed {
		result, done, err := j.collectUnreported(ctx, "")
		if done || err != nil {
			return result, err
		}
	}
	preferred, err := j.preferredWorker(purposeOf(j.job).Step)
	if err != nil {
		return work.Result{}, err
	}
	if kindOf(j.job) == Updates {
		preferred = ""
	}
	j.queued = time.Now()
	for number := 1; ; number++ {
		id := fmt.Sprintf("%s/%s/%d", j.ticket.Folder, j.ticket.Key, number)
		result, done, err := j.dispatch(ctx, id, preferred)
		if done || err != nil {
			return result, err
		}
		preferred = ""
	}
}

// dispatch starts or joins one dispatch, and follows it to its end. Unless the
// job is done, it goes on with the next.
func (j *remoteJob) dispatch(ctx context.Context, id, preferred string) (_ work.Result, done bool, err error) {
	if j.isCanceled() && j.job.Edit == nil {
		return interrupted(j.job), true, nil
	}
	// A canceled attempt starts nothing, but must stop what an earlier driver has started.
	isOld := false
	if !j.isCanceled() {
		isOld, err = j.start(ctx, id, preferred)
		if err != nil {
			return work.Result{}, false, err
		}
	}
	// What a landing rests on is never taken from the past.
	if isOld && kindOf(j.job) == CleanRoom {
		return work.Result{}, false, nil
	}
	state, err := j.follow(ctx, id)
	isGone := errors.Is(err, ErrGone)
	if err != nil && !isGone {
		return work.Result{}, false, err
	}
	var answer reply
	_ = json.Unmarshal(state.Reply, &answer) // no reply, and one that cannot be read, count as busy
	switch {
	case isOld && j.job.Edit == nil:
		return j.collectOld(ctx, answer)
	case answer.hasRecord():
		return j.collect(ctx, answer, state.Worker)
	case state.Reply == nil && state.Beat != nil:
		return j.onLeaseLost(ctx, state.Worker)
	case j.isCanceled():
		return interrupted(j.job), isGone || !j.resumed, nil
	case isOld:
		return work.Result{}, false, nil
	case answer.Declined != "":
		j.lastRefusal = fmt.Sprintf("worker %s declines a job: %s", state.Worker, text.Line(answer.Declined, 300))
		j.say(j.lastRefusal, j.lastRefusal)
		pause(j.canceled, refusalPause)
	}
	return work.Result{}, false, j.awaitWorker()
}

// start sends the order, if that is still to do, and queues a dispatch of it.
func (j *remoteJob) start(ctx context.Context, id, preferred string) (ended bool, err error) {
	var remoteID string
	err = j.onRemote(ctx, func(ctx context.Context) (err error) {
		remoteID, err = j.identify(ctx)
		return err
	})
	if err == nil && j.ticket.Order == "" {
		err = j.sendOrder(ctx)
	}
	if err != nil {
		return false, err
	}
	dispatch := Dispatch{
		ID:        id,
		Queue:     queueName(remoteID, kindOf(j.job), preferred),
		Ticket:    encode(j.ticket),
		QueueTime: queueTime,
		LeaseTime: j.opts.Lease,
	}
	if preferred != "" && j.job.Edit != nil {
		dispatch.QueueTime = conversationWait
	} else if preferred != "" {
		dispatch.QueueTime = worktreeWait
	}
	err = j.onServer(ctx, func(ctx context.Context) (err error) {
		ended, err = j.broker.Start(ctx, dispatch)
		return err
	})
	return ended, err
}

func (j *remoteJob) sendOrder(ctx context.Context) (err error) {
	j.ticket.Order, err = j.exchange.Pack(worktree.Parcel{
		Text:    string(encode(order{Settings: j.opts.Settings, Base: j.base, Needs: j.needs, Job: j.job})),
		Commits: append(commitsOf(j.job), j.base),
	})
	if err != nil {
		return err
	}
	return j.onRemote(ctx, func(ctx context.Context) error {
		return j.exchange.Push(ctx, j.ticket.orderRef(), j.ticket.Order)
	})
}

// follow passes on the news of a dispatch until it ends, and returns its last state.
func (j *remoteJob) follow(ctx context.Context, id string) (State, error) {
	var state State
	cancelSent := false
	for !state.Ended {
		err := j.onServer(ctx, func(ctx context.Context) error {
			if j.isCanceled() && !cancelSent {
				if err := j.broker.Cancel(ctx, id); err != nil {
					return err
				}
				cancelSent = true
			}
			next, err := j.broker.Watch(ctx, id, state)
			if err != nil {
				state.Cursor = nil
				return err
			}
			state = next
			return nil
		})
		if err != nil {
			return state, err
		}
		if state.Beat != nil {
			err = j.onBeat(state)
		} else if state.Worker == "" && !state.Ended {
			err = j.awaitWorker()
		}
		if err != nil {
			j.withdraw(ctx, id)
			return state, err
		}
	}
	return state, nil
}

// withdraw cancels a dispatch that nobody will wait for.
func (j *remoteJob) withdraw(ctx context.Context, id string) {
	limited, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	_ = j.broker.Cancel(limited, id) // if it runs all the same, the next driver joins it
}

func (j *remoteJob) onBeat(state State) error {
	var news beat
	if json.Unmarshal(state.Beat, &news) != nil || state.Ended && j.job.Edit == nil {
		return nil
	}
	if !state.Ended {
		j.sawWork(state.Worker)
	}
	errs := []error{j.place(state.Worker), j.log.add(news.LogOffset, news.Log), j.emit(work.Event{Call: news.Call})}
	if news.ToolCalls > j.toolCalls && news.Tool != "" {
		j.toolCalls = news.ToolCalls
		errs = append(errs, j.emit(work.Event{Tool: news.Tool}))
	}
	if news.Usage != nil && state.Ended {
		errs = append(errs, j.emit(work.Event{FinalUsage: news.Usage}))
	} else if news.Usage != nil {
		errs = append(errs, j.emit(work.Event{Usage: news.Usage}))
	}
	return errors.Join(errs...)
}

func (j *remoteJob) place(worker string) error {
	if j.placed || j.job.Edit == nil {
		return nil
	}
	j.placed = true
	return j.opts.Listener.Placed(purposeOf(j.job), worker)
}

// onLeaseLost deals with a worker that began the job and fell silent.
func (j *remoteJob) onLeaseLost(ctx context.Context, worker string) (_ work.Result, done bool, err error) {
	result, done, err := j.collectUnreported(ctx, worker)
	if done || err != nil {
		return result, done, err
	}
	return j.onLoss(worker, "its lease has ended")
}

// onLoss deals with a job that was begun and has no usable result. An attempt is
// interrupted, which costs the step nothing. Any other job is offered again.
func (j *remoteJob) onLoss(worker, why string) (_ work.Result, done bool, err error) {
	if j.isCanceled() {
		return interrupted(j.job), true, nil
	}
	step := purposeOf(j.job).Step
	whose := "a check of the merged work"
	if step != "" {
		whose = "a job of step " + step
	}
	news := fmt.Sprintf("worker %s has lost %s: %s", worker, whose, text.Line(why, 300))
	j.opts.Listener.Say(news)
	tooMany := j.countLoss(step, worker) > maxLosses
	switch {
	case j.job.Edit != nil && tooMany:
		failure := &work.Failure{Summary: fmt.Sprintf("more than %d workers have lost it; %s", maxLosses, news)}
		return work.Result{Edited: []work.Edited{{Failure: failure}}}, true, nil
	case j.job.Edit != nil:
		return interrupted(j.job), true, nil
	case tooMany:
		return work.Result{}, false, unavailable(news)
	}
	j.queued = time.Now()
	j.log = newLogCopy(j.opts.LogDir, j.job)
	return work.Result{}, false, nil
}

func interrupted(job work.Job) work.Result {
	switch {
	case job.Edit != nil:
		return work.Result{Edited: []work.Edited{{Interrupted: true}}}
	case job.Consult != nil:
		return work.Result{Consulted: &work.Consulted{Interrupted: true}}
	}
	return work.Result{Checked: &work.Checked{Interrupted: true}}
}
