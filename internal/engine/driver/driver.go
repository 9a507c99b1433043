package driver

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// tickInterval is how often the loop looks for commands, and lets time pass.
const tickInterval = 200 * time.Millisecond

// Driver drives one run. Its loop gives events to the state machine, stores the
// changes, and starts the jobs that follow from them. Each job runs on its own
// goroutine, and ends by sending the loop an event.
type Driver struct {
	*Engine
	host    *Host
	lock    *lock.Lock
	title   string
	opening Opening
	// worktree names the worktree that the run was started in.
	worktree string

	// Only the loop touches these.
	state *sched.Run
	// row is the run's row, less its progress, which state has.
	row store.Run
	// stopJob holds the function that stops each job under way, by its id.
	stopJob map[string]context.CancelFunc
	// seenCommand is the latest command for which the config has been read again, and seenHead
	// the commit of the target on which a merge has found other checks.
	seenCommand int64
	seenHead    string
	// fault is the first error of the machine, git or the store.
	fault error
	// forecastTold is set once a step has started that waited for canaries.
	forecastTold bool

	// ctx ends when the run is to stop.
	ctx     context.Context
	stopRun context.CancelCauseFunc
	jobs    errgroup.Group
	inbox   chan message
	// markers keeps the conflict markers of each snapshot until it is verified.
	markers sync.Map

	// notified is closed when the latest notify command has ended. Those commands
	// run one at a time, and only they touch the two flags.
	notified     chan struct{}
	notifyFailed bool
	notifyHangs  bool
}

// message is an event on its way from a job to the loop.
type message struct {
	event sched.Event
	// endsJob is the id of the job, if this is its last message.
	endsJob string
	// err is the fault that the job has met, if any.
	err error
	// saved, if set, is told once the event's changes are in the store.
	saved chan<- error
}

// NewDriver returns the driver of a run whose lock is held.
func (h *Host) NewDriver(e *Engine, run store.Run, held *lock.Lock, steps []sched.Step, how Opening) *Driver {
	cfg := e.Config
	settings := sched.Settings{
		Run:             run.ID,
		Target:          run.Target,
		JobPrefix:       rand.Text(),
		MaxWorkers:      cfg.Jobs,
		MaxChecks:       cfg.MaxStepChecks(),
		MaxFailures:     cfg.Attempts,
		Budget:          cfg.Budget,
		RateLimitWait:   cfg.RateLimitWait,
		OutageWait:      cfg.WaitForOutage(),
		Providers:       cfg.Provider,
		Reviewer:        cfg.Review,
		FanoutSize:      cfg.FanoutSize,
		DecideQuestions: cfg.OnQuestion == config.Decide,
		Gate:            cfg.Gate,
		BaseCheck:       e.whenToCheckBase(run, how),
		GateNamesStep:   evidence.NamesStep(cfg.Gate, e.Repo.Top),
		Hold:            cfg.Hold,
		HoldDoubts:      cfg.OnDoubt == config.OnDoubtAsk,
		HasMergeGate:    len(cfg.MergeGate) > 0,
		NoLand:          cfg.NoLand,
		HasCaller:       cfg.FromTarget,
		Resumed:         how.Resumed,
		OnlyCommand:     how.OnlyCommand,
		WasCanceled:     run.State == store.RunCanceled,
	}
	if !ExcusesBase(cfg) {
		e.Checks.UnprovenBase = run.Base
		e.Checks.DescribeRedBase = e.DescribeRedBase
	}
	d := &Driver{
		Engine:   e,
		host:     h,
		lock:     held,
		title:    run.Title,
		opening:  how,
		worktree: run.Worktree,
		state:    sched.New(settings, stored.Progress(run), steps, e.Agents.describe(cfg)),
		row:      run,
		stopJob:  map[string]context.CancelFunc{},
		inbox:    make(chan message, 64),
	}
	d.ctx, d.stopRun = context.WithCancelCause(context.Background())
	return d
}

// Opening says how a driver comes to a run.
type Opening struct {
	Resumed bool
	// OnlyCommand is set for a driver that applies one kind of command and starts no worker.
	OnlyCommand sched.Verb
	// Head, if set, is the commit of the target on which the driver before has found other checks.
	Head string
	// News, if set, is a warning to open with.
	News string
}

// Drive runs the loop to its end, and gives up the run. The greeting and the
// warnings are its first events.
func (d *Driver) Drive(ctx context.Context, greeting string, warnings []string) error {
	stopRelay, err := d.host.Relay(d.ID)
	if err != nil {
		d.lock.Release()
		return d.CloseAfter(err)
	}
	d.ctx, d.stopRun = context.WithCancelCause(ctx)
	defer d.stopRun(nil)

	if d.opening.News != "" {
		warnings = append(warnings, d.opening.News)
	}
	d.stopOn(d.open(greeting, warnings))
	d.loop()
	_ = d.jobs.Wait() // each job's error has come through the inbox
	d.stopOn(d.logPoolNotices())
	if warning := d.Machine.LastWarning(); warning != "" {
		d.stopOn(d.Checks.Warn(warning))
	}
	closeErr := d.Close()
	if d.state.AwaitsNewChecks() && errors.Join(d.fault, closeErr) == nil {
		d.awaitNotifications()
		stopRelay()
		return ErrChecksChanged
	}
	d.finish()
	block, isRed := d.state.RedBase()
	isRed = isRed && d.row.State != store.RunInterrupted
	if isRed {
		closeErr = errors.Join(closeErr, d.dropEmptyRunBranch())
	}
	d.awaitNotifications()
	d.lock.Release()
	stopRelay()

	if isRed {
		return errors.Join(redBaseError(block.Reason), closeErr)
	}
	return errors.Join(d.fault, closeErr)
}

// open marks the run as running, and starts the state machine.
func (d *Driver) open(greeting string, warnings []string) error {
	d.row.State = store.RunRunning
	d.row.Ended = time.Time{}
	err := d.DB.Write(func(tx *store.Tx) error {
		errs := []error{tx.SaveRun(d.row), tx.AddMessage(store.Message{Run: d.ID, Kind: store.KindRun, Text: greeting})}
		for _, warning := range warnings {
			errs = append(errs, tx.AddMessage(store.Message{Run: d.ID, Kind: store.KindWarning, Text: warning}))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return err
	}
	at, err := d.Repo.Branch(d.row.Branch)
	if err == nil && at != d.row.Tip {
		err = d.merger.MoveRunBranch(d.row, "")
	}
	if err != nil {
		return err
	}
	commands, err := d.openCommands()
	if err != nil {
		return err
	}
	return d.apply(sched.Start{Commands: commands})
}

// loop returns when nothing is under way and no command starts anything.
func (d *Driver) loop() {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	stopped := d.ctx.Done()
	for {
		if d.state.Idle() {
			d.tick()
		}
		if d.state.Idle() {
			return
		}
		select {
		case m := <-d.inbox:
			d.receive(m)
		case <-ticker.C:
			d.tick()
		case <-stopped:
			stopped = nil
			d.tick()
		}
	}
}

func (d *Driver) tick() {
	var tick sched.Tick
	// After a fault, the state machine may be ahead of the store. Commands are
	// then left to the next driver.
	if d.fault == nil {
		var err error
		tick.Commands, err = d.openCommands()
		d.stopOn(err)
		d.stopOn(d.noticeNewChecks(tick.Commands))
	}
	d.stopOn(d.apply(tick))
}

func (d *Driver) receive(m message) {
	if stop := d.stopJob[m.endsJob]; stop != nil {
		stop()
		delete(d.stopJob, m.endsJob)
	}
	if merge, ok := m.event.(sched.MergeEnded); ok && merge.NewChecksAt != "" {
		d.seenHead = merge.NewChecksAt
	}
	d.stopOn(m.err)
	err := d.apply(m.event)
	d.stopOn(err)
	if m.saved != nil {
		m.saved <- err
	}
}

// apply gives the state machine an event, after what it must know first: that
// the run is stopping, and what has been spent.
func (d *Driver) apply(event sched.Event) error {
	var errs []error
	if d.ctx.Err() != nil {
		errs = append(errs, d.applyOne(sched.Stop{}))
	} else if d.Config.Budget > 0 {
		errs = append(errs, d.countCost())
	}
	return errors.Join(append(errs, d.applyOne(event))...)
}

func (d *Driver) countCost() error {
	spent, err := d.DB.TotalCost(d.ID)
	if err != nil {
		return errors.Join(err, d.applyOne(sched.Stop{}))
	}
	return d.applyOne(sched.CostCounted{USD: store.RoundCost(spent)})
}

// applyOne applies one event. It stores every change before it takes any action, so
// that nothing ever happens which the store does not know of.
func (d *Driver) applyOne(event sched.Event) error {
	effects, err := d.state.Apply(time.Now(), event)
	if err == nil {
		err = d.storeWrites(effects)
	}
	if err != nil {
		d.abandon(effects)
		return err
	}
	for _, effect := range effects {
		d.act(effect)
		d.notifyOf(effect)
		d.stopOn(d.tellForecast(effect))
	}
	return nil
}

// stopOn stops the run at an error of the machine, git or the store.
func (d *Driver) stopOn(err error) {
	if err != nil && d.fault == nil {
		d.fault = err
		d.stopRun(err)
	}
}

// logPoolNotices tells the user of changes that were saved from idle worktrees.
func (d *Driver) logPoolNotices() error {
	var errs []error
	for _, notice := range d.Machine.Workers().TakeNotices() {
		errs = append(errs, stored.Log(d.DB, d.ID, store.KindWarning, notice))
	}
	return errors.Join(errs...)
}

// finish stores how the run has ended.
func (d *Driver) finish() {
	target, err := d.Repo.Branch(d.row.Target)
	d.stopOn(err)
	if d.fault != nil {
		d.stopOn(d.applyOne(sched.Stop{}))
	} else if d.ctx.Err() == nil {
		d.stopOn(errors.Join(d.warnOfMovedBranches(), d.dropSpentBranches()))
	}
	d.stopOn(d.applyOne(sched.Finish{Target: target}))
}
