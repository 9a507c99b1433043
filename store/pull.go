package store

import "errors"

// PullRequest is how far a run's work has come on its way to a pull request.
type PullRequest struct {
	Run string
	// Branch is the branch on the remote, and Pushed the commit that we last put there.
	Branch, Pushed string
	// URL is empty until the pull request is known to exist.
	URL string
	// Digest identifies the report that it was last given.
	Digest string
}

func (p *PullRequest) fields() []any { return []any{&p.Run, &p.Branch, &p.Pushed, &p.URL, &p.Digest} }

// SavePullRequest stores a run's PullRequest.
func (t *Tx) SavePullRequest(p PullRequest) error {
	_, err := t.exec("INSERT OR REPLACE INTO pull_requests (run, branch, pushed, url, digest) VALUES (?, ?, ?, ?, ?)", p.fields()...)
	return err
}

// PullRequest returns that of a run, or the zero value.
func (s *Store) PullRequest(run string) (PullRequest, error) {
	p, err := one(s, (*PullRequest).fields, "SELECT run, branch, pushed, url, digest FROM pull_requests WHERE run = ?", run)
	if errors.Is(err, ErrNotFound) {
		return PullRequest{}, nil
	}
	return p, err
}
