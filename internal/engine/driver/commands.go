package driver

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// openCommands reads the commands that people have left for the run.
func (d *Driver) openCommands() ([]sched.Command, error) {
	rows, err := d.DB.PendingCommands(d.ID)
	if err != nil {
		return nil, err
	}
	commands := make([]sched.Command, len(rows))
	for i, row := range rows {
		commands[i], err = d.readCommand(row)
		if err != nil {
			return nil, err
		}
	}
	return commands, nil
}

// readCommand adds to a stored command what the state machine cannot look up.
func (d *Driver) readCommand(row store.Command) (sched.Command, error) {
	c := sched.Command{Seq: row.Seq, Verb: sched.Verb(row.Verb), Steps: row.Tasks, Asked: row.Asked}
	steps := d.state.Steps()
	ids := sched.IDs(steps)
	for _, id := range c.Steps {
		if !slices.Contains(ids, id) {
			c.Refusal = d.DB.UnknownTask(d.ID, id, ids).Error()
			return c, nil
		}
	}
	var details stored.CommandDetails
	if c.Verb == sched.AnswerQuestion || c.Verb == sched.Reject {
		c.Text = row.Text
		c.Shown = text.Line(d.Machine.Mask(row.Text), 200)
	} else if row.Text != "" {
		if err := json.Unmarshal([]byte(row.Text), &details); err != nil {
			return c, fmt.Errorf("read command %d of run %s: %w", row.Seq, d.ID, err)
		}
	}
	c.Details = details.Details

	var err error
	switch c.Verb {
	case sched.Retry:
		err = d.lookUpBranches(&c, steps)
	case sched.Land:
		c.Refusal, err = d.whyCannotLand()
	case sched.Add, sched.Undo:
		if details.Plan == nil {
			c.NewSteps, c.Refusal = newSteps(details, steps)
			break
		}
		edit, added := rerun.FindEdit(steps, details.Plan, d.state.Progress().Tip)
		c.Edit = &edit
		c.NewSteps = added
		c.Refusal = problemWithEdit(steps, edit, added)
	}
	return c, err
}

// lookUpBranches notes in a Retry what people have committed since its steps
// failed: on a branch that is to be merged, or on an attempt's.
func (d *Driver) lookUpBranches(c *sched.Command, steps []sched.Step) error {
	c.BranchCommits = map[string]string{}
	c.AddedWork = map[string]sched.PersonsWork{}
	for _, s := range steps {
		if !s.Stage.GivenUp() {
			continue
		}
		if s.Branch != "" {
			commit, err := d.Repo.ResolveIn(d.worktree, s.Branch)
			if err != nil {
				return err
			}
			c.BranchCommits[s.ID] = commit
		}
		if s.Attempt.Snapshot == "" || !slices.Contains(c.Steps, s.ID) {
			continue
		}
		commit, err := d.Repo.Branch(s.Attempt.Branch)
		if err != nil {
			return err
		}
		if commit != "" && commit != s.Attempt.Snapshot {
			start := sched.Change{Base: s.Attempt.Base, Snapshot: s.Attempt.Snapshot}
			c.AddedWork[s.ID], err = PersonsWork(d.Repo, start, commit, commit, d.state.Progress().Tip)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Driver) whyCannotLand() (string, error) {
	local, err := d.Repo.Branch(d.row.Target)
	if err != nil {
		return "", err
	}
	if _, isRemote := d.Repo.RemoteBranchNamed(d.row.Target); local == "" && !isRemote {
		return fmt.Sprintf("there is no local branch %s to land on: merge %s yourself", d.row.Target, d.row.Branch), nil
	}
	if refusal := d.Repo.CheckCommitting(d.row.Base); refusal != nil {
		return refusal.Error(), nil
	}
	return "", nil
}

// newSteps returns the steps that a command adds to a run, or why the run's plan
// would not be valid with them.
func newSteps(details stored.CommandDetails, old []sched.Step) (added []sched.Step, refusal string) {
	var whole plan.Plan
	for _, s := range old {
		whole.Steps = append(whole.Steps, s.Step)
	}
	whole.Steps = append(whole.Steps, details.Steps...)
	if err := whole.Validate(); err != nil {
		return nil, err.Error()
	}
	added = sched.NewSteps(&plan.Plan{Steps: details.Steps})
	aliases := store.Aliases(slices.Concat(sched.IDs(old), sched.IDs(added)))
	for _, s := range sched.Pointers(added) {
		s.Alias = aliases[s.ID]
		if len(details.Undoes) > 0 {
			s.Undoes = details.Undoes
			s.Next.Work = details.Work.Change
			s.Next.Existing = &sched.ExistingWork{From: "an undo"}
			s.Attempt.Exit = &work.Exit{Ran: "an undo"}
		}
	}
	return added, ""
}

// problemWithEdit says why the run's plan would not be valid after an edit.
func problemWithEdit(old []sched.Step, edit sched.Edit, added []sched.Step) string {
	revised := map[string]plan.Step{}
	for _, revision := range edit.Revisions {
		revised[revision.ID] = revision.Step
	}
	var whole plan.Plan
	for _, s := range slices.Concat(old, added) {
		step, isRevised := revised[s.ID]
		if !isRevised {
			step = s.Step
		}
		whole.Steps = append(whole.Steps, step)
	}
	if err := whole.Validate(); err != nil {
		return "the run cannot take the edit: " + err.Error()
	}
	return ""
}

// PersonsWork describes the commit in which a person has gone on from some work.
// Their own commits end at lastOwn. They may have merged the run's tip meanwhile.
func PersonsWork(repo *worktree.Repo, start sched.Change, lastOwn, commit, tip string) (sched.PersonsWork, error) {
	base, err := repo.NewerBase(start.Base, commit, tip)
	if err != nil {
		return sched.PersonsWork{}, err
	}
	author, err := repo.AuthorSince(start.Snapshot, lastOwn)
	return sched.PersonsWork{Change: sched.Change{Base: base, Snapshot: commit}, Author: author}, err
}

// CheckCommand returns why the run cannot apply a stored command, or "" if it can.
func (d *Driver) CheckCommand(row store.Command) (refusal string, err error) {
	command, err := d.readCommand(row)
	if err != nil {
		return "", err
	}
	return d.state.ValidateCommand(command), nil
}
