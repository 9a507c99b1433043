package squad

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// tickInterval is how often the loop looks for commands, and lets time pass.
const tickInterval = 200 * time.Millisecond

// driver drives one run. Its loop gives events to the state machine, stores the
// changes, and starts the jobs that follow from them. Each job runs on its own
// goroutine, and ends by sending the loop an event.
type driver struct {
	*engine
	squad *Squad
	lock  *lock.Lock
	title string

	// Only the loop touches these.
	state *sched.Run
	// row is the run's row, less its progress, which state has.
	row store.Run
	// stopJob holds the function that stops each job under way, by its id.
	stopJob map[string]context.CancelFunc
	// fault is the first error of the machine, git or the store.
	fault error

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

// newDriver returns the driver of a run whose lock is held.
func (s *Squad) newDriver(e *engine, run store.Run, held *lock.Lock, steps []sched.Step, how opening) *driver {
	cfg := e.cfg
	settings := sched.Settings{
		Run:             run.ID,
		Target:          run.Target,
		JobPrefix:       rand.Text(),
		MaxWorkers:      cfg.Jobs,
		MaxChecks:       cfg.maxStepChecks(),
		MaxFailures:     cfg.Attempts,
		Budget:          cfg.Budget,
		RateLimitWait:   cfg.RateLimitWait,
		OutageWait:      valueOr(cfg.OutageWait, DefaultOutageWait),
		Providers:       cfg.Provider,
		Reviewer:        cfg.Review,
		FanoutSize:      cfg.FanoutSize,
		DecideQuestions: cfg.OnQuestion == Decide,
		Gate:            cfg.Gate,
		GateNamesStep:   check.NamesStep(cfg.Gate, e.repo.Top),
		Hold:            cfg.Hold,
		HoldDoubts:      cfg.OnDoubt == OnDoubtAsk,
		HasMergeGate:    len(cfg.MergeGate) > 0,
		NoLand:          cfg.NoLand,
		Resumed:         how.resumed,
		OnlyCommand:     how.onlyCommand,
		WasCanceled:     run.State == store.RunCanceled,
	}
	d := &driver{
		engine:  e,
		squad:   s,
		lock:    held,
		title:   run.Title,
		state:   sched.New(settings, stored.Progress(run), steps, e.agents.describe(cfg)),
		row:     run,
		stopJob: map[string]context.CancelFunc{},
		inbox:   make(chan message, 64),
	}
	d.ctx, d.stopRun = context.WithCancelCause(context.Background())
	return d
}

// opening says how a driver comes to a run.
type opening struct {
	resumed bool
	// onlyCommand is set for a driver that applies one kind of command and starts no worker.
	onlyCommand sched.Verb
}

// drive runs the loop to its end, and gives up the run. The greeting and the
// warnings are its first events.
func (d *driver) drive(ctx context.Context, greeting string, warnings []string) (*Status, error) {
	stopRelay, err := d.squad.relay(d.id)
	if err != nil {
		d.lock.Release()
		return nil, d.closeAfter(err)
	}
	d.ctx, d.stopRun = context.WithCancelCause(ctx)
	defer d.stopRun(nil)

	d.stopOn(d.open(greeting, warnings))
	d.loop()
	_ = d.jobs.Wait() // each job's error has come through the inbox
	d.stopOn(d.logPoolNotices())
	closeErr := d.close()
	d.finish()
	d.awaitNotifications()
	d.lock.Release()
	stopRelay()

	err = errors.Join(d.fault, closeErr)
	status, readErr := d.squad.Status(d.id)
	if readErr != nil {
		status = &Status{Run: d.id, State: RunInterrupted, Target: d.row.Target, Branch: d.row.Branch}
	}
	if err == nil {
		err = readErr
	}
	return status, err
}

// open marks the run as running, and starts the state machine.
func (d *driver) open(greeting string, warnings []string) error {
	d.row.State = store.RunRunning
	d.row.Ended = time.Time{}
	err := d.db.Write(func(tx *store.Tx) error {
		errs := []error{tx.SaveRun(d.row), tx.AddMessage(store.Message{Run: d.id, Kind: store.KindRun, Text: greeting})}
		for _, warning := range warnings {
			errs = append(errs, tx.AddMessage(store.Message{Run: d.id, Kind: store.KindWarning, Text: warning}))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return err
	}
	at, err := d.repo.Branch(d.row.Branch)
	if err == nil && at != d.row.Tip {
		err = d.queue.MoveRunBranch(d.row, "")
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
func (d *driver) loop() {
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

func (d *driver) tick() {
	var tick sched.Tick
	// After a fault, the state machine may be ahead of the store. Commands are
	// then left to the next driver.
	if d.fault == nil {
		var err error
		tick.Commands, err = d.openCommands()
		d.stopOn(err)
	}
	d.stopOn(d.apply(tick))
}

func (d *driver) receive(m message) {
	if stop := d.stopJob[m.endsJob]; stop != nil {
		stop()
		delete(d.stopJob, m.endsJob)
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
func (d *driver) apply(event sched.Event) error {
	var errs []error
	if d.ctx.Err() != nil {
		errs = append(errs, d.applyOne(sched.Stop{}))
	} else if d.cfg.Budget > 0 {
		errs = append(errs, d.countCost())
	}
	return errors.Join(append(errs, d.applyOne(event))...)
}

func (d *driver) countCost() error {
	spent, err := d.db.TotalCost(d.id)
	if err != nil {
		return errors.Join(err, d.applyOne(sched.Stop{}))
	}
	return d.applyOne(sched.CostCounted{USD: roundCost(spent)})
}

// applyOne applies one event. It stores every change before it takes any action, so
// that nothing ever happens which the store does not know of.
func (d *driver) applyOne(event sched.Event) error {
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
	}
	return nil
}

// stopOn stops the run at an error of the machine, git or the store.
func (d *driver) stopOn(err error) {
	if err != nil && d.fault == nil {
		d.fault = err
		d.stopRun(err)
	}
}

// logPoolNotices tells the user of changes that were saved from idle worktrees.
func (d *driver) logPoolNotices() error {
	var errs []error
	for _, notice := range append(d.machine.Workers().TakeNotices(), d.machine.CleanRoom().TakeNotices()...) {
		errs = append(errs, stored.Log(d.db, d.id, store.KindWarning, notice))
	}
	return errors.Join(errs...)
}

// finish stores how the run has ended.
func (d *driver) finish() {
	target, err := d.repo.Branch(d.row.Target)
	d.stopOn(err)
	if d.fault != nil {
		d.stopOn(d.applyOne(sched.Stop{}))
	}
	d.stopOn(d.applyOne(sched.Finish{Target: target}))
}
