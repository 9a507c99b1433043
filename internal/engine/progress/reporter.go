package progress

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/ralph-squad/ralph/store"
)

// modelTimeout is the longest that an update waits for its text.
const modelTimeout = time.Minute

// Pauses returns how long to wait before each retry of a message. An update is
// retried only once, at once, because the next update will soon replace it.
func Pauses(kind store.Kind) []time.Duration {
	if kind == store.KindUpdate {
		return []time.Duration{0}
	}
	return []time.Duration{250 * time.Millisecond, time.Second, 4 * time.Second, 15 * time.Second, 30 * time.Second}
}

// Retry takes the error of a first try. While there is an error, it waits for the next pause
// and calls try. It returns the last error, and stops early at a fence or when ctx ends.
func Retry(ctx context.Context, err error, pauses []time.Duration, try func() error) error {
	for _, pause := range pauses {
		if err == nil || errors.Is(err, store.ErrFenced) || !Sleep(ctx, pause) {
			break
		}
		err = try()
	}
	return err
}

// Sleep waits for d. It returns false if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Cadence says when updates are due: every Interval since Began, or never if
// that is zero.
type Cadence struct {
	Began    time.Time
	Interval time.Duration
}

// after returns the first time later than t at which an update is due.
func (c Cadence) after(t time.Time) time.Time {
	return c.Began.Add((max(t.Sub(c.Began), 0)/c.Interval + 1) * c.Interval)
}

// A Writer returns the text of the update that is due, given the last one that
// was delivered. It returns at once when ctx ends.
type Writer func(ctx context.Context, due time.Time, previous string) string

// Reporter sends one feed's messages in the background.
type Reporter struct {
	out     Outbox
	ctx     context.Context
	cancel  context.CancelFunc
	senders sync.WaitGroup
}

// Start sends an update whenever one is due, until Fence or Stop.
func Start(out Outbox, cadence Cadence, write Writer) *Reporter {
	r := &Reporter{out: out}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	if cadence.Interval > 0 {
		r.senders.Go(func() { r.sendUpdates(cadence, write) })
	}
	return r
}

// Flush sends the pending entries: a new receipt, or what a crash has left.
// It tries each once before it returns, and retries in the background.
func (r *Reporter) Flush() error {
	pending, err := r.out.Pending()
	for _, entry := range pending {
		if err := r.send(entry); err != nil {
			// If every retry fails, the entry stays pending.
			r.senders.Go(func() { _ = r.retrySend(entry, err) })
		}
	}
	return err
}

// Fence ends the feed for good, and waits for the senders. Call it before the
// work is completed, asks or fails.
func (r *Reporter) Fence() error {
	defer r.Stop()
	return r.out.Fence()
}

// Stop waits for the senders. The feed stays open, so another owner can take it over.
func (r *Reporter) Stop() {
	r.cancel()
	r.senders.Wait()
}

func (r *Reporter) sendUpdates(cadence Cadence, write Writer) {
	for due := cadence.after(time.Now()); Sleep(r.ctx, time.Until(due)); {
		if errors.Is(r.update(due, min(cadence.Interval, modelTimeout), write), store.ErrFenced) {
			return
		}
		// A slow update makes the next one late. A machine that slept skips some.
		due = cadence.after(due)
		if time.Since(due) > cadence.Interval/2 {
			due = cadence.after(time.Now())
		}
	}
}

func (r *Reporter) update(due time.Time, timeout time.Duration, write Writer) error {
	previous, _ := r.out.Previous() // an update can do without it
	ctx, cancel := context.WithDeadline(r.ctx, due.Add(timeout))
	defer cancel()
	entry := store.FeedEntry{Kind: store.KindUpdate, ID: uuid.NewString(), Text: write(ctx, due, previous)}
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	put := func() error { return r.out.Put(entry) }
	if err := Retry(r.ctx, put(), Pauses(entry.Kind), put); err != nil {
		return err
	}
	return r.retrySend(entry, r.send(entry))
}

func (r *Reporter) retrySend(entry store.FeedEntry, failure error) error {
	return Retry(r.ctx, failure, Pauses(entry.Kind), func() error { return r.send(entry) })
}

// send delivers an entry and clears its slot. It looks in the history first: a delivery
// that returned an error, or was cut short by a crash, may still have been stored.
func (r *Reporter) send(entry store.FeedEntry) error {
	delivered, err := r.out.Delivered(entry)
	if err == nil && !delivered {
		err = r.out.Deliver(entry)
	}
	if err != nil {
		return err
	}
	return r.out.Clear(entry)
}
