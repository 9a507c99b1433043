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
	changed *broadcast
}

func (o outbox) Deliver(e store.FeedEntry) error {
	defer o.changed.signal()
	return o.Stored.Deliver(e)
}

// relay returns the writer of a task's updates. It passes on the latest updates of
// the run's steps, so that no model is paid to write another.
func (s *Server) relay(run string) progress.Writer {
	seen, _ := s.DB.LastSeq(run) // at worst, an old update is sent again
	return func(ctx context.Context, due time.Time, _ string) string {
		if _, err := s.DB.Run(run); errors.Is(err, store.ErrNotFound) {
			return progress.Generic
		}
		// A step's update is due a little after the task's, so wait a while for it.
		maxWait := min(s.Config.ProgressInterval/4, 30*time.Second)
		for {
			messages, _ := s.DB.Messages(run, seen) // an update can do without them
			var updates []string
			fresh := false
			for _, m := range messages {
				seen = m.Seq
				if m.Kind != store.KindUpdate {
					continue
				}
				fresh = true
				if m.Text != progress.Generic {
					updates = append(updates, "Step "+m.Task+": "+m.Text)
				}
			}
			if len(updates) > 0 {
				return strings.Join(updates[max(len(updates)-4, 0):], "\n")
			}
			if fresh || time.Since(due) >= maxWait || !progress.Sleep(ctx, maxWait/10) {
				return progress.Generic
			}
		}
	}
}
