package store

import "github.com/ralph-squad/ralph/internal/database"

// Webhook is an address to which a request's history is pushed.
type Webhook struct {
	// Seq is never reused, so a webhook that replaces this one has another.
	Seq     int64
	Request string
	ID      string
	// Config is the A2A push configuration as JSON.
	Config string
	// Sent is the Seq of the last message that was pushed or given up on.
	Sent int64
}

const selectWebhooks = "SELECT seq, request, id, config, sent FROM webhooks"

func (w *Webhook) fields() []any { return []any{&w.Seq, &w.Request, &w.ID, &w.Config, &w.Sent} }

// AddWebhook stores a webhook in place of any with its ID, and sets its Seq.
func (t *Tx) AddWebhook(w *Webhook) error {
	const query = "INSERT OR REPLACE INTO webhooks (request, id, config, sent) VALUES (?, ?, ?, ?) RETURNING seq"
	return t.tx().QueryRow(query, w.Request, w.ID, w.Config, w.Sent).Scan(&w.Seq)
}

// AdvanceWebhook stores a webhook's Sent.
func (t *Tx) AdvanceWebhook(w Webhook) error {
	return t.tx().Exec("UPDATE webhooks SET sent = ? WHERE seq = ?", w.Sent, w.Seq)
}

// DeleteWebhook removes a webhook, if it exists.
func (t *Tx) DeleteWebhook(request, id string) error {
	return t.tx().Exec("DELETE FROM webhooks WHERE request = ? AND id = ?", request, id)
}

// HasWebhook reports whether a webhook has been neither removed nor replaced.
func (s *Store) HasWebhook(w Webhook) (bool, error) {
	return database.Exists(s.db(), "SELECT 1 FROM webhooks WHERE seq = ?", w.Seq)
}

// Webhooks returns a request's webhooks.
func (s *Store) Webhooks(request string) ([]Webhook, error) {
	const query = selectWebhooks + " WHERE request = ? ORDER BY seq"
	return database.List(s.db(), (*Webhook).fields, query, request)
}

// ActiveWebhooks returns the webhooks of a repository whose request has not
// ended, or has messages that are not yet pushed.
func (s *Store) ActiveWebhooks(repo string) ([]Webhook, error) {
	const query = selectWebhooks + ` w WHERE EXISTS (
		SELECT 1 FROM requests r WHERE r.id = w.request AND r.repo = ? AND (
			r.state IN (?, ?, ?)
			OR w.sent < (SELECT max(m.seq) FROM a2a_messages m WHERE m.run = 'a2a:' || r.id)))`
	return database.List(s.db(), (*Webhook).fields, query,
		repo, Submitted, Working, InputRequired)
}
