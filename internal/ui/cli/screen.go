package cli

import (
	"context"
	"os"
	"sync"
	"syscall"

	"github.com/ralph-squad/ralph/internal/ui/live"
	"github.com/ralph-squad/ralph/squad"
)

// screen shows events: in the live view while that is open, and else as lines.
type screen struct {
	app *app
	// ctx is the command's, under which the user's orders run.
	ctx context.Context
	sq  *squad.Squad
	// keys is nil where there can be no live view.
	keys *os.File

	mu sync.Mutex
	// leave is set once the view has been opened, and left is closed after it.
	leave func()
	left  chan struct{}
	// orders holds the user's orders, any of which may come to drive the run.
	orders          sync.WaitGroup
	steered, closed bool
}

// openScreen opens the repository with its events on a screen.
func (a *app) openScreen(ctx context.Context, opts squad.Options) (s *screen, err error) {
	s = &screen{app: a, ctx: ctx, left: make(chan struct{})}
	opts.OnEvent = s.event
	if s.sq, err = a.open(opts); err != nil {
		return nil, err
	}
	if out, ok := a.stdout.(*os.File); ok && !a.json && !a.plain {
		s.keys, _ = live.Terminal(out)
	}
	return s, nil
}

// event opens the view at the first event of a stored run.
func (s *screen) event(e squad.Event) {
	if s.keys != nil && e.Seq > 0 {
		s.open(e.Run, true)
		select {
		case <-s.left:
		default:
			return
		}
	}
	s.app.printEvent(e)
}

// open starts the live view, unless it has had its turn.
func (s *screen) open(run string, driving bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leave != nil {
		return
	}
	var ctx context.Context
	ctx, s.leave = context.WithCancel(s.ctx)
	view := live.View{Squad: s.sq, Run: run, Driving: driving,
		Steer: func(order live.Order) error { return s.steer(run, order) }}
	go func() {
		defer close(s.left)
		interrupted, err := view.Show(ctx, s.keys, s.app.stdout.(*os.File))
		if err != nil {
			s.app.warn("the live view has closed: " + err.Error())
		}
		if interrupted {
			// In the view, Ctrl-C is a key and sends no signal.
			_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
			<-s.ctx.Done()
		}
	}()
}

func (s *screen) steer(run string, order live.Order) (err error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil
	}
	s.steered = true
	s.orders.Add(1)
	s.mu.Unlock()
	defer s.orders.Done()
	switch order.Verb {
	case live.VerbAnswer:
		_, err = s.sq.Answer(s.ctx, run, order.Step, order.Text)
	case live.VerbApprove:
		_, err = s.sq.Approve(s.ctx, run, order.Step)
	case live.VerbRetry:
		_, err = s.sq.Retry(s.ctx, run, order.Step)
	case live.VerbCancel:
		_, err = s.sq.Cancel(s.ctx, run, order.Step)
	}
	return err
}

// finish restores the terminal and waits for the user's orders. It reports
// whether there were any.
func (s *screen) finish() (steered bool) {
	s.mu.Lock()
	leave := s.leave
	s.closed, steered = true, s.steered
	s.mu.Unlock()
	if leave != nil {
		leave()
		<-s.left
	}
	s.orders.Wait()
	return steered
}

func (s *screen) close() {
	if s.keys != nil {
		s.keys.Close()
	}
	s.sq.Close()
}
