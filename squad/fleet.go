package squad

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/database/placements"
	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file joins a run to a fleet of other machines.

// Fleet holds the settings for running on several machines.
type Fleet struct {
	// Enabled has the fleet's workers run the agents and checks. Only the program
	// ralph-fleet can drive such a run. Any other returns an error.
	Enabled bool `json:"enabled,omitempty"`
	// Remote is the name or URL of the git remote that the machines share.
	Remote string `json:"remote,omitempty"`
	// RemoteCleanRoom trusts workers with the checks on which a landing rests.
	RemoteCleanRoom bool `json:"remote_clean_room,omitempty"`
	// Lease is how long a worker may be silent. Zero means a minute.
	Lease time.Duration `json:"lease,omitempty"`
	// Wait is how long a run waits for the server, the remote or any worker. Zero
	// means ten minutes.
	Wait time.Duration `json:"wait,omitempty"`
}

const (
	defaultLease  = time.Minute
	shortestLease = 2 * time.Second
	defaultWait   = 10 * time.Minute
)

func (c Config) validateFleet() error {
	switch {
	case !c.Fleet.Enabled:
	case c.Fleet.Remote == "":
		return errors.New("--fleet needs the git remote that the machines share: set fleet.remote in the config")
	case c.Fanout == FanoutNative:
		return errors.New("a native fan-out runs on one machine: leave out --fleet, or use --fanout workers")
	case c.Fleet.Lease != 0 && c.Fleet.Lease < shortestLease:
		return fmt.Errorf("fleet.lease must be %s or longer", shortestLease)
	}
	return nil
}

// maxStepChecks returns how many steps are checked at once. CheckJobs is about this
// machine, and each of a fleet's workers has a limit of its own.
func (c Config) maxStepChecks() int {
	if c.Fleet.Enabled {
		return max(c.CheckJobs, c.Jobs)
	}
	return c.CheckJobs
}

// maxCleanRoomChecks returns how many proofs, or commits of a search, are checked at once.
func (c Config) maxCleanRoomChecks() int {
	if c.Fleet.RemoteCleanRoom {
		return c.maxStepChecks()
	}
	return c.CheckJobs
}

// joinFleet makes the fleet the engine's executor, if the run has one.
func (s *Squad) joinFleet(e *engine) error {
	settings := e.cfg.Fleet
	if !settings.Enabled {
		return nil
	}
	folder, err := s.makeFleetFolder(e.id)
	if err != nil {
		return err
	}
	e.fleet, err = fleet.NewExecutor(fleet.Options{
		Settings:        e.cfg.workSettings(e.id),
		Folder:          folder,
		Repo:            e.repo,
		Remote:          settings.Remote,
		LogDir:          s.db.RunDir(e.id),
		Local:           e.machine,
		LocalJobs:       2 * e.cfg.CheckJobs, // as without a fleet, proofs come on top of the rest
		RemoteCleanRoom: settings.RemoteCleanRoom,
		Lease:           cmp.Or(settings.Lease, defaultLease),
		Wait:            cmp.Or(settings.Wait, defaultWait),
		HasVerdict:      hasVerdict,
		Listener:        fleetListener{squad: s, run: e.id},
	})
	if err != nil {
		return err
	}
	e.executor = e.fleet
	return nil
}

// fleetFile holds the name of a run's folder of refs on the fleet's remote. The
// ids of its jobs derive from that name, so every driver of the run finds them.
func (s *Squad) fleetFile(run string) string { return filepath.Join(s.db.RunDir(run), "fleet") }

// readFleetFolder returns "" for a run that has nothing on a remote.
func (s *Squad) readFleetFolder(run string) (string, error) {
	folder, err := os.ReadFile(s.fleetFile(run))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(folder), err
}

func (s *Squad) makeFleetFolder(run string) (string, error) {
	folder, err := s.readFleetFolder(run)
	if folder != "" || err != nil {
		return folder, err
	}
	// A caller may choose a run's id, so another machine may have the same.
	folder = run + "." + strings.ToLower(rand.Text()[:12])
	return folder, os.WriteFile(s.fleetFile(run), []byte(folder), 0o600)
}

// beginFleet proves that a new run can use its fleet, if it has one.
func (e *engine) beginFleet(ctx context.Context, base string) error {
	if e.fleet == nil {
		return nil
	}
	return e.fleet.Begin(ctx, base)
}

// refuseIfAgentsLiveOn returns an error if a new run would replace one whose agents
// have outlived their driver. Nothing could join or stop them after that.
func (s *Squad) refuseIfAgentsLiveOn(history *rerun.History) error {
	latest, found := history.Latest()
	if !found || !isUnfinished(latest) {
		return nil
	}
	workers, err := placements.Latest(s.db, latest.ID)
	if err != nil || len(workers) == 0 {
		return err
	}
	steps, err := stored.Steps(s.db, latest.ID)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if step.Stage == sched.Working && workers[step.ID] != "" {
			return fmt.Errorf("step %s of run %s may still be at work on %s: join it with "+
				"`ralph squad resume %[2]s`, or stop it with `ralph squad cancel --run %[2]s`",
				step.ID, latest.ID, workers[step.ID])
		}
	}
	return nil
}

// cleanFleets removes from the fleet's remote the refs of the runs that will not go on.
func (c cleaning) cleanFleets(runs []store.Run) error {
	// One that was refused has sent its base ahead.
	neverBegun, err := c.db.StartingRuns(c.repo.Common)
	if err != nil {
		return err
	}
	for _, run := range slices.Concat(runs, neverBegun) {
		if _, err := os.Stat(c.fleetFile(run.ID)); err != nil {
			continue
		}
		err := c.withStoppedRuns([]store.Run{run}, func(stopped []store.Run) error {
			if len(stopped) == 0 || isUnfinished(stopped[0]) && !c.force(stopped[0]) {
				return nil
			}
			return c.cleanFleet(stopped[0])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// cleanFleet removes a run's refs from the fleet's remote. The work that they
// hold has reached the run's branches. The caller holds the run's lock.
func (s *Squad) cleanFleet(run store.Run) error {
	folder, err := s.readFleetFolder(run.ID)
	if folder == "" || err != nil {
		return err
	}
	cfg, err := Limits{}.applyTo(&run)
	if err != nil {
		return err
	}
	if err := fleet.Clean(context.Background(), s.repo.Exchange(cfg.Fleet.Remote), folder); err != nil {
		return fmt.Errorf("remove run %s from the fleet's remote: %w. If that remote is gone, delete %s",
			run.ID, err, s.fleetFile(run.ID))
	}
	return os.Remove(s.fleetFile(run.ID))
}

// nameWorkers adds to each step the fleet's worker that it was last on.
func (s *Squad) nameWorkers(status *Status) error {
	workers, err := placements.Latest(s.db, status.Run)
	for i, step := range status.Steps {
		status.Steps[i].Worker = workers[step.ID]
	}
	return err
}

// fleetListener stores what the fleet tells the driver of a run.
type fleetListener struct {
	squad *Squad
	run   string
}

func (l fleetListener) Placed(attempt work.Purpose, worker string) error {
	task, err := l.squad.db.FindTask(l.run, attempt.Step)
	if err != nil {
		return err
	}
	return l.squad.db.Write(func(tx *store.Tx) error {
		if err := placements.Save(tx, l.run, attempt.Step, attempt.Attempt, worker); err != nil {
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
	workers, err := placements.Latest(l.squad.db, l.run)
	return workers[step], err
}

func (l fleetListener) Say(news string) {
	// What is stored while a run's base is being checked does not last.
	run, err := l.squad.db.Run(l.run)
	if err != nil || run.State == store.RunStarting || stored.Log(l.squad.db, l.run, store.KindWarning, news) != nil {
		l.squad.announce(l.run, news)
	}
}
