package merging

import (
	"context"

	"github.com/ralph-squad/ralph/internal/engine/leak"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// findSecrets returns nil unless a stack adds a secret that nobody has approved. Each step
// has been searched by itself, but regenerated files have not, and the secrets may be new.
func (m *merge) findSecrets(ctx context.Context, built stack) (queue.Event, error) {
	between := func(below, commit string) (leak.Found, error) {
		if below == commit {
			return leak.Found{}, nil
		}
		return leak.Find(ctx, m.Repo, m.Machine.Secrets(), leak.Work{Base: below, Snapshot: commit, History: commit})
	}
	inAll, err := between(built.base, built.top())
	if len(inAll.Leaks) == 0 || err != nil {
		return nil, err
	}
	for at, l := range built.layers {
		found, err := between(built.commitAt(at-1), l.commit)
		if err != nil {
			return nil, err
		}
		doubt := found.Doubt()
		switch {
		case len(found.Leaks) == 0 || l.step.HasApproved(doubt):
		case l.isNew():
			l.refusal = sched.MergeRefusal{Findings: sched.Findings{Doubts: []sched.Doubt{doubt}}}
			return queue.Blamed{IDs: []queue.ID{l.ID}}, nil
		case !l.step.Attempt.Findings.Has(sched.Secret):
			// A complete step cannot be held.
			return queue.Blocked{Block: queue.Block{Kind: queue.Obstructed, Reason: doubt.Warning(l.step.ID)}}, nil
		}
	}
	return nil, nil
}
