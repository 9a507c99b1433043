package squad

import (
	"encoding/json"
	"fmt"

	"github.com/ralph-squad/ralph/squad/plan"
)

// Plan returns a run's own copy of its plan. Its text has no secrets masked.
func (s *Squad) Plan(run string) (*plan.Plan, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	encoded, err := s.db.Plan(record.ID)
	if err != nil {
		return nil, err
	}
	p := new(plan.Plan)
	if err := json.Unmarshal([]byte(encoded), p); err != nil {
		return nil, fmt.Errorf("read the plan of run %s: %w", record.ID, err)
	}
	return p, nil
}
