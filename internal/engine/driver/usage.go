package driver

import (
	"time"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// usageInterval is the least time between two writes of a call's growing usage.
const usageInterval = time.Second

// Meter stores the usage of one call as it grows, so that a crash loses little of it.
type Meter struct {
	db  *store.Store
	run string
	// call tells this call from the others of the same attempts.
	call     string
	provider string
	// steps share the usage evenly, so that it counts once.
	steps    []sched.Step
	lastSave time.Time
}

// NewMeter returns the meter of a call for some steps.
func (e *Engine) NewMeter(call, provider string, steps []sched.Step) *Meter {
	return &Meter{db: e.DB, run: e.ID, call: call, provider: provider, steps: steps}
}

// onEvent stores the usage that an event of the call carries, if any.
func (m *Meter) onEvent(event work.Event) error {
	switch {
	case event.FinalUsage != nil:
		return m.save(*event.FinalUsage)
	case event.Usage != nil && time.Since(m.lastSave) >= usageInterval:
		m.lastSave = time.Now()
		_ = m.save(*event.Usage) // the final usage tries again, and reports
	}
	return nil
}

func (m *Meter) save(usage provider.Usage) error {
	if len(m.steps) == 0 {
		return nil
	}
	return m.db.Write(func(tx *store.Tx) error {
		for i, s := range m.steps {
			row := store.Usage{
				Run:          m.run,
				Task:         s.ID,
				Attempt:      s.Attempt.Number,
				Call:         m.call,
				Provider:     m.provider,
				InputTokens:  m.share(usage.InputTokens, i),
				CachedTokens: m.share(usage.CachedTokens, i),
				OutputTokens: m.share(usage.OutputTokens, i),
			}
			if usage.CostUSD != nil {
				row.CostUSD = new(*usage.CostUSD / float64(len(m.steps)))
			}
			if err := tx.SaveUsage(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// share returns one step's part of some tokens. The first steps take the remainder.
func (m *Meter) share(tokens int64, index int) int64 {
	steps := int64(len(m.steps))
	share := tokens / steps
	if int64(index) < tokens%steps {
		share++
	}
	return share
}
