package store

import (
	"errors"
	"fmt"
	"time"
)

// The kinds of message that a Request's history holds besides its receipts and
// updates. KindStarted, with no text, marks where its work began.
const (
	KindCaller Kind = "caller"
	// KindReply hands the turn back to the caller.
	KindReply Kind = "reply"
)

// Request is a task that a caller has sent over A2A. Its ID is that of its run.
type Request struct {
	Seq               int64
	ID, Repo, Context string
	// Opening is the id of the caller's first message.
	Opening string
	// State is what the caller was last told. It follows the run's tasks.
	State State
	// Owner goes up by one whenever the request changes hands. Every write names it.
	Owner int
	// Step and Attempt say what the caller's latest message answers, if anything.
	Step    string
	Attempt int
	// Canceling is set from the moment that the caller cancels.
	Canceling bool
	Updated   time.Time
}

// Feed returns the feed of the request's owner. Its Run names the request's history.
func (r Request) Feed() Feed { return Feed{Run: "a2a:" + r.ID, Owner: r.Owner} }

const requestColumns = "id, repo, context, opening, state, owner, step, attempt, canceling, updated"

func (r *Request) fields() []any {
	return []any{&r.Seq, &r.ID, &r.Repo, &r.Context, &r.Opening, &r.State, &r.Owner, &r.Step, &r.Attempt,
		&r.Canceling, stamp{&r.Updated}}
}

// AddRequest stores a new request.
func (t *Tx) AddRequest(r Request) error {
	values := r.fields()[1:]
	_, err := t.exec("INSERT INTO requests ("+requestColumns+") VALUES ("+marks(len(values))+")", values...)
	return err
}

// SaveRequest stores a request that has not ended, provided that owner still
// has it. It is completed only if verification has completed all its steps.
func (t *Tx) SaveRequest(r Request, owner int) error {
	if r.State == Completed {
		var verified bool
		if err := t.tx.QueryRow("SELECT coalesce(min(state = ?), 0) FROM tasks WHERE run = ?", Completed, r.ID).Scan(&verified); err != nil {
			return err
		} else if !verified {
			return fmt.Errorf("task %s: only verification of every step completes a task", r.ID)
		}
	}
	changed, err := t.exec(`UPDATE requests SET state = ?, owner = ?, step = ?, attempt = ?, canceling = ?, updated = ?
		WHERE id = ? AND owner = ? AND state IN (?, ?, ?)`,
		r.State, r.Owner, r.Step, r.Attempt, r.Canceling, stamp{&r.Updated}, r.ID, owner, Submitted, Working, InputRequired)
	if err == nil && changed == 0 {
		return fmt.Errorf("task %s: %w", r.ID, ErrStale)
	}
	return err
}

const selectRequests = "SELECT seq, " + requestColumns + " FROM requests WHERE repo = ?"

// Request returns a repository's request with exactly this id.
func (s *Store) Request(repo, id string) (Request, error) {
	return one(s, (*Request).fields, selectRequests+" AND id = ?", repo, id)
}

// RequestOpenedBy returns the request that began with a message.
func (s *Store) RequestOpenedBy(repo, message string) (Request, error) {
	return one(s, (*Request).fields, selectRequests+" AND opening = ?", repo, message)
}

// OpenRequests returns the requests that have not ended, oldest first.
func (s *Store) OpenRequests(repo string) ([]Request, error) {
	return list(s, (*Request).fields, selectRequests+" AND state IN (?, ?, ?) ORDER BY seq", repo, Submitted, Working, InputRequired)
}

// RequestFilter chooses a page of requests. A zero field chooses all.
type RequestFilter struct {
	Context string
	State   State
	Since   time.Time
	// After is the last request of the page before. Its Updated and Seq count.
	After Request
	Limit int
}

// Requests returns a page of requests, the latest to change first, and how many
// there are on all pages.
func (s *Store) Requests(repo string, f RequestFilter) (page []Request, total int, err error) {
	const chosen = " AND ?2 IN ('', context) AND ?3 IN ('', state) AND updated >= ?4"
	args := []any{repo, f.Context, f.State, stamp{&f.Since}}
	total, countErr := one(s, func(n *int) []any { return []any{n} }, "SELECT count(*) FROM requests WHERE repo = ?1"+chosen, args...)
	page, err = list(s, (*Request).fields, "SELECT seq, "+requestColumns+" FROM requests WHERE repo = ?1"+chosen+
		" AND (?6 = 0 OR (updated, seq) < (?5, ?6)) ORDER BY updated DESC, seq DESC LIMIT ?7",
		append(args, stamp{&f.After.Updated}, f.After.Seq, f.Limit)...)
	return page, total, errors.Join(countErr, err)
}

// History returns a request's messages after the given Seq, whole.
func (s *Store) History(r Request, after int64) ([]Message, error) {
	return list(s, (*Message).fields,
		"SELECT "+messageColumns+", body FROM a2a_messages WHERE run = ? AND seq > ? ORDER BY seq", r.Feed().Run, after)
}
