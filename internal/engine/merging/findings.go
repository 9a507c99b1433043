package merging

import (
	"context"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/mending"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file has package mending judge the steps of a stack that mend findings.

func (m *merge) mending(built stack) mending.Stack {
	s := mending.Stack{Inquiry: m.inquiry, Base: built.base, Done: m.complete, AtOnce: m.request.FreeChecks}
	for _, l := range built.layers {
		if l.isNew() {
			s.Layers = append(s.Layers, mending.Layer{Step: l.step, Commit: l.commit})
		} else if len(s.Layers) == 0 {
			s.Base = l.commit
		}
	}
	return s
}

// judgeFindings returns nil unless a checker's report keeps a stack from being completed.
func (m *merge) judgeFindings(ctx context.Context, built stack) (queue.Event, error) {
	verdict, err := m.mending(built).Judge(ctx)
	switch {
	case verdict.Passes() || err != nil:
		return nil, err
	case verdict.Block.Kind == queue.Unsteady:
		return queue.Unexplained{Block: verdict.Block}, nil
	case verdict.Block.IsSet():
		return queue.Blocked{Block: verdict.Block}, nil
	}
	blamed := queue.Blamed{AtFault: verdict.Searched}
	for id, failure := range verdict.Refused {
		m.own(id).refusal = sched.MergeRefusal{Failure: failure}
		blamed.IDs = append(blamed.IDs, m.own(id).ID)
	}
	return blamed, nil
}

// storeReportsAsEvidence adds to the checks of a stack's new steps that their files have no findings.
func (m *merge) storeReportsAsEvidence(built stack) error {
	var checks []store.Check
	now := time.Now()
	for _, l := range built.withMembers().newLayers() {
		if l.step.Mends != nil {
			command := "no findings in its files: " + m.Machine.Mask(l.step.Mends.Command)
			result := work.CommandResult{Command: command, Started: now, Ended: now}
			checks = append(checks, evidence.Row(m.run.ID, l.step.Purpose(), store.StageMerge, built.top(), result))
		}
	}
	if len(checks) == 0 {
		return nil
	}
	return m.DB.Write(func(tx *store.Tx) error { return tx.AddChecks(checks) })
}
