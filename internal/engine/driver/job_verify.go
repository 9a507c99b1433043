package driver

import (
	"context"
	"fmt"

	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// runVerify is the job of a StartVerify.
func (d *Driver) runVerify(ctx context.Context, request sched.StartVerify) (sched.Event, error) {
	s := request.Step
	defer d.Machine.ReleaseKept(s.Attempt.Snapshot)
	markers, err := d.markersOf(s.Attempt)
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", s.ID, err)
	}
	session := d.Checker.InOwnWorktree(s.Attempt.Slot, stored.AttemptLog(s))
	ended, err := d.verify(ctx, session, request, check.Snapshot{
		Step:            s,
		Markers:         markers,
		Gate:            request.Gate,
		Protect:         d.Config.Protect,
		MayChangeConfig: onlyReportsOn(d.Config, s),
		Repo:            d.Repo,
		Pool:            d.Machine.Workers(),
	})
	if err != nil && ctx.Err() != nil {
		return sched.VerifyEnded{Job: request.Job, Interrupted: true}, nil
	}
	if err == nil && ended.Failure != nil {
		err = d.logFailure(s, ended.Failure.Summary)
	}
	if err == nil && len(session.Results) > 0 {
		err = d.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(session.Results) })
	}
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", s.ID, err)
	}
	ended.Job = request.Job
	ended.Checks = session.CountChecksOf(s.ID)
	return ended, nil
}

// markersOf returns the lines of a snapshot that look like conflict markers. They
// are known already, unless an earlier driver took the snapshot.
func (d *Driver) markersOf(attempt sched.Attempt) ([]worktree.Marker, error) {
	if known, found := d.markers.LoadAndDelete(attempt.Snapshot); found {
		return known.([]worktree.Marker), nil
	}
	patch, err := d.Repo.Patch(attempt.Base, attempt.Snapshot)
	return patch.Markers, err
}
