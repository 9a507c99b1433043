package progress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralph-squad/ralph/store"
)

// flaky is an Outbox whose deliveries fail as it is told.
type flaky struct {
	mu      sync.Mutex
	began   time.Time
	slots   map[store.Kind]store.FeedEntry
	history []store.FeedEntry
	fenced  bool
	// faults holds, for each try at a kind in turn, "lost" or "ambiguous".
	faults map[store.Kind][]string
	tries  []string
}

func newFlaky(held ...store.FeedEntry) *flaky {
	f := &flaky{began: time.Now(), slots: map[store.Kind]store.FeedEntry{}}
	for _, e := range held {
		f.slots[e.Kind] = e
	}
	return f
}

func (f *flaky) do(fn func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fenced {
		return store.ErrFenced
	}
	return fn()
}

func (f *flaky) Pending() (held []store.FeedEntry, _ error) {
	err := f.do(func() error { held = slices.Collect(maps.Values(f.slots)); return nil })
	return held, err
}

func (f *flaky) Put(e store.FeedEntry) error {
	return f.do(func() error { f.slots[e.Kind] = e; return nil })
}

func (f *flaky) Deliver(e store.FeedEntry) error {
	return f.do(func() error {
		f.tries = append(f.tries, fmt.Sprint(e.Kind, "@", time.Since(f.began)))
		fault := ""
		if faults := f.faults[e.Kind]; len(faults) > 0 {
			fault, f.faults[e.Kind] = faults[0], faults[1:]
		}
		if fault != "lost" {
			f.history = append(f.history, e)
		}
		if fault != "" {
			return errors.New(fault)
		}
		return nil
	})
}

func (f *flaky) Delivered(e store.FeedEntry) (found bool, _ error) {
	err := f.do(func() error { found = slices.Contains(f.history, e); return nil })
	return found, err
}

func (f *flaky) Clear(e store.FeedEntry) error {
	return f.do(func() error { delete(f.slots, e.Kind); return nil })
}

func (f *flaky) Previous() (text string, _ error) {
	err := f.do(func() error {
		for _, e := range f.history {
			if e.Kind == store.KindUpdate {
				text = e.Text
			}
		}
		return nil
	})
	return text, err
}

func (f *flaky) Fence() error { return f.do(func() error { f.fenced = true; return nil }) }

func TestDelivery(t *testing.T) {
	const receipt, update = store.KindReceipt, store.KindUpdate
	lost := func(n int) []string { return slices.Repeat([]string{"lost"}, n) }
	for name, c := range map[string]struct {
		interval       time.Duration
		faults         map[store.Kind][]string
		tries, history string
	}{
		"the cadence":    {3 * time.Minute, nil, "receipt@0s update@3m0s update@6m0s", "R + ++"},
		"no cadence":     {0, nil, "receipt@0s", "R"},
		"a late receipt": {0, map[store.Kind][]string{receipt: lost(2)}, "receipt@0s receipt@250ms receipt@1.25s", "R"},
		"a receipt that never arrives": {5 * time.Minute, map[store.Kind][]string{receipt: lost(99)},
			"receipt@0s receipt@250ms receipt@1.25s receipt@5.25s receipt@20.25s receipt@50.25s update@5m0s", "+"},
		"an update is tried again at once": {5 * time.Minute, map[store.Kind][]string{update: lost(1)}, "receipt@0s update@5m0s update@5m0s", "R +"},
		"a lost update is not the previous one": {3 * time.Minute, map[store.Kind][]string{update: lost(2)},
			"receipt@0s update@3m0s update@3m0s update@6m0s", "R +"},
		"history decides": {5 * time.Minute, map[store.Kind][]string{receipt: {"ambiguous"}, update: {"ambiguous"}}, "receipt@0s update@5m0s", "R +"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out := newFlaky(store.FeedEntry{Kind: receipt, ID: "1", Text: "R"})
				out.faults = c.faults
				r := Start(out, Cadence{time.Now(), c.interval}, func(_ context.Context, _ time.Time, previous string) string { return previous + "+" })
				if err := r.Flush(); err != nil {
					t.Fatal(err)
				}
				time.Sleep(7 * time.Minute)
				if err := r.Fence(); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Hour)
				var history []string
				for _, e := range out.history {
					history = append(history, e.Text)
				}
				if tries, history := strings.Join(out.tries, " "), strings.Join(history, " "); tries != c.tries || history != c.history {
					t.Errorf("tries: %s\nhistory: %s\nwant: %s\nand: %s", tries, history, c.tries, c.history)
				}
				if _, held := out.slots[receipt]; held == strings.HasPrefix(c.history, "R") {
					t.Errorf("a receipt must stay in its slot until it is delivered, and no longer: %v", out.slots)
				}
			})
		})
	}
}

func TestAFenceDropsTheUpdateThatIsBeingWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := newFlaky()
		r := Start(out, Cadence{time.Now(), time.Minute}, func(ctx context.Context, _ time.Time, _ string) string { <-ctx.Done(); return "late" })
		time.Sleep(61 * time.Second)
		if err := r.Fence(); err != nil || len(out.tries) > 0 || time.Since(out.began) != 61*time.Second {
			t.Errorf("the fence took until %s, with %v and the tries %q", time.Since(out.began), err, out.tries)
		}
	})
}

func TestTheReceiptNamesTheCadence(t *testing.T) {
	for interval, want := range map[time.Duration]string{0: "updates are off.", 180 * time.Second: "every 3m.", 90 * time.Second: "every 1m30s.", time.Hour: "every 1h."} {
		if got := Receipt(interval).Text; !strings.HasSuffix(got, want) {
			t.Errorf("%s: %q, want it to end in %q", interval, got, want)
		}
	}
}
