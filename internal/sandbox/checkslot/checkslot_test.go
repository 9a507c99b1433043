package checkslot

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

func take(t *testing.T, l *Line, limit int) *Slot {
	s, err := l.Take(context.Background(), limit, func() {})
	if err != nil {
		t.Error(err)
	}
	return s
}

// queue starts to wait for a slot, and returns once the ticket is in the line.
func queue(t *testing.T, l *Line, limit int) <-chan *Slot {
	before := len(readTickets(l.dir))
	got := make(chan *Slot, 1)
	go func() { got <- take(t, l, limit) }()
	for len(readTickets(l.dir)) == before {
		time.Sleep(time.Millisecond)
	}
	return got
}

func TestNobodyOvertakesACheckThatWantsTheMachine(t *testing.T) {
	state := t.TempDir()
	first := take(t, Open(state), 4)
	alone := queue(t, Open(state), Alone)
	later := queue(t, Open(state), 8)
	first.Release()
	if (<-alone).Release() {
		t.Error("a check that was to be alone was crowded")
	}
	if (<-later).Release() {
		t.Error("the later check has met another")
	}
}

func TestCrowdedByACheckThatCameAndWent(t *testing.T) {
	l := Open(t.TempDir())
	long := take(t, l, 2)
	if !take(t, l, 2).Release() || !long.Release() {
		t.Error("two checks at once are not both crowded")
	}
	if take(t, l, 2).Release() {
		t.Error("a check after them is crowded")
	}
}

func TestAnInterruptedWaitLeavesTheLine(t *testing.T) {
	l := Open(t.TempDir())
	first := take(t, l, 2)
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := l.Take(ctx, Alone, func() {}); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
	take(t, l, 2).Release()
	first.Release()
}

func TestEveryRunningChecksLimitHolds(t *testing.T) {
	state := t.TempDir()
	var mu sync.Mutex
	var limits []int
	var group sync.WaitGroup
	for seed := range uint64(6) {
		group.Go(func() {
			l, rng := Open(state), rand.New(rand.NewPCG(seed, 0))
			for range 8 {
				limit := []int{Alone, 2, 3, NoLimit}[rng.IntN(4)]
				s := take(t, l, limit)
				mu.Lock()
				limits = append(limits, limit)
				isCrowded := len(limits) > 1
				if len(limits) > slices.Min(limits) {
					t.Errorf("checks with the limits %v run at once", limits)
				}
				mu.Unlock()
				runtime.Gosched()
				mu.Lock()
				at := slices.Index(limits, limit)
				limits = slices.Delete(limits, at, at+1)
				mu.Unlock()
				if got := s.Release(); isCrowded && !got || limit == Alone && got {
					t.Errorf("with the limit %d, crowded is %v", limit, got)
				}
			}
		})
	}
	group.Wait()
}
