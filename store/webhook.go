package store

// Webhook is a place to which a Request's history is pushed.
type Webhook struct {
	// Seq is never used again, also not by a webhook that replaces this one.
	Seq         int64
	Request, ID string
	// Config is the A2A push configuration as JSON.
	Config string
	// Sent is the Seq of the last message that is dealt with.
	Sent int64
}

const selectWebhooks = "SELECT seq, request, id, config, sent FROM webhooks"

func (w *Webhook) fields() []any { return []any{&w.Seq, &w.Request, &w.ID, &w.Config, &w.Sent} }

// AddWebhook stores a webhook in place of any with its ID, and returns its Seq.
func (t *Tx) AddWebhook(w Webhook) (seq int64, err error) {
	err = t.tx.QueryRow("INSERT OR REPLACE INTO webhooks (request, id, config, sent) VALUES (?, ?, ?, ?) RETURNING seq",
		w.Request, w.ID, w.Config, w.Sent).Scan(&seq)
	return seq, err
}

// AdvanceWebhook stores a webhook's Sent.
func (t *Tx) AdvanceWebhook(w Webhook) error {
	_, err := t.exec("UPDATE webhooks SET sent = ? WHERE seq = ?", w.Sent, w.Seq)
	return err
}

// DeleteWebhook removes a webhook, if it exists.
func (t *Tx) DeleteWebhook(request, id string) error {
	_, err := t.exec("DELETE FROM webhooks WHERE request = ? AND id = ?", request, id)
	return err
}

// HasWebhook reports whether a webhook is neither removed nor replaced.
func (s *Store) HasWebhook(w Webhook) (bool, error) {
	return s.exists("SELECT 1 FROM webhooks WHERE seq = ?", w.Seq)
}

// Webhooks returns a request's webhooks.
func (s *Store) Webhooks(request string) ([]Webhook, error) {
	return list(s, (*Webhook).fields, selectWebhooks+" WHERE request = ? ORDER BY seq", request)
}

// OwedWebhooks returns the webhooks of a repository that have more to be sent,
// now or later.
func (s *Store) OwedWebhooks(repo string) ([]Webhook, error) {
	return list(s, (*Webhook).fields, selectWebhooks+` w WHERE EXISTS (SELECT 1 FROM requests r WHERE r.id = w.request AND r.repo = ?
		AND (r.state IN (?, ?, ?) OR w.sent < (SELECT max(m.seq) FROM a2a_messages m WHERE m.run = 'a2a:' || r.id)))`,
		repo, Submitted, Working, InputRequired)
}
