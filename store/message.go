package store

import (
	"time"

	"github.com/google/uuid"

	"github.com/ralph-squad/ralph/internal/database"
)

// Kind says what a message reports. Package squad lists the kinds that a run's events have.
type Kind string

// Some kinds of message about one task.
const (
	KindStarted   Kind = "started"
	KindEvidence  Kind = "evidence"
	KindCompleted Kind = "completed"
	KindReceipt   Kind = "receipt"
	KindUpdate    Kind = "update"

	kindFix Kind = "fix"
)

// The kinds of message about a whole run.
const (
	KindRun     Kind = "run"
	KindMerge   Kind = "merge"
	KindLanded  Kind = "landed"
	KindWarning Kind = "warning"
)

// Message is an entry in a run's history, in the form of an A2A message. To learn
// where a task stands, read the Task and not its messages.
type Message struct {
	// Seq orders the messages. The store sets it.
	Seq int64
	// ID is the A2A message id. AddMessage makes one if it is empty.
	ID  string
	Run string
	// Task is empty for a message about the whole run.
	Task    string
	Attempt int
	Kind    Kind
	// State is the task's state after the message.
	State State
	// Text is the message's text part.
	Text string
	// Body is the whole A2A message as JSON, where it holds more than Text.
	Body string
	At   time.Time
}

func (m *Message) fields() []any {
	return []any{&m.Seq, &m.ID, &m.Run, &m.Task, &m.Attempt, &m.Kind, &m.State, &m.Text, database.Time(&m.At), &m.Body}
}

const messageColumns = "seq, id, run, task, attempt, kind, state, text, at"

// AddMessage appends a message to its run's history. A zero At means now.
func (t *Tx) AddMessage(m Message) error {
	if m.ID == "" {
		m.ID = uuid.NewString()
	}
	if m.At.IsZero() {
		m.At = time.Now()
	}
	withoutSeq := m.fields()[1:]
	return t.tx().Insert("a2a_messages", "id, run, task, attempt, kind, state, text, at, body", withoutSeq...)
}

// Messages returns a run's messages after the given Seq, without their Body.
func (s *Store) Messages(run string, after int64) ([]Message, error) {
	return database.List(s.db(), (*Message).fields,
		"SELECT "+messageColumns+", '' FROM a2a_messages WHERE run = ? AND seq > ? ORDER BY seq", run, after)
}

// Warnings returns the warnings that a run has given.
func (s *Store) Warnings(run string) ([]Message, error) {
	return database.List(s.db(), (*Message).fields,
		"SELECT "+messageColumns+", '' FROM a2a_messages INDEXED BY a2a_messages_by_task "+
			"WHERE run = ? AND task = '' AND kind = ? ORDER BY seq", run, KindWarning)
}

// LatestMessage returns a task's newest message of one kind, with its Body.
func (s *Store) LatestMessage(run, task string, kind Kind) (Message, error) {
	const query = "SELECT " + messageColumns + ", body FROM a2a_messages " +
		"WHERE run = ? AND task = ? AND kind = ? ORDER BY seq DESC LIMIT 1"
	return database.One(s.db(), (*Message).fields, query, run, task, kind)
}

// LastSeq returns the Seq of a run's newest message, or 0.
func (s *Store) LastSeq(run string) (int64, error) {
	return database.Value[int64](s.db(), "SELECT coalesce(max(seq), 0) FROM a2a_messages WHERE run = ?", run)
}
