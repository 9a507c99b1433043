package calls

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

const (
	// maxRestarts is how often one caller replaces a driver that has died.
	maxRestarts = 5
	// A caller looks often at first, and less often the longer that nothing happens.
	minPause = 10 * time.Millisecond
	maxPause = 200 * time.Millisecond
)

// Follower is a caller that waits for a call.
type Follower struct {
	Squad   *squad.Squad
	OnEvent func(squad.Event)
	// UntilBegun has it wait only until the run has begun.
	UntilBegun bool
}

// Follow waits until a call has ended, and replaces its driver if that dies. It returns as
// Squad.Run does: with an error, a nil Status means that nothing ran.
func (b *Book) Follow(ctx context.Context, ticket Ticket, f Follower) (*squad.Status, error) {
	restarts := 0
	for pause := minPause; ; pause = min(pause+minPause, maxPause) {
		// Ask this before reading the events, or the last ones could be missed.
		call, err := b.db.Call(ticket.Run)
		if err != nil {
			return nil, err
		}
		events, err := f.Squad.Events(ticket.Run, ticket.seen)
		if err != nil && !errors.Is(err, squad.ErrNoRun) {
			return nil, err
		}
		for _, event := range events {
			f.OnEvent(event)
			ticket.seen = event.Seq
			pause = minPause
		}
		switch {
		case !call.Open && call.Error != "":
			return b.outcome(f, ticket.Run, callError{call})
		case !call.Open, f.UntilBegun && b.isGoing(ticket.Run):
			return b.outcome(f, ticket.Run, nil)
		case restarts >= maxRestarts && b.isLost(ticket.Run):
			return b.outcome(f, ticket.Run, b.keepsDying(ticket.Run))
		}
		started, err := b.startDriver(ticket.Run)
		if err != nil {
			return b.outcome(f, ticket.Run, err)
		}
		if started {
			restarts++
			news := "run " + ticket.Run + " had lost its process, and a new one goes on"
			f.OnEvent(squad.Event{Time: time.Now(), Run: ticket.Run, Kind: squad.KindRun, Text: news})
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// isLost reports whether a call has no driver, and is open all the same.
func (b *Book) isLost(run string) bool {
	if b.hasDriver(run) {
		return false
	}
	call, err := b.db.Call(run)
	return err == nil && call.Open
}

func (b *Book) isGoing(id string) bool {
	run, err := b.db.Run(id)
	return err == nil && run.State == store.RunRunning && b.db.Live(id)
}

func (b *Book) outcome(f Follower, run string, stopped error) (*squad.Status, error) {
	if _, err := b.db.Run(run); err != nil && stopped != nil {
		return nil, stopped
	}
	status, err := f.Squad.Status(run)
	return status, errors.Join(stopped, err)
}

func (b *Book) keepsDying(run string) error {
	lastWords, _ := os.ReadFile(b.lockPath(run)) // one that was killed has none
	news := fmt.Sprintf("the process of run %s has died %d times. The next `ralph squad gate` takes the run up again",
		run, maxRestarts+1)
	return errors.New(strings.TrimSpace(news + "\n" + text.Head(string(lastWords), 2000)))
}
