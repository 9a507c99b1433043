// Package awake has time limits that count only the time in which this process
// runs. A process that is stopped, as by Ctrl-Z or a machine's sleep, cannot hear
// from its commands, and must not blame them for that when it goes on.
package awake

import (
	"context"
	"sync/atomic"
	"time"
)

// Time is counted in ticks. A stop of any length ends one tick, and counts as that.
const (
	fewestTicks = 20
	longestTick = time.Second
)

// WithTimeout returns a context that ends with the cause after limit.
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel, _ := WithIdleTimeout(ctx, limit, cause)
	return ctx, cancel
}

// WithIdleTimeout is WithTimeout with a function that starts the time again.
func WithIdleTimeout(
	ctx context.Context, limit time.Duration, cause error,
) (_ context.Context, _ context.CancelFunc, restart func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var restarted atomic.Bool
	go func() {
		tick := min(max(limit/fewestTicks, time.Millisecond), longestTick)
		for left := limit; left > 0; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(tick, left)):
			}
			left -= tick
			if restarted.Swap(false) {
				left = limit
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }, func() { restarted.Store(true) }
}
