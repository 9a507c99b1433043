package squad

import (
	"context"
	"iter"
	"time"
)

// Event is something that happened in a run.
type Event struct {
	// Seq orders the events. It is 0 for one that came before the run was stored.
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Run  string    `json:"run"`
	// Step is empty for an event of the whole run.
	Step    string `json:"step,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	// Kind is one of the Kind constants. More kinds may be added.
	Kind string `json:"kind"`
	// State is the step's state after the event.
	State State  `json:"state,omitempty"`
	Text  string `json:"text"`
}

// The values of Event.Kind for an event of one step.
const (
	// KindStarted means that an attempt has begun.
	KindStarted = "started"
	// KindReceipt confirms that work has begun, and says how often updates follow.
	KindReceipt = "receipt"
	// KindUpdate says what the worker is doing.
	KindUpdate = "update"
	// KindEvidence means that the worker's result is stored: see Squad.Evidence.
	KindEvidence = "evidence"
	// KindFix means that an agent has changed a branch: see Squad.Fix.
	KindFix = "fix"
	// KindVerified means that the step has passed its checks alone.
	KindVerified = "verified"
	// KindRetry means that the step goes back for another attempt.
	KindRetry = "retry"
	// KindQuestion carries a question of the step's worker.
	KindQuestion = "question"
	// KindWaiting says what the step is waiting for.
	KindWaiting = "waiting"
	// KindSteered means that a person's command has been applied to the step.
	KindSteered = "steered"
	// KindCompleted means that nothing is left to do for the step.
	KindCompleted = "completed"
	// KindFailed means that the step has been given up.
	KindFailed = "failed"
	// KindSkipped means that the step will not run, because a dependency failed.
	KindSkipped = "skipped"
	// KindFindings says how many findings the step's command still reports.
	KindFindings = "findings"
)

// The values of Event.Kind for an event of the whole run.
const (
	// KindRun is any news that has no kind of its own.
	KindRun = "run"
	// KindMerge says what the merge queue is doing.
	KindMerge = "merge"
	// KindLanded means that the target has moved.
	KindLanded = "landed"
	// KindWarning carries one of Status.Warnings.
	KindWarning = "warning"
)

// followInterval is how often Watch and a followed log look for more.
const followInterval = 200 * time.Millisecond

// Events returns the events of a run whose Seq is greater than after.
func (s *Squad) Events(run string, after int64) ([]Event, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	return s.events(record.ID, after)
}

// Watch yields the events of a run whose Seq is greater than after, and then
// each new event until no process is driving the run. An error, such as that of
// ctx, is the last thing that it yields.
func (s *Squad) Watch(ctx context.Context, run string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		record, err := s.find(run)
		if err != nil {
			yield(Event{}, err)
			return
		}
		seen := after
		for {
			// Ask this before reading, or the run's last events could be missed.
			live := s.db.Live(record.ID)
			events, err := s.events(record.ID, seen)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, event := range events {
				if !yield(event, nil) {
					return
				}
				seen = event.Seq
			}
			if !live {
				return
			}
			if err := waitForMore(ctx); err != nil {
				yield(Event{}, err)
				return
			}
		}
	}
}

// waitForMore sleeps for followInterval, or until ctx ends.
func waitForMore(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(followInterval):
		return nil
	}
}

func (s *Squad) events(run string, after int64) ([]Event, error) {
	messages, err := s.db.Messages(run, after)
	events := make([]Event, len(messages))
	for i, m := range messages {
		events[i] = Event{
			Seq:     m.Seq,
			Time:    m.At,
			Run:     m.Run,
			Step:    m.Task,
			Attempt: m.Attempt,
			Kind:    string(m.Kind),
			State:   State(m.State),
			Text:    m.Text,
		}
	}
	return events, err
}

// announce reports what happens before a run is stored.
func (s *Squad) announce(run, text string) {
	if s.opts.OnEvent != nil {
		s.opts.OnEvent(Event{Time: time.Now(), Run: run, Kind: KindRun, Text: text})
	}
}

// relay passes a run's new events to OnEvent until stop is called. It reads
// them from the store, like every other view.
func (s *Squad) relay(run string) (stop func(), err error) {
	if s.opts.OnEvent == nil {
		return func() {}, nil
	}
	seen, err := s.db.LastSeq(run)
	if err != nil {
		return nil, err
	}
	stopping := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		tick := time.NewTicker(100 * time.Millisecond)
		defer tick.Stop()
		for last := false; !last; {
			select {
			case <-tick.C:
			case <-stopping:
				last = true
			}
			events, _ := s.events(run, seen) // the driver reports a store that fails
			for _, event := range events {
				s.opts.OnEvent(event)
				seen = event.Seq
			}
		}
	}()
	stop = func() {
		close(stopping)
		<-stopped
	}
	return stop, nil
}
