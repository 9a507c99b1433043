package squad

import (
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// openCommands reads the commands that people have left for the run.
func (d *driver) openCommands() ([]sched.Command, error) {
	rows, err := d.db.PendingCommands(d.id)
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
func (d *driver) readCommand(row store.Command) (sched.Command, error) {
	c := sched.Command{
		Seq:   row.Seq,
		Verb:  sched.Verb(row.Verb),
		Steps: row.Tasks,
		Text:  row.Text,
		Shown: text.Line(d.machine.Mask(row.Text), 200),
	}
	steps := d.state.Steps()
	ids := sched.IDs(steps)
	for _, id := range c.Steps {
		if !slices.Contains(ids, id) {
			c.Refusal = d.db.UnknownTask(d.id, id, ids).Error()
			return c, nil
		}
	}
	var err error
	switch c.Verb {
	case sched.Retry:
		c.BranchCommits, err = d.branchCommits(steps)
	case sched.Land:
		c.Refusal, err = d.whyCannotLand()
	}
	return c, err
}

// branchCommits returns where the branch of each step that could be retried is now.
func (d *driver) branchCommits(steps []sched.Step) (map[string]string, error) {
	commits := map[string]string{}
	for _, s := range steps {
		if s.Branch == "" || !s.Stage.GivenUp() {
			continue
		}
		commit, err := d.repo.Resolve(s.Branch)
		if err != nil {
			return nil, err
		}
		commits[s.ID] = commit
	}
	return commits, nil
}

func (d *driver) whyCannotLand() (string, error) {
	target, err := d.repo.Branch(d.row.Target)
	if err != nil {
		return "", err
	}
	if target == "" {
		return fmt.Sprintf("there is no local branch %s to land on: merge %s yourself", d.row.Target, d.row.Branch), nil
	}
	if refusal := d.repo.CheckCommitting(target); refusal != nil {
		return refusal.Error(), nil
	}
	return "", nil
}
