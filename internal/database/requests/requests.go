// Package requests stores the tasks that callers send to the A2A server, with
// their history and their webhooks.
package requests

import (
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/database"
	"github.com/ralph-squad/ralph/internal/database/feeds"
	"github.com/ralph-squad/ralph/store"
)

// The kinds of message that only a request's history has. It also holds receipts,
// updates, and a store.KindStarted without text where the work began.
const (
	// KindCaller is a message from the caller.
	KindCaller store.Kind = "caller"
	// KindReply is the server's result or question, after which it is the caller's turn.
	KindReply store.Kind = "reply"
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
	State store.State
	// Owner goes up by one whenever the request gets a new owner. A write by an earlier owner is refused.
	Owner int
	// Step and Attempt identify the step that the caller was last asked about, if any.
	Step    string
	Attempt int
	// Canceling is set from the moment that the caller cancels.
	Canceling bool
	Updated   time.Time
}

// HistoryID returns the value of store.Message.Run in the request's history.
func (r Request) HistoryID() string { return "a2a:" + r.ID }

// Feed returns the feed of the request's current owner.
func (r Request) Feed() feeds.Feed { return feeds.Feed{Run: r.HistoryID(), Owner: r.Owner} }

const (
	columns      = "id, repo, context, opening, state, owner, step, attempt, canceling, updated"
	selectInRepo = "SELECT seq, " + columns + " FROM requests WHERE repo = ?"
)

func (r *Request) fields() []any {
	return []any{&r.Seq, &r.ID, &r.Repo, &r.Context, &r.FirstMessage, &r.State, &r.Owner, &r.Step, &r.Attempt,
		&r.Canceling, database.Time(&r.Updated)}
}

// Add stores a new request.
func Add(tx *store.Tx, r Request) error {
	withoutSeq := r.fields()[1:]
	return (*database.Tx)(tx).Insert("requests", columns, withoutSeq...)
}

// Save stores a request. It returns store.ErrStale if the stored request has ended,
// or if its Owner is not owner. It refuses the state Completed unless every step is completed.
func Save(tx *store.Tx, r Request, owner int) error {
	if r.State == store.Completed {
		const query = "SELECT coalesce(min(state = ?), 0) FROM tasks WHERE run = ?"
		var allCompleted bool
		if err := (*database.Tx)(tx).QueryRow(query, store.Completed, r.ID).Scan(&allCompleted); err != nil {
			return err
		}
		if !allCompleted {
			return fmt.Errorf("task %s: only verification of every step completes a task", r.ID)
		}
	}
	const query = `UPDATE requests SET state = ?, owner = ?, step = ?, attempt = ?, canceling = ?, updated = ?
		WHERE id = ? AND owner = ? AND state IN (?, ?, ?)`
	changed, err := (*database.Tx)(tx).Change(query,
		r.State, r.Owner, r.Step, r.Attempt, r.Canceling, database.Time(&r.Updated),
		r.ID, owner, store.Submitted, store.Working, store.InputRequired)
	if err == nil && !changed {
		return fmt.Errorf("task %s: %w", r.ID, store.ErrStale)
	}
	return err
}

// Get returns a repository's request with exactly this id.
func Get(db *store.Store, repo, id string) (Request, error) {
	return database.One((*database.DB)(db), (*Request).fields, selectInRepo+" AND id = ?", repo, id)
}

// ByFirstMessage returns the request that began with the message of this id.
func ByFirstMessage(db *store.Store, repo, message string) (Request, error) {
	return database.One((*database.DB)(db), (*Request).fields, selectInRepo+" AND opening = ?", repo, message)
}

// Unfinished returns the requests that have not ended, oldest first.
func Unfinished(db *store.Store, repo string) ([]Request, error) {
	const query = selectInRepo + " AND state IN (?, ?, ?) ORDER BY seq"
	return database.List((*database.DB)(db), (*Request).fields, query,
		repo, store.Submitted, store.Working, store.InputRequired)
}

// Filter chooses a page of requests. Context, State and Since match every request when they are zero.
type Filter struct {
	Context string
	State   store.State
	Since   time.Time
	// After is the last request of the previous page. Only its Updated and Seq are used.
	After Request
	Limit int
}

// Page returns a page of requests, the most recently changed first, and how many
// there are on all pages.
func Page(db *store.Store, repo string, f Filter) (page []Request, total int, err error) {
	const matching = " FROM requests WHERE repo = ?1 AND ?2 IN ('', context) AND ?3 IN ('', state) AND updated >= ?4"
	args := []any{repo, f.Context, f.State, database.Time(&f.Since)}
	total, err = database.Value[int]((*database.DB)(db), "SELECT count(*)"+matching, args...)
	if err != nil {
		return nil, 0, err
	}
	const query = "SELECT seq, " + columns + matching +
		" AND (?6 = 0 OR (updated, seq) < (?5, ?6)) ORDER BY updated DESC, seq DESC LIMIT ?7"
	args = append(args, database.Time(&f.After.Updated), f.After.Seq, f.Limit)
	page, err = database.List((*database.DB)(db), (*Request).fields, query, args...)
	return page, total, err
}

// History returns a request's messages after the given Seq, with their Body.
func History(db *store.Store, r Request, after int64) ([]store.Message, error) {
	const query = "SELECT seq, id, run, kind, state, text, at, body " +
		"FROM a2a_messages WHERE run = ? AND seq > ? ORDER BY seq"
	fields := func(m *store.Message) []any {
		return []any{&m.Seq, &m.ID, &m.Run, &m.Kind, &m.State, &m.Text, database.Time(&m.At), &m.Body}
	}
	return database.List((*database.DB)(db), fields, query, r.HistoryID(), after)
}
