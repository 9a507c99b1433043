package store

// Usage is what one model call, or one task's share of it, has used.
type Usage struct {
	Run, Task string
	Attempt   int
	// Call tells apart the calls of one attempt: its worker, a review, an update.
	Call                                    string
	Provider                                string
	InputTokens, CachedTokens, OutputTokens int64
	// CostUSD is nil when the cost is unknown.
	CostUSD *float64
}

const usageColumns = "run, task, attempt, call, provider, input_tokens, cached_tokens, output_tokens, cost_usd"

func (u *Usage) fields() []any {
	return []any{&u.Run, &u.Task, &u.Attempt, &u.Call, &u.Provider, &u.InputTokens, &u.CachedTokens, &u.OutputTokens, &u.CostUSD}
}

// SaveUsage stores a call's usage so far. It replaces what was stored for the
// same call, so that nothing is counted twice.
func (t *Tx) SaveUsage(u Usage) error {
	_, err := t.exec("INSERT OR REPLACE INTO usage ("+usageColumns+") VALUES ("+marks(len(u.fields()))+")", u.fields()...)
	return err
}

// Usages returns the usage of every call of a run.
func (s *Store) Usages(run string) ([]Usage, error) {
	return list(s, (*Usage).fields, "SELECT "+usageColumns+" FROM usage WHERE run = ?", run)
}

// Spent returns the sum of a run's known costs.
func (s *Store) Spent(run string) (float64, error) {
	return one(s, func(sum *float64) []any { return []any{sum} }, "SELECT total(cost_usd) FROM usage WHERE run = ?", run)
}
