package store

import (
	"math"

	"github.com/ralph-squad/ralph/internal/database"
)

// Usage is what one model call has used. A call that serves several tasks is
// divided among them, with one Usage each.
type Usage struct {
	Run     string
	Task    string
	Attempt int
	// Call tells the calls of one attempt apart: its worker, a review, an update.
	Call         string
	Provider     string
	InputTokens  int64
	CachedTokens int64
	OutputTokens int64
	// CostUSD is nil when the cost is unknown.
	CostUSD *float64
}

const usageColumns = "run, task, attempt, call, provider, input_tokens, cached_tokens, output_tokens, cost_usd"

func (u *Usage) fields() []any {
	return []any{&u.Run, &u.Task, &u.Attempt, &u.Call, &u.Provider,
		&u.InputTokens, &u.CachedTokens, &u.OutputTokens, &u.CostUSD}
}

// SaveUsage stores a call's usage so far. It replaces what was stored for the
// same call, so that nothing is counted twice.
func (t *Tx) SaveUsage(u Usage) error {
	values := u.fields()
	query := "INSERT OR REPLACE INTO usage (" + usageColumns + ") VALUES (" + database.Placeholders(len(values)) + ")"
	return t.tx().Exec(query, values...)
}

// Usages returns the usage of every call of a run.
func (s *Store) Usages(run string) ([]Usage, error) {
	return database.List(s.db(), (*Usage).fields, "SELECT "+usageColumns+" FROM usage WHERE run = ?", run)
}

// TotalCost returns the sum of a run's known costs, in US dollars.
func (s *Store) TotalCost(run string) (float64, error) {
	return database.Value[float64](s.db(), "SELECT total(cost_usd) FROM usage WHERE run = ?", run)
}

// RoundCost removes the floating-point error from a sum of costs.
func RoundCost(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }

// WorkerCall is the Call of the agent's call that does a step's work.
const WorkerCall = "worker"
