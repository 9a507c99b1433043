package driver

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/prompt"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// reviewTries is how often a reviewer is asked before it counts as undecided.
const reviewTries = 2

// runReview is the job of a StartReview.
func (d *Driver) runReview(ctx context.Context, request sched.StartReview) (sched.Event, error) {
	s := request.Step
	patch, err := d.Repo.Patch(s.Attempt.Base, s.Attempt.Snapshot)
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", s.ID, err)
	}
	question := work.Consult{
		Purpose:    s.Purpose(),
		Agent:      work.Agent{Provider: request.Reviewer},
		Prompt:     prompt.Review(s, request.Gate, d.Machine.Mask(patch.Text)),
		Commit:     s.Attempt.Snapshot,
		PreferSlot: s.Attempt.Slot,
		Log:        stored.AttemptLog(s),
	}
	var ended sched.ReviewEnded
	for range reviewTries {
		if err := d.Machine.AppendLog(question.Log, request.Reviewer+" reviews the work"); err != nil {
			return nil, err
		}
		reply, err := d.Consult(ctx, question, d.NewMeter("review "+rand.Text(), request.Reviewer, []sched.Step{s}))
		if err != nil {
			return nil, fmt.Errorf("step %s: %w", s.ID, err)
		}
		ended = readReview(request, reply)
		if ended.Undecided == "" {
			break
		}
	}
	if ended.Failure != nil {
		return ended, d.logFailure(s, ended.Failure.Summary)
	}
	return ended, nil
}

func readReview(request sched.StartReview, reply work.Consulted) sched.ReviewEnded {
	ended := sched.ReviewEnded{
		Job:           request.Job,
		Failure:       reply.Failure,
		ProviderError: reply.Refusal,
		Interrupted:   reply.Interrupted,
	}
	verdict := prompt.ReadVerdict(reply.Output)
	switch {
	case reply.Failure != nil || reply.Refusal != nil || reply.Interrupted:
	case reply.Error != "":
		ended.Undecided = text.Line(reply.Error, 300)
	case verdict == prompt.NoVerdict:
		ended.Undecided = "it must end with a line RALPH_REVIEW: APPROVE or RALPH_REVIEW: REJECT"
	case verdict == prompt.Rejected:
		ended.Failure = &work.Failure{
			Summary: fmt.Sprintf("the reviewer %s refused it", request.Reviewer),
			Output:  prompt.ReviewReasons(reply.Output),
		}
	}
	return ended
}

// hasVerdict reports whether a reviewer has decided, so that it need not be asked again.
func hasVerdict(reply work.Consulted) bool {
	isWhole := reply.Failure == nil && reply.Refusal == nil && !reply.Interrupted && reply.Error == ""
	return isWhole && prompt.ReadVerdict(reply.Output) != prompt.NoVerdict
}

// Consult asks an agent for a text, and stores what that uses.
func (e *Engine) Consult(ctx context.Context, question work.Consult, usage *Meter) (work.Consulted, error) {
	kind, _, _ := strings.Cut(usage.call, " ")
	onEvent := func(event work.Event) error {
		if event.Call != "" {
			usage.call = kind + " " + event.Call
		}
		return usage.onEvent(event)
	}
	result, err := work.Run(ctx, e.executor, work.Job{ID: rand.Text(), Consult: &question}, onEvent)
	if err != nil {
		return work.Consulted{}, err
	}
	return *result.Consulted, nil
}
