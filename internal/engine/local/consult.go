package local

import (
	"context"
	"errors"
	"os"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

func (e *Executor) consult(
	ctx context.Context, job work.Consult, emit func(work.Event) error,
) (_ work.Consulted, err error) {
	call := agentCall{agent: job.Agent, prompt: job.Prompt}
	if job.Log != "" {
		log, openErr := e.openLog(job.Log)
		if openErr != nil {
			return work.Consulted{}, openErr
		}
		defer func() { err = errors.Join(err, log.Close()) }()
		call.logs = append(call.logs, log)
	}
	if job.Commit == "" {
		return e.consultWithoutTools(ctx, call, emit)
	}

	slot, err := e.acquire(ctx, job.Commit, job.PreferSlot)
	if err == nil {
		defer slot.Release()
		err = slot.Reset(ctx, job.Commit)
	}
	if err != nil && ctx.Err() != nil {
		return work.Consulted{Interrupted: true}, nil
	}
	failure, err := e.unprepared(err)
	if failure != nil || err != nil {
		return work.Consulted{Failure: failure}, err
	}
	purpose := commandPurpose(job.Purpose)
	purpose.ReadOnly = true
	call.site = e.runner.Site(purpose, slot)
	call.access = provider.ReadOnly
	reply, err := e.callAgent(ctx, call, emit)
	return reply.Consulted, err
}

// consultWithoutTools makes a plain model call, outside every worktree.
func (e *Executor) consultWithoutTools(
	ctx context.Context, call agentCall, emit func(work.Event) error,
) (work.Consulted, error) {
	dir, err := os.MkdirTemp("", "ralph-update-")
	if err != nil {
		return work.Consulted{}, err
	}
	defer os.RemoveAll(dir)
	call.site = e.runner.Scratch(dir)
	call.access = provider.NoTools
	reply, err := e.callAgent(ctx, call, emit)
	return reply.Consulted, err
}
