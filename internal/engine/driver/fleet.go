package driver

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file joins a run to a fleet of other machines.

const (
	defaultLease = time.Minute
	defaultWait  = 10 * time.Minute
)

// joinFleet makes the fleet the engine's executor, if the run has one.
func (h *Host) joinFleet(e *Engine) error {
	settings := e.Config.Fleet
	if !settings.Enabled {
		return nil
	}
	folder, err := h.makeFleetFolder(e.ID)
	if err != nil {
		return err
	}
	e.fleet, err = fleet.NewExecutor(fleet.Options{
		Settings:        workSettings(e.Config, e.ID, e.Repo),
		Folder:          folder,
		Repo:            e.Repo,
		Remote:          settings.Remote,
		LogDir:          h.DB.RunDir(e.ID),
		Local:           e.Machine,
		LocalJobs:       2 * e.Config.CheckJobs, // as without a fleet, proofs come on top of the rest
		RemoteCleanRoom: settings.RemoteCleanRoom,
		Lease:           cmp.Or(settings.Lease, defaultLease),
		Wait:            cmp.Or(settings.Wait, defaultWait),
		HasVerdict:      hasVerdict,
		Listener:        fleetListener{host: h, run: e.ID},
	})
	if err != nil {
		return err
	}
	e.executor = e.fleet
	return nil
}

func (h *Host) makeFleetFolder(run string) (string, error) {
	folder, err := stored.FleetFolder(h.DB, run)
	if folder != "" || err != nil {
		return folder, err
	}
	// A caller may choose a run's id, so another machine may have the same.
	folder = run + "." + strings.ToLower(rand.Text()[:12])
	return folder, os.WriteFile(stored.FleetFile(h.DB, run), []byte(folder), 0o600)
}

// BeginFleet proves that a new run can use its fleet, if it has one.
func (e *Engine) BeginFleet(ctx context.Context, base string) error {
	if e.fleet == nil {
		return nil
	}
	return e.fleet.Begin(ctx, base)
}

// fleetListener stores what the fleet tells the driver of a run.
type fleetListener struct {
	host *Host
	run  string
}

func (l fleetListener) Placed(attempt work.Purpose, worker string) error {
	task, err := l.host.DB.FindTask(l.run, attempt.Step)
	if err != nil {
		return err
	}
	return l.host.DB.Write(func(tx *store.Tx) error {
		if err := tx.SavePlacement(l.run, attempt.Step, attempt.Attempt, worker); err != nil {
			return err
		}
		return tx.AddMessage(store.Message{
			Run:     l.run,
			Task:    attempt.Step,
			Attempt: attempt.Attempt,
			Kind:    store.KindRun,
			State:   task.State,
			Text:    "runs on " + worker,
		})
	})
}

func (l fleetListener) LastWorker(step string) (string, error) {
	workers, err := l.host.DB.Placements(l.run)
	return workers[step], err
}

func (l fleetListener) Say(news string) {
	// What is stored while a run's base is being checked does not last.
	run, err := l.host.DB.Run(l.run)
	if err != nil || run.State == store.RunStarting || stored.Log(l.host.DB, l.run, store.KindWarning, news) != nil {
		l.host.Announce(l.run, news)
	}
}
