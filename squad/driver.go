package squad

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// pulse is how often the loop looks for orders and for pauses that have ended.
const pulse = 200 * time.Millisecond

// driver drives one run. One loop owns its state and writes its tasks. Slow
// work happens in jobs, which get copies of what they need and post what they
// find back to the loop.
type driver struct {
	*workshop
	graph
	squad  *Squad
	run    store.Run
	lock   *lock.Lock
	agents roster

	ctx   context.Context
	halt  context.CancelCauseFunc
	group *errgroup.Group
	inbox chan func() error
	// running counts the jobs, and working those that hold one of Config.Jobs.
	running, working int
	fault            error

	// pending holds the steps that wait only for a job, most urgent first.
	pending []*step
	// justEnded holds the steps whose workers have ended within the last handover.
	justEnded map[*step]time.Time
	// paused is set while a pending step waits for a rate limit to end.
	paused bool
	queue  mergeQueue

	// errand is set for a driver that only carries out an order and starts no work.
	errand   store.Verb
	canceled bool
	// greeting and baseChecks are stored when the run starts.
	greeting   string
	baseChecks []store.Check
}

func (s *Squad) newDriver(run store.Run, cfg Config, steps graph, held *lock.Lock) (*driver, error) {
	w, err := s.newWorkshop(run.ID, cfg)
	if err != nil {
		return nil, err
	}
	steps.link()
	d := &driver{workshop: w, graph: steps, squad: s, run: run, lock: held, agents: roster{},
		justEnded: map[*step]time.Time{}, inbox: make(chan func() error, 64)}
	d.queue.noLand = cfg.NoLand
	d.agents.hire(s, cfg, cfg.Review)
	for _, step := range steps.where(func(s *step) bool { return s.needsAgent(cfg) }) {
		d.agents.hire(s, cfg, step.providers(cfg)...)
	}
	return d, nil
}

// drive runs the loop to its end and gives up the run.
func (d *driver) drive(ctx context.Context) (*Status, error) {
	stop, err := d.squad.relay(d.id)
	if err != nil {
		d.lock.Release()
		return nil, errors.Join(err, d.close())
	}
	ctx, d.halt = context.WithCancelCause(ctx)
	defer d.halt(nil)
	d.group, d.ctx = errgroup.WithContext(ctx)
	d.must(d.open())
	d.loop()
	interrupted := d.ctx.Err() != nil
	err = errors.Join(d.group.Wait(), d.fault)
	for _, notice := range append(d.pool.TakeNotices(), d.room.TakeNotices()...) {
		err = errors.Join(err, d.say(store.KindWarning, "%s", notice))
	}
	err = errors.Join(err, d.close(), d.conclude(interrupted))
	d.lock.Release()
	stop()
	status, readErr := d.squad.Status(d.id)
	if readErr != nil {
		status = &Status{Run: d.id, State: RunInterrupted, Target: d.run.Target, Branch: d.run.Branch}
	}
	if err == nil {
		err = readErr
	}
	return status, err
}

// open marks the run as running and puts each step where its state says.
func (d *driver) open() error {
	d.canceled = d.errand != "" && d.run.State == store.RunCanceled
	d.run.State, d.run.Ended = store.RunRunning, time.Time{}
	if err := d.db.Write(func(tx *store.Tx) error {
		errs := []error{tx.SaveRun(d.run), tx.Log(store.Message{Run: d.id, Kind: store.KindRun, Text: d.greeting})}
		for _, warning := range d.warnings {
			errs = append(errs, tx.Log(store.Message{Run: d.id, Kind: store.KindWarning, Text: warning}))
		}
		return errors.Join(errs...)
	}); err != nil {
		return err
	}
	if err := d.placeBranch(); err != nil {
		return err
	}
	for _, s := range d.steps {
		if err := d.place(s); err != nil {
			return err
		}
	}
	_, err := d.obey()
	return err
}

// placeBranch puts the run's branch at the stored tip.
func (d *driver) placeBranch() error {
	at, err := d.repo.Branch(d.run.Branch)
	if err != nil || at == d.run.Tip {
		return err
	}
	return d.moveBranch(d.run, "")
}

func (d *driver) loop() {
	tick := time.NewTicker(pulse)
	defer tick.Stop()
	done := d.ctx.Done()
	for {
		if d.ctx.Err() == nil {
			d.must(d.dispatch())
			d.flush()
		}
		if d.running == 0 && (!d.paused || d.ctx.Err() != nil) {
			obeyed, err := d.obey()
			if d.must(err); !obeyed || err != nil {
				return
			}
			continue
		}
		select {
		case fn := <-d.inbox:
			d.must(fn())
			for range len(d.inbox) {
				d.must((<-d.inbox)())
			}
		case <-tick.C:
			_, err := d.obey()
			d.must(err)
		case <-done:
			done = nil
		}
	}
}

// must stops the run at a fault of the machine, git or the store.
func (d *driver) must(err error) {
	if err != nil && d.fault == nil {
		d.fault = err
		d.halt(err)
	}
}

// spawn starts a job. Its error stops the run.
func (d *driver) spawn(job func() error) {
	d.running++
	d.group.Go(func() error {
		err := job()
		if err != nil {
			d.halt(err) // before the loop can take the job's end for a clean one
		}
		d.post(func() error { d.running--; return nil })
		return err
	})
}

// post has the loop run fn.
func (d *driver) post(fn func() error) { d.inbox <- fn }

// await has the loop run fn, and waits until it has.
func (d *driver) await(fn func() error) {
	done := make(chan struct{})
	d.post(func() error { defer close(done); return fn() })
	<-done
}

// conclude stores how the run ended.
func (d *driver) conclude(interrupted bool) error {
	some := func(states ...store.State) bool {
		return slices.ContainsFunc(d.steps, func(s *step) bool { return slices.Contains(states, s.task.State) })
	}
	if d.run.Tip == d.run.Landed && d.queue.jam == "" && len(d.run.Red) == 0 || d.queue.noLand && d.queue.jam == "" {
		d.run.Hold = ""
	}
	switch {
	case d.canceled:
		d.run.State = store.RunCanceled
	case interrupted:
		d.run.State = store.RunInterrupted
	case some(store.Failed, store.Canceled):
		d.run.State = store.RunFailed
	case some(store.Submitted, store.Working, store.InputRequired) || d.run.Hold != "":
		d.run.State = store.RunWaiting
	default:
		d.run.State = store.RunFinished
	}
	if !interrupted {
		if err := errors.Join(d.explainWaiting(), d.noticeTarget()); err != nil {
			return err
		}
	}
	d.run.Ended = time.Now()
	return d.db.Write(func(tx *store.Tx) error { return tx.SaveRun(d.run) })
}

// noticeTarget reports a move of the target that no merge has looked at.
func (d *driver) noticeTarget() error {
	if d.queue.noLand || d.run.Hold != "" || d.errand != "" {
		return nil
	}
	now, err := d.repo.Branch(d.run.Target)
	if err != nil || now == d.run.Landed || now == "" {
		return err
	}
	return d.say(store.KindWarning, "something else has moved %s from %s to %s, which this run has not verified",
		d.run.Target, worktree.Short(d.run.Landed), worktree.Short(now))
}

// record stores a step's new state and the message that tells of it together
// with whatever else belongs in the same transaction. An empty kind logs nothing.
func (d *driver) record(s *step, kind store.Kind, text string, also ...func(*store.Tx) error) error {
	return d.db.Write(func(tx *store.Tx) error {
		if err := tx.SaveTask(s.stored()); err != nil {
			return err
		}
		for _, write := range also {
			if err := write(tx); err != nil {
				return fmt.Errorf("step %s: %w", s.ID, err)
			}
		}
		if kind == "" {
			return nil
		}
		return tx.Log(s.message(kind, text))
	})
}

func (s *step) message(kind store.Kind, text string) store.Message {
	return store.Message{Run: s.task.Run, Task: s.ID, Attempt: s.task.Attempt, Kind: kind, State: s.task.State, Text: text}
}
