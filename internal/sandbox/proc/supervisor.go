//go:build linux || darwin

package proc

import (
	"errors"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

const (
	// The name lacks "ralph" so that killing ralph by name spares the
	// processes that clean up after it.
	supervisorName = "squad-supervisor"
	supervisorVar  = "RALPH_SUPERVISOR"
	treeVar        = "RALPH_TREE"

	connFD = 3
	stopFD = 4

	cancelGrace = 1500 * time.Millisecond
	// shortGrace is for processes that nobody waits for. It lets a program
	// such as git remove its lock files.
	shortGrace = 200 * time.Millisecond
)

func init() {
	if id := os.Getenv(supervisorVar); id != "" && len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise(id)
		syscall.Exit(0) // os.Exit would run the race detector's and coverage's exit work
	}
}

type supervisor struct {
	marker string

	mu       sync.Mutex // held while starting a command or ending its tree
	tree     *tree      // nil while idle
	stopping bool
}

// supervise serves requests, one at a time, until it is stopped.
func supervise(id string) {
	syscall.CloseOnExec(connFD)
	syscall.CloseOnExec(stopFD)
	s := &supervisor{marker: treeVar + "=" + id}
	adopts := adoptOrphans()
	s.watch()
	if !adopts {
		go s.pollMembers()
	}
	conn := os.NewFile(connFD, "requests")
	for {
		req, fds, err := receive(conn)
		if err != nil {
			return
		}
		var rep reply
		if req.contained {
			rep = s.runContained(req, fds, adopts)
		} else {
			rep = s.run(req, fds, adopts)
		}
		for _, fd := range fds {
			syscall.Close(fd)
		}
		if _, err := conn.Write(rep.encode()); err != nil || rep.outcome == stopped || rep.outcome == survived {
			return
		}
		s.mu.Lock()
		s.tree = nil
		stopping := s.stopping
		s.mu.Unlock()
		if stopping {
			return
		}
	}
}

// watch stops the supervisor on a signal, or when the stop pipe has a byte or closes.
func (s *supervisor) watch() {
	// These signals are caught only so that commands start with their default handling.
	// A signal that was ignored when we started, as under nohup, would otherwise stay ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	go func() {
		<-signals
		s.stop(cancelGrace)
	}()
	// The supervisor has one processor, and a blocking read would occupy it until the runtime noticed.
	_ = syscall.SetNonblock(stopFD, true)
	stopPipe := os.NewFile(stopFD, "stop pipe")
	go func() {
		grace := shortGrace
		if n, _ := stopPipe.Read(make([]byte, 1)); n > 0 {
			grace = cancelGrace
		}
		s.stop(grace)
	}()
}

func (s *supervisor) stop(grace time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tree == nil {
		syscall.Exit(0)
	}
	s.stopping = true
	s.tree.end(grace)
}

// pollMembers records the tree's members while their parents are alive. It is for
// systems where an orphan becomes a child of init, and can then no longer be traced.
func (s *supervisor) pollMembers() {
	for range time.Tick(100 * time.Millisecond) {
		s.mu.Lock()
		if s.tree != nil {
			s.tree.members()
		}
		s.mu.Unlock()
	}
}

// runContained runs the command from a thread of its own, because a thread can never
// lift its restriction. That thread lives until the command has ended, because a child
// may have asked to be killed when its parent thread ends.
func (s *supervisor) runContained(req request, fds []int, adopts bool) reply {
	done := make(chan reply, 1)
	go func() {
		runtime.LockOSThread()
		if err := contain.RestrictThread(req.writable); err != nil {
			done <- failed(notContained, err)
			return
		}
		done <- s.run(req, fds, adopts)
	}()
	return <-done
}

func (s *supervisor) run(req request, fds []int, adopts bool) reply {
	s.mu.Lock()
	if adopts {
		s.tree = newTree(os.Getpid(), "")
	} else {
		s.tree = newTree(os.Getpid(), s.marker)
	}
	pid, err := s.start(req, fds)
	s.mu.Unlock()
	if err != nil {
		return failed(notStarted, err)
	}
	rep := reply{exit: waitFor(pid)}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		rep.outcome = stopped
	}
	// If orphans become our children, then having no child proves that the tree is dead.
	if adopts && reap() {
		return rep
	}
	rep.leftovers = byte(min(len(s.tree.members()), math.MaxUint8))
	dead := s.tree.end(shortGrace)
	for deadline := time.Now().Add(killWait); dead && !reap(); {
		// A process that forks and exits can slip through one listing.
		dead = s.tree.end(0) && time.Now().Before(deadline)
	}
	if !dead {
		rep.outcome = survived
	}
	return rep
}

func (s *supervisor) start(req request, fds []int) (int, error) {
	attr := &syscall.ProcAttr{
		Dir:   req.dir,
		Env:   append(req.env, s.marker),
		Files: []uintptr{uintptr(fds[0]), uintptr(fds[1]), uintptr(fds[2])},
		Sys:   &syscall.SysProcAttr{Setpgid: true}, // so that "kill 0" spares us
	}
	unblockSignals()
	for pause := time.Millisecond; ; pause *= 2 {
		pid, err := syscall.ForkExec(req.path, req.args, attr)
		switch {
		case errors.Is(err, syscall.ENOEXEC): // a script without "#!", as a shell would take it
			return syscall.ForkExec("/bin/sh", append([]string{"sh", req.path}, req.args[1:]...), attr)
		case errors.Is(err, syscall.ETXTBSY) && pause < time.Second: // just written, and a fork still has it open
			time.Sleep(pause)
		default:
			return pid, err
		}
	}
}

func failed(how outcome, err error) reply {
	errno := syscall.EINVAL
	errors.As(err, &errno)
	return reply{outcome: how, errno: errno}
}

// waitFor returns the exit code of pid, and reaps orphans meanwhile.
func waitFor(pid int) int {
	for {
		var status syscall.WaitStatus
		got, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 255
		case got != pid:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// reap collects dead children and reports whether no child is left.
func reap() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 && !errors.Is(err, syscall.EINTR) {
			return errors.Is(err, syscall.ECHILD)
		}
	}
}
