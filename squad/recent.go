package squad

import (
	"errors"

	"github.com/ralph-squad/ralph/store"
)

// Recent is List for the newest runs whose ids start with prefix. A limit of 0 is none.
func (s *Squad) Recent(prefix string, limit int) ([]*Status, error) {
	return s.describeRuns(prefix, limit, s.status)
}

// Outlines is a quicker Recent. It leaves out warnings, flakes, known failures, causes,
// actions and the pull request, and each step's proof, doubts and worker.
func (s *Squad) Outlines(prefix string, limit int) ([]*Status, error) {
	return s.describeRuns(prefix, limit, s.outline)
}

func (s *Squad) describeRuns(prefix string, limit int, describe func(store.Run) (*Status, error)) ([]*Status, error) {
	if limit < 0 {
		return nil, errors.New("the limit cannot be negative")
	}
	runs, err := s.db.ListedRuns(s.repo.Common, prefix, limit)
	if err != nil {
		return nil, err
	}
	all := make([]*Status, len(runs))
	for i, run := range runs {
		all[i], err = describe(run)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
