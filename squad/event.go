package squad

import (
	"time"

	"github.com/ralph-squad/ralph/store"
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
	// Kind is, for a step: started, receipt, update, evidence, fix, verified, retry,
	// question, waiting, steered, completed, failed or skipped. For the run it
	// is: run, merge, landed or warning. More kinds may be added.
	Kind string `json:"kind"`
	// State is the step's state after the event.
	State State  `json:"state,omitempty"`
	Text  string `json:"text"`
}

// Events returns the events of a run that came after the one numbered after.
func (s *Squad) Events(run string, after int64) ([]Event, error) {
	record, err := s.find(run)
	if err != nil {
		return nil, err
	}
	return s.events(record.ID, after)
}

func (s *Squad) events(run string, after int64) ([]Event, error) {
	messages, err := s.db.Messages(run, after)
	events := make([]Event, len(messages))
	for i, m := range messages {
		events[i] = Event{Seq: m.Seq, Time: m.At, Run: m.Run, Step: m.Task, Attempt: m.Attempt,
			Kind: string(m.Kind), State: State(m.State), Text: m.Text}
	}
	return events, err
}

// announce reports what happens before a run is stored.
func (s *Squad) announce(run, text string) {
	if s.opts.OnEvent != nil {
		s.opts.OnEvent(Event{Time: time.Now(), Run: run, Kind: string(store.KindRun), Text: text})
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
	stopping, stopped := make(chan struct{}), make(chan struct{})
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
	return func() { close(stopping); <-stopped }, nil
}
