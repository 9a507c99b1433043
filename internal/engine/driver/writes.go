package driver

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// This file carries out the state machine's writes.

// storeWrites stores the writes among some effects in one transaction.
func (d *Driver) storeWrites(effects []sched.Effect) error {
	isWrite := func(effect sched.Effect) bool {
		_, ok := effect.(sched.Write)
		return ok
	}
	if !slices.ContainsFunc(effects, isWrite) {
		return nil
	}
	return d.DB.Write(func(tx *store.Tx) error {
		for _, effect := range effects {
			if err := d.write(tx, effect); err != nil {
				return err
			}
		}
		return nil
	})
}

// write stores one effect. It ignores an action.
func (d *Driver) write(tx *store.Tx, effect sched.Effect) error {
	switch e := effect.(type) {
	case sched.SaveStep:
		return tx.SaveTask(stored.Task(d.ID, e.Step))
	case sched.BeginAttempt:
		return d.beginAttempt(tx, e)
	case sched.EndAttempt:
		return d.endAttempt(tx, e.Step)
	case sched.ExplainAttempt:
		return tx.SaveAttemptReason(stored.Task(d.ID, e.Step))
	case sched.LogEvidence:
		return d.logEvidence(tx, e)
	case sched.Log:
		return tx.AddMessage(d.message(e.Step, store.Kind(e.Kind), e.Text))
	case sched.SaveBroken:
		return tx.SaveBroken(stored.Task(d.ID, e.Step))
	case sched.CloseCommand:
		d.Checks.ForgetFailures()
		return tx.FinishCommand(e.Seq, e.Refusal)
	case sched.AddSteps:
		return d.storeAddedSteps(tx, e)
	case sched.SaveProgress:
		return tx.SaveRun(stored.WithProgress(d.row, d.state.Progress()))
	case sched.AllowLanding:
		return d.allowLanding(tx)
	case sched.EndRun:
		d.row.State = store.RunState(e.State)
		d.row.Ended = time.Now()
		return tx.SaveRun(stored.WithProgress(d.row, e.Progress))
	}
	return nil
}

// message returns an event of a step, or of the whole run if the step is nil.
func (d *Driver) message(s *sched.Step, kind store.Kind, text string) store.Message {
	m := store.Message{Run: d.ID, Kind: kind, Text: text}
	if s != nil {
		state, _, _ := s.Stage.Public()
		m.Task = s.ID
		m.Attempt = s.Attempt.Number
		m.State = store.State(state)
	}
	return m
}

func (d *Driver) beginAttempt(tx *store.Tx, e sched.BeginAttempt) error {
	s := e.Step
	attempt := store.Attempt{
		Run:     d.ID,
		Task:    s.ID,
		Number:  s.Attempt.Number,
		Worker:  e.Agent,
		Base:    s.Attempt.Base,
		Started: time.Now(),
	}
	switch {
	case s.Next.Existing != nil:
		attempt.Worker = stored.WorkerExisting
	case e.Agent == "":
		attempt.Worker = stored.WorkerCommand
	default:
		// The cost is unknown until the agent tells it.
		unknown := store.Usage{Run: d.ID, Task: s.ID, Attempt: attempt.Number, Call: store.WorkerCall}
		unknown.Provider = e.Agent
		if err := tx.SaveUsage(unknown); err != nil {
			return err
		}
	}
	if err := tx.Claim(stored.Task(d.ID, s), attempt); err != nil {
		return err
	}
	return errors.Join(tx.AddMessage(d.message(&s, store.KindStarted, e.News)), d.acknowledge(tx, s))
}

func (d *Driver) endAttempt(tx *store.Tx, s sched.Step) error {
	attempt := store.Attempt{Run: d.ID, Task: s.ID, Number: s.Attempt.Number, Base: s.Attempt.Base, Ended: time.Now()}
	if s.Attempt.Snapshot != "" {
		attempt.Snapshot = s.Attempt.Snapshot
		attempt.Branch = s.Attempt.Branch
	}
	return tx.EndAttempt(attempt)
}

func (d *Driver) logEvidence(tx *store.Tx, e sched.LogEvidence) error {
	s := e.Step
	evidence := a2a.NewEvidenceMessage(a2a.RoleAgent, s.ID, d.ID, a2a.Evidence{
		Ran:          s.Attempt.Exit.Ran,
		ExitCode:     s.Attempt.Exit.ExitCode,
		Output:       s.Attempt.Exit.Output,
		Diff:         e.Patch,
		FilesChanged: s.Attempt.Files,
	})
	body, err := json.Marshal(evidence)
	if err != nil {
		return err
	}
	news := "the worker ended, with " + text.Count(len(s.Attempt.Files), "file") + " changed"
	m := d.message(&s, store.KindEvidence, news)
	m.ID = evidence.ID
	m.Body = string(body)
	return tx.AddMessage(m)
}

func (d *Driver) allowLanding(tx *store.Tx) error {
	cfg := d.Config
	cfg.NoLand = false
	encoded, err := json.Marshal(cfg)
	if err != nil {
		return err
	}
	d.row.Config = string(encoded)
	return tx.SaveRun(stored.WithProgress(d.row, d.state.Progress()))
}

// storeAddedSteps stores the steps that a command has added, and the plan with them.
func (d *Driver) storeAddedSteps(tx *store.Tx, e sched.AddSteps) error {
	encoded, err := d.DB.Plan(d.ID)
	if err != nil {
		return err
	}
	var whole plan.Plan
	if err := json.Unmarshal([]byte(encoded), &whole); err != nil {
		return err
	}
	whole.Steps = nil
	for _, s := range e.Steps {
		whole.Steps = append(whole.Steps, s.Step)
	}
	extended, err := json.Marshal(whole)
	if err != nil {
		return err
	}
	first := len(e.Steps) - e.New
	var tasks []store.Task
	for _, s := range e.Steps[first:] {
		tasks = append(tasks, stored.Task(d.ID, s))
	}
	return tx.ExtendRun(d.ID, string(extended), first, tasks)
}
