package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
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
	picked := readPicks(r.Form)
	act, err := s.readCommand(r.PathValue("verb"), picked, r.Form)
	if err != nil {
		s.fail(w, err)
		return
	}
	settings, err := s.opts.Squad.Settings(r.PathValue("run"))
	if err != nil {
		s.fail(w, err)
		return
	}
	if err := s.startCommand(settings.Run, picked.ids, act); err != nil {
		s.fail(w, err)
		return
	}
	back := s.runLink(settings.Run, "")
	if step := r.Form.Get("id"); step != "" {
		back = s.stepLink(settings.Run, step)
	}
	http.Redirect(w, r, back, http.StatusSeeOther)
}

// picks holds the steps that a form names, and what each asked when its page was read.
type picks struct{ ids, asked []string }

// pick is the value of a step's checkbox.
func pick(step squad.StepStatus) string { return step.Asked() + " " + step.ID }

// readPicks reads the checkboxes of a run's page, or the one step of a step's page.
func readPicks(form url.Values) picks {
	var p picks
	for _, value := range form["pick"] {
		asked, id, _ := strings.Cut(value, " ")
		p.ids = append(p.ids, id)
		p.asked = append(p.asked, asked)
	}
	if form.Has("id") {
		p.ids = append(p.ids, form.Get("id"))
		p.asked = append(p.asked, cmp.Or(form.Get("snapshot"), form.Get("question")))
	}
	return p
}

func badRequest(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errBadRequest, fmt.Sprintf(format, args...))
}

func (s *Server) readCommand(verb string, picked picks, form url.Values) (command, error) {
	// A browser ends the lines of a form with CR LF.
	text := strings.TrimSpace(strings.ReplaceAll(form.Get("text"), "\r\n", "\n"))
	decision := squad.Command{Verb: squad.Verb(verb), Steps: picked.ids, Asked: picked.asked, Text: text}
	switch verb {
	case "approve":
		if form.Has("id") && form.Get("snapshot") == "" {
			return nil, badRequest("an approval must name the snapshot that was read")
		}
	case "start":
		decision.Verb = squad.VerbApprove
	case "answer", "reject":
		if text == "" {
			return nil, badRequest("write something for the worker to go by")
		}
	case "cancel":
		decision.Asked = nil
	case "retry":
	default:
		return s.readRunCommand(verb, form)
	}
	if len(picked.ids) == 0 {
		return nil, badRequest("select at least one step")
	}
	retry := squad.RetryOptions{Hint: text, Fresh: form.Has("fresh"), Provider: strings.TrimSpace(form.Get("provider"))}
	return func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
		if verb == "retry" {
			return sq.RetryWith(ctx, run, retry, picked.ids...)
		}
		return sq.Do(ctx, run, decision)
	}, nil
}

// readRunCommand returns a command for a whole run.
func (s *Server) readRunCommand(verb string, form url.Values) (command, error) {
	var limits squad.Limits
	if form.Has("budget") {
		budget, err := strconv.ParseFloat(form.Get("budget"), 64)
		if err != nil {
			return nil, badRequest("a budget is a number of dollars, such as 20")
		}
		limits.Budget = &budget
	}
	act := map[string]command{
		"resume": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return resume(ctx, sq, run, limits)
		},
		"land": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Land(ctx, run)
		},
		"cancel-run": func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error) {
			return sq.Cancel(ctx, run)
		},
		"open-pull-request": func(_ context.Context, _ *squad.Squad, run string) (*squad.Status, error) {
			return nil, s.opts.OnStopped(run, nil)
		},
	}[verb]
	if act == nil {
		return nil, badRequest("there is no command %q", verb)
	}
	return act, nil
}

// resume is Squad.Resume that outwaits a driver which has stopped its run, and has yet to let go of it.
func resume(ctx context.Context, sq *squad.Squad, run string, limits squad.Limits) (*squad.Status, error) {
	for {
		live, liveErr := sq.Live(run)
		status, err := sq.Status(run)
		if !live || liveErr != nil || err != nil || status.State == squad.RunRunning || ctx.Err() != nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return sq.Resume(ctx, run, limits)
}

// startCommand runs a command in the background. It returns once the command has
// been refused or applied, or has begun to drive its run.
func (s *Server) startCommand(run string, steps []string, act command) error {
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
			s.keepLateError(run, steps, err)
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

// lateError is the error of a command that failed after its request had been answered.
type lateError struct {
	steps []string
	text  string
}

func (s *Server) keepLateError(run string, steps []string, err error) {
	if err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lateErrors[run] = lateError{steps: steps, text: s.clean.Text(err.Error())}
}

// lateErrorOf returns the late error for the page of a step or, with none, of the run.
// That of a command for other steps is left out.
func (s *Server) lateErrorOf(run, step string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	late := s.lateErrors[run]
	if step != "" && len(late.steps) > 0 && !slices.Contains(late.steps, step) {
		return ""
	}
	return late.text
}
