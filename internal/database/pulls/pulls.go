// Package pulls stores which pull request holds a run's work.
package pulls

import (
	"errors"

	"github.com/ralph-squad/ralph/internal/database"
	"github.com/ralph-squad/ralph/store"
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

const columns = "run, branch, pushed, url, digest"

func (p *PullRequest) fields() []any { return []any{&p.Run, &p.Branch, &p.Pushed, &p.URL, &p.Digest} }

// Save stores a run's pull request.
func Save(tx *store.Tx, p PullRequest) error {
	const query = "INSERT OR REPLACE INTO pull_requests (" + columns + ") VALUES (?, ?, ?, ?, ?)"
	return (*database.Tx)(tx).Exec(query, p.fields()...)
}

// Get returns a run's pull request, or the zero value if it has none.
func Get(db *store.Store, run string) (PullRequest, error) {
	const query = "SELECT " + columns + " FROM pull_requests WHERE run = ?"
	p, err := database.One((*database.DB)(db), (*PullRequest).fields, query, run)
	if errors.Is(err, store.ErrNotFound) {
		return PullRequest{}, nil
	}
	return p, err
}
