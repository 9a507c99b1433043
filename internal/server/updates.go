package server

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/store"
)

// outbox wakes the streams at each delivery.
type outbox struct {
	progress.Stored
	news *broadcast
}

func (o outbox) Deliver(e store.Entry) error {
	defer o.news.send()
	return o.Stored.Deliver(e)
}

// relay returns the writer of a task's updates. It passes on the latest that
// was written for the run's workers, so that no model is paid twice.
func (s *Server) relay(run string) progress.Writer {
	seen, _ := s.DB.LastSeq(run) // at worst, an old update is told again
	return func(ctx context.Context, due time.Time, _ string) string {
		if _, err := s.DB.Run(run); errors.Is(err, store.ErrNotFound) {
			return progress.Generic
		}
		// A worker's clock starts a little after the task's.
		patience := min(s.Config.ProgressInterval/4, 30*time.Second)
		for {
			messages, _ := s.DB.Messages(run, seen) // an update can do without them
			var told []string
			fresh := false
			for _, m := range messages {
				if seen, fresh = m.Seq, fresh || m.Kind == store.KindUpdate; m.Kind == store.KindUpdate && m.Text != progress.Generic {
					told = append(told, "Step "+m.Task+": "+m.Text)
				}
			}
			if len(told) > 0 {
				return strings.Join(told[max(len(told)-4, 0):], "\n")
			}
			if fresh || time.Since(due) >= patience || !progress.Sleep(ctx, patience/10) {
				return progress.Generic
			}
		}
	}
}
