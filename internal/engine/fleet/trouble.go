package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// This file says what is missing, and decides how long a job waits for it.

const (
	// patience is how long something may be missing before the user is told. A
	// canceled job waits no longer than this.
	patience = 5 * time.Second
	// retryPause lies between two tries of a call that has failed.
	retryPause = 500 * time.Millisecond
	// transferTime limits one push or fetch of a job.
	transferTime = 10 * time.Minute
)

func noServer(broker Broker, err error) string {
	if errors.Is(err, ErrUnfit) {
		return fmt.Sprintf("the Temporal server at %s answers, but %v", broker.Address(), err)
	}
	return fmt.Sprintf("the Temporal server at %s does not serve us (%s): start it, or see TEMPORAL_ADDRESS",
		broker.Address(), text.Line(err.Error(), 200))
}

func noRemote(err error) string {
	return fmt.Sprintf("the fleet's git remote cannot be used (%s): see fleet.remote, and your access to it",
		text.Line(err.Error(), 300))
}

func noWorker(kind Kind) string {
	command := "ralph squad worker --remote URL"
	if kind == CleanRoom {
		command += " --clean-room"
	}
	return fmt.Sprintf("no worker takes %s jobs: start one with `%s`", kind, command)
}

func cannotCarry(err error) error {
	return fmt.Errorf("a fleet cannot work on this repository, since %w; it can run without --fleet", err)
}

// onServer repeats a call of the Broker until that answers.
func (j *remoteJob) onServer(ctx context.Context, call func(context.Context) error) error {
	return j.persist(ctx, "server", callTime, call, func(err error) string { return noServer(j.broker, err) })
}

// onRemote repeats a call of the git remote until it succeeds.
func (j *remoteJob) onRemote(ctx context.Context, call func(context.Context) error) error {
	return j.persist(ctx, "remote", transferTime, call, noRemote)
}

func (j *remoteJob) persist(
	ctx context.Context, topic string, limit time.Duration,
	call func(context.Context) error, explain func(error) string,
) error {
	began := time.Now()
	for {
		limited, cancel := context.WithTimeout(ctx, limit)
		err := call(limited)
		cancel()
		waited := time.Since(began)
		switch {
		case err == nil || errors.Is(err, ErrGone):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrUnfit) || waited > j.opts.Wait || waited > patience && j.isCanceled():
			return unavailable(explain(err))
		case waited > patience:
			j.say(topic, "waiting: "+explain(err))
		}
		pause(ctx, retryPause)
	}
}

// awaitWorker is called while no worker has the job. It returns an error once the
// whole run has been without one for too long. Workers that are busy with the
// run's other jobs will come to this one.
func (j *remoteJob) awaitWorker() error {
	why := j.lastRefusal
	if why == "" {
		why = noWorker(kindOf(j.job))
	}
	idle := j.idleTime(j.queued)
	if idle > j.opts.Wait {
		return unavailable(why)
	}
	if idle > patience {
		j.say(why, "waiting: "+why)
	}
	return nil
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(some, one) })
}
