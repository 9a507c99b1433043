package merging

import (
	"context"
	"errors"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// This file holds work that passed under other settings to those of today.

var errNewChecks = errors.New("the config has other checks")

// checkTipAgain checks a tip that an earlier driver has made, unless that had the same gate and
// set-up. It returns a block if the tip fails.
func (m *merge) checkTipAgain(ctx context.Context) (queue.Block, error) {
	tip := m.run.Tip
	if tip == m.gatedTip || len(m.Config.WholeGate())+len(m.Config.Setup) == 0 {
		return queue.Block{}, nil
	}
	if passed, err := m.Checks.History.HasPass(tip); passed || err != nil {
		return queue.Block{}, err
	}
	if err := m.log(store.KindMerge, "checking %s again before it lands", text.ShortCommit(tip)); err != nil {
		return queue.Block{}, err
	}
	suites := slices.Insert(acceptances(sched.Binding(m.completeSteps())), 0, m.gate(stack{base: m.run.Landed}))
	verdict, err := m.inquiry.Run(ctx, m.inquiry.InCleanRoom(tip, evidence.All, suites...))
	if err := errors.Join(err, m.storeChecks()); verdict.Failure == nil || err != nil {
		return queue.Block{}, err
	}
	reason := "the run's work does not pass the checks as they are now: " + verdict.Failure.Brief() +
		"\nTo have it mended, run the plan again."
	return queue.Block{Kind: queue.TipUnfit, Reason: reason}, m.log(store.KindMerge, "not landed: %s", reason)
}

// findProtected blames the new work that changes a path which has been protected since it passed by itself.
func (m *merge) findProtected(built stack) queue.Blamed {
	var blamed queue.Blamed
	for _, l := range built.newLayers() {
		isFree := func(file string) bool { return !glob.Match(m.Config.Protect, file) }
		if files := slices.DeleteFunc(slices.Clone(l.step.Attempt.Files), isFree); len(files) > 0 {
			l.refusal = sched.MergeRefusal{Failure: &work.Failure{
				Summary: "it changed what is protected: " + text.List(files, 5),
				Advice:  "Put these back as they are in the commit $RALPH_BASE: " + text.List(files, 100),
			}}
			blamed.IDs = append(blamed.IDs, l.ID)
		}
	}
	return blamed
}
