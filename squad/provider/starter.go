package provider

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"
)

// starter starts an agent's program as often as it takes to get a conversation under way.
type starter struct {
	name string
	// conflict, if set, matches the error that the agent gives when two copies start at once.
	conflict *regexp.Regexp
	// invoke runs the program once, and reports whether a conversation got under way.
	invoke func(context.Context, Request) (res Result, begun bool, err error)
}

// work makes the call. If the earlier conversation cannot be continued, it starts a new one.
func (s starter) work(ctx context.Context, req Request) (Result, error) {
	res, begun, err := s.invokeWithRetry(ctx, req)
	failure, recognised := errors.AsType[*Error](err)
	failedAtStart := !begun && recognised && failure.Kind == Failed
	if req.Resume.ID != "" && failedAtStart && ctx.Err() == nil {
		req.emit(Event{Text: "ralph: the conversation cannot be continued; starting a new one\n"})
		req.Resume = Session{}
		res, _, err = s.invokeWithRetry(ctx, req)
	}
	return res, err
}

// invokeWithRetry calls invoke, and backs off and repeats while the program
// fails only because another copy is starting too.
func (s starter) invokeWithRetry(ctx context.Context, req Request) (res Result, begun bool, err error) {
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		res, begun, err = s.invoke(ctx, req)
		conflicted := err != nil && !begun && s.conflict != nil && s.conflict.MatchString(err.Error())
		if !conflicted || pause > 10*time.Second {
			return res, begun, err
		}
		req.emit(Event{Text: "ralph: another " + s.name + " was starting too; starting again\n"})
		select {
		case <-ctx.Done():
			return res, begun, context.Cause(ctx)
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// asPlainPrompt keeps an agent from taking a prompt's leading slash for one of its own commands.
func asPlainPrompt(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Task: " + prompt
	}
	return prompt
}
