package cli

import (
	"context"
	"os"
	"sync"
	"syscall"

	"github.com/ralph-squad/ralph/internal/ui/live"
	"github.com/ralph-squad/ralph/squad"
)

// screen shows a run's events: in the live view while that is open, and as
// plain lines otherwise.
type screen struct {
	app *app
	// ctx is that of the whole command. What the user asks for in the view runs
	// under it, and so outlives the view.
	ctx context.Context
	sq  *squad.Squad
	// keyboard is nil where there can be no live view.
	keyboard *os.File
	// viewClosed is closed once the view has given the terminal back.
	viewClosed chan struct{}
	// commands counts the user's commands that are under way. One that resumes a
	// stopped run lasts until the run stops again.
	commands sync.WaitGroup

	// mu guards the fields below.
	mu sync.Mutex
	// closeView is nil until the view has been opened.
	closeView func()
	// steered is set once the user has given a command in the view.
	steered bool
	// finished is set once no more commands are accepted.
	finished bool
}

// openScreen opens a Squad whose events go to a new screen.
func (a *app) openScreen(ctx context.Context, opts squad.Options) (*screen, error) {
	s := &screen{app: a, ctx: ctx, viewClosed: make(chan struct{})}
	opts.OnEvent = s.onEvent
	sq, err := a.open(opts)
	if err != nil {
		return nil, err
	}
	s.sq = sq
	if out, ok := a.stdout.(*os.File); ok && !a.json && !a.plain {
		s.keyboard = live.OpenKeyboard(out)
	}
	return s, nil
}

// onEvent opens the view as soon as the run is stored, since the view reads it
// from there. Events before that, and after the user has left, are printed.
func (s *screen) onEvent(event squad.Event) {
	runIsStored := event.Seq > 0
	if s.keyboard == nil || !runIsStored {
		s.app.printEvent(event)
		return
	}
	s.openView(live.View{Run: event.Run, Driving: true})
	select {
	case <-s.viewClosed:
		s.app.printEvent(event)
	default:
	}
}

// openView starts the live view. Only the first call does anything.
func (s *screen) openView(view live.View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closeView != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.closeView = cancel
	view.Squad = s.sq
	view.Steer = func(command live.Command) error { return s.steer(view.Run, command) }
	go func() {
		defer close(s.viewClosed)
		interrupted, err := view.Show(ctx, s.keyboard, s.app.stdout.(*os.File))
		if err != nil {
			s.app.warn("the live view has closed: " + err.Error())
		}
		if interrupted {
			// In the view, Ctrl-C is only a key. Send the signal that it stands for.
			_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
			<-s.ctx.Done()
		}
	}()
}

// steer carries out a command that the user gave in the view. Unlike Squad.Send,
// it resumes a run that has stopped.
func (s *screen) steer(run string, command live.Command) error {
	s.mu.Lock()
	if s.finished {
		s.mu.Unlock()
		return nil
	}
	s.steered = true
	s.commands.Add(1)
	s.mu.Unlock()
	defer s.commands.Done()

	_, err := command(s.ctx, s.sq, run)
	return err
}

// finish closes the view and waits for the user's commands to end. It reports
// whether there were any.
func (s *screen) finish() (steered bool) {
	s.mu.Lock()
	s.finished = true
	closeView := s.closeView
	steered = s.steered
	s.mu.Unlock()
	if closeView != nil {
		closeView()
		<-s.viewClosed
	}
	s.commands.Wait()
	return steered
}

// close leaves the keyboard open until the program ends, since the view's reader may outlive the view.
func (s *screen) close() { s.sq.Close() }
