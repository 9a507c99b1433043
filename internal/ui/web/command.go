package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/squad"
)

const (
	// maxForm is the most bytes of a form.
	maxForm = 1 << 20
	// answerTime is how long a button waits for its command. One that must wait
	// for a merge to end may take longer, and goes on after the answer.
	answerTime = 5 * time.Second
)

// command steers a run. If the run has stopped, it drives it until it stops again.
type command func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error)

// serveCommand carries out what a button asks for. It answers with the refusal,
// or leads back to the button's page.
func (s *Server) serveCommand(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if err := r.ParseForm(); err != nil {
		s.fail(w, fmt.Errorf("%w: %w", errBadRequest, err))
		return
	}
	act, err := readCommand(r)
	if err != nil {
		s.fail(w, err)
		return
	}
	settings, err := s.opts.Squad.Settings(r.PathValue("run"))
	if err != nil {
		s.fail(w, err)
		return
	}
	if err := s.startCommand(settings.Run, act); err != nil {
		s.fail(w, err)
		return
	}
	back := s.runLink(settings.Run, "")
	if step := r.Form.Get("id"); step != "" {
		back = s.stepLink(settings.Run, step)
	}
	http.Redirect(w, r, back, http.StatusSeeOther)
}

func readCommand(r *http.Request) (command, error) {
	verb := r.PathValue("verb")
	step := r.Form.Get("id")
	snapshot := r.Form.Get("snapshot")
	// A browser ends the lines of a form with CR LF.
	text := strings.TrimSpace(strings.ReplaceAll(r.Form.Get("text"), "\r\n", "\n"))
	retry := squad.RetryOptions{
		Hint:     text,
		Fresh:    r.Form.Has("fresh"),
		Provider: strings.TrimSpace(r.Form.Get("provider")),
	}
	commands := map[string]command{
		"answer": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Answer(ctx, run, step, text)
		},
		"start": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			// A stale button must not approve work that has been done and held since.
			now, err := sq.Step(run, step)
			if err == nil && now.Held {
				err = fmt.Errorf("%w: step %s has work to read first", squad.ErrRefused, step)
			}
			if err != nil {
				return nil, err
			}
			return sq.Approve(ctx, run, step)
		},
		"approve": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.ApproveWork(ctx, run, step, snapshot)
		},
		"reject": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Reject(ctx, run, step, text)
		},
		"retry": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.RetryWith(ctx, run, retry, step)
		},
		"cancel": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Cancel(ctx, run, step)
		},
		"resume": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Resume(ctx, run, squad.Limits{})
		},
	}
	switch {
	case commands[verb] == nil:
		return nil, fmt.Errorf("%w: there is no command %q", errBadRequest, verb)
	case verb == "approve" && snapshot == "":
		return nil, fmt.Errorf("%w: an approval must name the snapshot that was read", errBadRequest)
	case (verb == "answer" || verb == "reject") && text == "":
		return nil, fmt.Errorf("%w: write something for the worker to go by", errBadRequest)
	}
	return commands[verb], nil
}

// startCommand runs a command in the background. It returns once the command has
// been refused or applied, or has begun to drive its run.
func (s *Server) startCommand(run string, act command) error {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return errors.New("`ralph squad web` is stopping")
	}
	delete(s.lateErrors, run)
	s.commands.Add(1)
	s.mu.Unlock()

	driving := make(chan struct{})
	answered := make(chan struct{})
	defer close(answered)
	result := make(chan error)
	go func() {
		defer s.commands.Done()
		err := s.runCommand(run, act, driving)
		select {
		case result <- err:
		case <-answered:
			s.keepLateError(run, err)
		}
	}()
	select {
	case err := <-result:
		return err
	case <-driving:
	case <-time.After(answerTime):
	}
	return nil
}

// runCommand closes driving if the command becomes the driver of its run. It has
// a Squad of its own, whose first event is the sign of that.
func (s *Server) runCommand(run string, act command, driving chan<- struct{}) error {
	var once sync.Once
	drove := false
	sq, err := s.opts.Open(squad.Options{OnEvent: func(event squad.Event) {
		once.Do(func() {
			drove = true
			close(driving)
		})
		s.opts.OnEvent(event)
	}})
	if err != nil {
		return err
	}
	defer sq.Close()
	_, err = act(s.ctx, sq, run)
	if drove {
		return s.opts.OnStopped(run, err)
	}
	return err
}

func (s *Server) keepLateError(run string, err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lateErrors[run] = s.clean.Text(err.Error())
}

func (s *Server) lateError(run string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lateErrors[run]
}
