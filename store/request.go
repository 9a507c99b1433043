package store

import (
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// This file stores the tasks that callers send to the A2A server, with
// their history and their webhooks.

// The kinds of message that only a request's history has. It also holds receipts,
// updates, and a KindStarted without text where the work began.
const (
	// KindCaller is a message from the caller.
	KindCaller Kind = "caller"
	// KindReply is the server's result or question, after which it is the caller's turn.
	KindReply Kind = "reply"
)

// Request is a task that a caller has sent over A2A.
type Request struct {
	Seq int64
	// ID is also the id of the request's run.
	ID   string
	Repo string
	// Context is the A2A context id.
	Context string
	// FirstMessage is the id of the caller's first message.
	FirstMessage string
	// State is what the caller was last told. It follows the run's tasks.
	State State
	// Owner goes up by one whenever the request gets a new owner. A write by an earlier owner is refused.
	Owner int
	// Step and Attempt identify the step that the caller was last asked about, if any.
	Step    string
	Attempt int
	// Canceling is set from the moment that the caller cancels.
	Canceling bool
	Updated   time.Time
}

// HistoryID returns the value of Message.Run in the request's history.
func (r Request) HistoryID() string { return "a2a:" + r.ID }

// Feed returns the feed of the request's current owner.
func (r Request) Feed() Feed { return Feed{Run: r.HistoryID(), Owner: r.Owner} }

const (
	requestColumns = "id, repo, context, opening, state, owner, step, attempt, canceling, updated"
	selectRequests = "SELECT seq, " + requestColumns + " FROM requests WHERE repo = ?"
)

func (r *Request) fields() []any {
	return []any{&r.Seq, &r.ID, &r.Repo, &r.Context, &r.FirstMessage, &r.State, &r.Owner, &r.Step, &r.Attempt,
		&r.Canceling, database.Time(&r.Updated)}
}

// AddRequest stores a new request.
func (t *Tx) AddRequest(r Request) error {
	withoutSeq := r.fields()[1:]
	return t.tx().Insert("requests", requestColumns, withoutSeq...)
}

// SaveRequest stores a request. It returns ErrStale if the stored request has ended,
// or if its Owner is not owner. It refuses the state Completed unless every step is completed.
func (t *Tx) SaveRequest(r Request, owner int) error {
	if r.State == Completed {
		const query = "SELECT coalesce(min(state = ?), 0) FROM tasks WHERE run = ?"
		var allCompleted bool
		if err := t.tx().QueryRow(query, Completed, r.ID).Scan(&allCompleted); err != nil {
			return err
		}
		if !allCompleted {
			return fmt.Errorf("task %s: only verification of every step completes a task", r.ID)
		}
	}
	const query = `UPDATE requests SET state = ?, owner = ?, step = ?, attempt = ?, canceling = ?, updated = ?
		WHERE id = ? AND owner = ? AND state IN (?, ?, ?)`
	changed, err := t.tx().Change(query,
		r.State, r.Owner, r.Step, r.Attempt, r.Canceling, database.Time(&r.Updated),
		r.ID, owner, Submitted, Working, InputRequired)
	if err == nil && !changed {
		return fmt.Errorf("task %s: %w", r.ID, ErrStale)
	}
	return err
}

// Request returns a repository's request with exactly this id.
func (s *Store) Request(repo, id string) (Request, error) {
	return database.One(s.db(), (*Request).fields, selectRequests+" AND id = ?", repo, id)
}

// RequestByFirstMessage returns the request that began with the message of this id.
func (s *Store) RequestByFirstMessage(repo, message string) (Request, error) {
	return database.One(s.db(), (*Request).fields, selectRequests+" AND opening = ?", repo, message)
}

// UnfinishedRequests returns the requests that have not ended, oldest first.
func (s *Store) UnfinishedRequests(repo string) ([]Request, error) {
	const query = selectRequests + " AND state IN (?, ?, ?) ORDER BY seq"
	return database.List(s.db(), (*Request).fields, query,
		repo, Submitted, Working, InputRequired)
}

// RequestFilter chooses a page of requests. Context, State and Since match every request when they are zero.
type RequestFilter struct {
	Context string
	State   State
	Since   time.Time
	// After is the last request of the previous page. Only its Updated and Seq are used.
	After Request
	Limit int
}

// RequestPage returns a page of requests, the most recently changed first, and how many
// there are on all pages.
func (s *Store) RequestPage(repo string, f RequestFilter) (page []Request, total int, err error) {
	const matching = " FROM requests WHERE repo = ?1 AND ?2 IN ('', context) AND ?3 IN ('', state) AND updated >= ?4"
	args := []any{repo, f.Context, f.State, database.Time(&f.Since)}
	total, err = database.Value[int](s.db(), "SELECT count(*)"+matching, args...)
	if err != nil {
		return nil, 0, err
	}
	const query = "SELECT seq, " + requestColumns + matching +
		" AND (?6 = 0 OR (updated, seq) < (?5, ?6)) ORDER BY updated DESC, seq DESC LIMIT ?7"
	args = append(args, database.Time(&f.After.Updated), f.After.Seq, f.Limit)
	page, err = database.List(s.db(), (*Request).fields, query, args...)
	return page, total, err
}

// RequestHistory returns a request's messages after the given Seq, with their Body.
func (s *Store) RequestHistory(r Request, after int64) ([]Message, error) {
	const query = "SELECT seq, id, run, kind, state, text, at, body " +
		"FROM a2a_messages WHERE run = ? AND seq > ? ORDER BY seq"
	fields := func(m *Message) []any {
		return []any{&m.Seq, &m.ID, &m.Run, &m.Kind, &m.State, &m.Text, database.Time(&m.At), &m.Body}
	}
	return database.List(s.db(), fields, query, r.HistoryID(), after)
}
