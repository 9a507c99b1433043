package store

import (
	"errors"

	"github.com/ralph-squad/ralph/internal/database"
)

// PullRequest records what has been pushed and opened for a run.
type PullRequest struct {
	Run string
	// Branch is the branch on the remote.
	Branch string
	// Pushed is the commit that we last pushed to Branch.
	Pushed string
	// URL is empty until the pull request is known to exist.
	URL string
	// Digest identifies the report that was last written to its description.
	Digest string
}

const pullColumns = "run, branch, pushed, url, digest"

func (p *PullRequest) fields() []any { return []any{&p.Run, &p.Branch, &p.Pushed, &p.URL, &p.Digest} }

// SavePullRequest stores a run's pull request.
func (t *Tx) SavePullRequest(p PullRequest) error {
	const query = "INSERT OR REPLACE INTO pull_requests (" + pullColumns + ") VALUES (?, ?, ?, ?, ?)"
	return t.tx().Exec(query, p.fields()...)
}

// PullRequest returns a run's pull request, or the zero value if it has none.
func (s *Store) PullRequest(run string) (PullRequest, error) {
	const query = "SELECT " + pullColumns + " FROM pull_requests WHERE run = ?"
	p, err := database.One(s.db(), (*PullRequest).fields, query, run)
	if errors.Is(err, ErrNotFound) {
		return PullRequest{}, nil
	}
	return p, err
}
