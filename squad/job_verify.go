package squad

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
func (d *driver) runVerify(ctx context.Context, request sched.StartVerify) (sched.Event, error) {
	s := request.Step
	defer d.machine.ReleaseKept(s.Attempt.Snapshot)
	markers, err := d.markersOf(s.Attempt)
	if err != nil {
		return nil, fmt.Errorf("step %s: %w", s.ID, err)
	}
	session := d.checker.InOwnWorktree(s.Attempt.Slot, stored.AttemptLog(s))
	ended, err := d.verify(ctx, session, request, check.Snapshot{
		Step:            s,
		Markers:         markers,
		Gate:            request.Gate,
		Protect:         d.cfg.Protect,
		MayChangeConfig: d.cfg.onlyReportsOn(s),
		Repo:            d.repo,
		Pool:            d.machine.Workers(),
	})
	if err != nil && ctx.Err() != nil {
		return sched.VerifyEnded{Job: request.Job, Interrupted: true}, nil
	}
	if err == nil && ended.Failure != nil {
		err = d.logFailure(s, ended.Failure.Summary)
	}
	if err == nil && len(session.Results) > 0 {
		err = d.db.Write(func(tx *store.Tx) error { return tx.AddChecks(session.Results) })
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
func (d *driver) markersOf(attempt sched.Attempt) ([]worktree.Marker, error) {
	if known, found := d.markers.LoadAndDelete(attempt.Snapshot); found {
		return known.([]worktree.Marker), nil
	}
	patch, err := d.repo.Patch(attempt.Base, attempt.Snapshot)
	return patch.Markers, err
}
