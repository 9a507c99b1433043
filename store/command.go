package store

import "github.com/ralph-squad/ralph/internal/database"

// Verb is what a Command asks for, such as "answer" or "retry".
type Verb string

// The verbs that a run heeds before it has begun.
const (
	VerbApprove Verb = "approve"
	VerbCancel  Verb = "cancel"
)

// Command is a person's request to a run. The process that drives the run carries it out.
type Command struct {
	// Seq identifies the command. A later command has a higher one.
	Seq  int64
	Run  string
	Verb Verb
	// Tasks holds the ids of the tasks that the person named.
	Tasks []string
	// Asked, if set, holds for each of them what it asked when the person read it.
	Asked []string
	// Text is what the person wrote, such as an answer.
	Text string
	// Done is set once the command has been carried out or refused.
	Done bool
	// Refusal says why the command was refused, if it was.
	Refusal string
}

const selectCommands = "SELECT seq, run, verb, tasks, asked, text, done, refusal FROM orders"

func (c *Command) fields() []any {
	return []any{&c.Seq, &c.Run, &c.Verb, database.Strings(&c.Tasks), database.Strings(&c.Asked),
		&c.Text, &c.Done, &c.Refusal}
}

// AddCommand stores a command and returns its Seq.
func (t *Tx) AddCommand(c Command) (seq int64, err error) {
	const query = "INSERT INTO orders (run, verb, tasks, asked, text) VALUES (?, ?, ?, ?, ?) RETURNING seq"
	row := t.tx().QueryRow(query, c.Run, c.Verb, database.Strings(&c.Tasks), database.Strings(&c.Asked), c.Text)
	err = row.Scan(&seq)
	return seq, err
}

// FinishCommand marks a command as done. refusal is empty if it was carried out.
func (t *Tx) FinishCommand(seq int64, refusal string) error {
	return t.tx().Exec("UPDATE orders SET done = 1, refusal = ? WHERE seq = ?", refusal, seq)
}

// Command returns the command with this Seq.
func (s *Store) Command(seq int64) (Command, error) {
	return database.One(s.db(), (*Command).fields, selectCommands+" WHERE seq = ?", seq)
}

// PendingCommands returns a run's commands that are not done, oldest first.
func (s *Store) PendingCommands(run string) ([]Command, error) {
	return database.List(s.db(), (*Command).fields, selectCommands+" WHERE run = ? AND done = 0 ORDER BY seq", run)
}
