package progress

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/ralph-squad/ralph/store"
)

// maxWriting is the longest that an update waits for its text.
const maxWriting = time.Minute

// Pauses returns the pauses between the tries at sending a message. An update
// soon has a successor, so it is tried again at once, and only once.
func Pauses(kind store.Kind) []time.Duration {
	if kind == store.KindUpdate {
		return []time.Duration{0}
	}
	return []time.Duration{250 * time.Millisecond, time.Second, 4 * time.Second, 15 * time.Second, 30 * time.Second}
}

// Retry calls try again after each pause for as long as it fails with err or
// another error, and returns the last. A fence or the end of ctx stops it.
func Retry(ctx context.Context, err error, pauses []time.Duration, try func() error) error {
	for _, pause := range pauses {
		if err == nil || errors.Is(err, store.ErrFenced) || !Sleep(ctx, pause) {
			break
		}
		err = try()
	}
	return err
}

// Sleep waits for d, and reports whether ctx has outlasted it.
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
		r.senders.Go(func() { r.keep(cadence, write) })
	}
	return r
}

// Flush sends what waits in the slots: a new receipt, or what a crash has left.
// Each entry has had its first try when it returns.
func (r *Reporter) Flush() error {
	held, err := r.out.Held()
	for _, entry := range held {
		if failure := r.send(entry); failure != nil {
			r.senders.Go(func() { _ = r.insist(entry, failure) }) // it stays in its slot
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

// Stop waits for the senders, and leaves the feed for another owner to go on with.
func (r *Reporter) Stop() {
	r.cancel()
	r.senders.Wait()
}

func (r *Reporter) keep(cadence Cadence, write Writer) {
	for due := cadence.after(time.Now()); Sleep(r.ctx, time.Until(due)); {
		if errors.Is(r.update(due, min(cadence.Interval, maxWriting), write), store.ErrFenced) {
			return
		}
		// A slow update makes the next one late. A machine that slept skips some.
		if due = cadence.after(due); time.Since(due) > cadence.Interval/2 {
			due = cadence.after(time.Now())
		}
	}
}

func (r *Reporter) update(due time.Time, patience time.Duration, write Writer) error {
	previous, _ := r.out.Previous() // an update can do without it
	ctx, cancel := context.WithDeadline(r.ctx, due.Add(patience))
	defer cancel()
	entry := store.Entry{Kind: store.KindUpdate, ID: uuid.NewString(), Text: write(ctx, due, previous)}
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	hold := func() error { return r.out.Hold(entry) }
	if err := Retry(r.ctx, hold(), Pauses(entry.Kind), hold); err != nil {
		return err
	}
	return r.insist(entry, r.send(entry))
}

func (r *Reporter) insist(entry store.Entry, failure error) error {
	return Retry(r.ctx, failure, Pauses(entry.Kind), func() error { return r.send(entry) })
}

// send asks history first, since a delivery that failed, or that a crash cut
// short, may have happened all the same.
func (r *Reporter) send(entry store.Entry) error {
	delivered, err := r.out.Delivered(entry)
	if err == nil && !delivered {
		err = r.out.Deliver(entry)
	}
	if err != nil {
		return err
	}
	return r.out.Clear(entry)
}
