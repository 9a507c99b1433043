package squad

import "errors"

// Recent is List for the newest runs whose ids start with prefix. A limit of 0 is none.
func (s *Squad) Recent(prefix string, limit int) ([]*Status, error) {
	if limit < 0 {
		return nil, errors.New("the limit cannot be negative")
	}
	runs, err := s.db.ListedRuns(s.repo.Common, prefix, limit)
	if err != nil {
		return nil, err
	}
	all := make([]*Status, len(runs))
	for i, run := range runs {
		all[i], err = s.status(run)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
