package examine

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// proofLog is the name of the log of the suites that run on steps' bases.
const proofLog = "proof.log"

// ProofOf returns what a pass would prove, given how the acceptance ended on the base.
func ProofOf(onBase evidence.Verdict) sched.Proof {
	if onBase.Failure != nil {
		return sched.Fixed
	}
	return sched.Kept
}

// Baselines finds out how suites end on a step's base, while its agent works. Steps with
// the same commands and base share one verdict. It is safe for concurrent use.
type Baselines struct {
	checks *evidence.Checks
	// free holds a value for each check that is under way.
	free    chan struct{}
	flights singleflight.Group

	// A check may serve several steps, so it ends with ctx and not with any of them.
	ctx  context.Context
	stop context.CancelFunc
	runs sync.WaitGroup
}

// NewBaselines returns Baselines that run at most limit suites at once.
func NewBaselines(checks *evidence.Checks, limit int) *Baselines {
	b := &Baselines{checks: checks, free: make(chan struct{}, limit)}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

// Close ends the checks that are under way, and waits for them. Nothing may be started meanwhile.
func (b *Baselines) Close() {
	b.stop()
	b.runs.Wait()
}

// Start begins to run a suite on its Base, so that Wait need not wait long.
func (b *Baselines) Start(suite work.Suite) { b.start(suite) }

// Wait returns how a suite ends on its Base.
func (b *Baselines) Wait(ctx context.Context, suite work.Suite) (evidence.Verdict, error) {
	select {
	case <-ctx.Done():
		return evidence.Verdict{}, ctx.Err()
	case result := <-b.start(suite):
		return result.verdict, result.err
	}
}

type baseline struct {
	verdict evidence.Verdict
	err     error
}

func (b *Baselines) start(suite work.Suite) <-chan baseline {
	done := make(chan baseline, 1)
	b.runs.Go(func() {
		verdict, err := b.run(suite)
		done <- baseline{verdict: verdict, err: err}
	})
	return done
}

func (b *Baselines) run(suite work.Suite) (evidence.Verdict, error) {
	request := b.checks.NewInquiry(store.StageStep, proofLog, 0).InCleanRoom(suite.Base, evidence.All, suite)
	request.Room = evidence.KeptClone
	verdict, known, err := b.checks.Recall(request)
	if known || err != nil {
		return verdict, err
	}
	key := fmt.Sprintf("%#v %q", b.checks.Impersonal(suite).Purpose, suite.Commands)
	shared, err, _ := b.flights.Do(key, func() (any, error) {
		b.free <- struct{}{}
		defer func() { <-b.free }()
		return b.checks.Run(b.ctx, request)
	})
	return shared.(evidence.Verdict), err
}
