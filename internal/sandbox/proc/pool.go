//go:build linux || darwin

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// maxIdle bounds the supervisors that wait for a command.
const maxIdle = 16

var errSupervisor = errors.New("its supervising process was stopped from outside, so it was ended")

var pool struct {
	sync.Mutex
	idle    []*handle
	started int
}

// A handle is our end of a supervisor.
type handle struct {
	process  *os.Process
	id       string   // the value of treeVar in its commands
	conn     *os.File // requests and replies
	stopPipe *os.File // a byte asks it to stop; end of file tells it that we have died
}

// dispatch has a supervisor run req. If ctx stops the command, there is an error.
func dispatch(ctx context.Context, req request, files []*os.File) (reply, error) {
	for {
		h := takeIdle()
		fresh := h == nil
		if fresh {
			var err error
			h, err = spawn()
			if err != nil {
				return reply{exit: NeverStarted}, fmt.Errorf("start a supervising process: %w", err)
			}
		}
		rep, delivered, err := h.exchange(ctx, req, files)
		// An idle supervisor may have been killed since its last command.
		if delivered || fresh || ctx.Err() != nil {
			return rep, err
		}
	}
}

// exchange runs one request, and then returns h to the pool or disposes of it.
func (h *handle) exchange(ctx context.Context, req request, files []*os.File) (rep reply, delivered bool, err error) {
	detach := context.AfterFunc(ctx, h.interrupt)
	if err := send(h.conn, req, files); err != nil {
		detach()
		h.close()
		return reply{exit: NeverStarted}, false, fmt.Errorf("reach its supervising process: %w", err)
	}
	rep, err = readReply(h.conn)
	notInterrupted := detach()
	switch {
	case errors.Is(err, syscall.ECONNRESET): // it died with the request unread
		h.close()
		return rep, false, errSupervisor
	case err != nil:
		// The supervisor has died, so kill its tree from here. Until the supervisor
		// is reaped, no other process can reuse its pid or its session id.
		newTree(h.process.Pid, treeVar+"="+h.id).end(0)
		h.close()
		return reply{exit: 128 + int(syscall.SIGKILL)}, true, errSupervisor
	case rep.outcome == stopped:
		h.close()
		return rep, true, errSupervisor
	case rep.outcome == survived || !notInterrupted || !putIdle(h):
		h.close()
	}
	return rep, true, nil
}

// interrupt asks the supervisor to kill its tree, and limits how long we wait for that.
// These calls fail only if the supervisor is gone, and exchange notices that itself.
func (h *handle) interrupt() {
	_, _ = h.stopPipe.Write([]byte{0})
	_ = h.process.Signal(syscall.SIGCONT)
	_ = h.conn.SetDeadline(time.Now().Add(2 * cancelGrace))
}

// close kills a supervisor whose tree is dead, and releases its files.
func (h *handle) close() {
	h.conn.Close()
	h.stopPipe.Close()
	_ = h.process.Kill()
	_, _ = h.process.Wait()
}

func takeIdle() *handle {
	pool.Lock()
	defer pool.Unlock()
	n := len(pool.idle)
	if n == 0 {
		return nil
	}
	h := pool.idle[n-1]
	pool.idle = pool.idle[:n-1]
	return h
}

func putIdle(h *handle) bool {
	pool.Lock()
	defer pool.Unlock()
	if len(pool.idle) == maxIdle {
		return false
	}
	pool.idle = append(pool.idle, h)
	return true
}

func newID() string {
	pool.Lock()
	defer pool.Unlock()
	pool.started++
	now := strconv.FormatInt(time.Now().UnixNano(), 36)
	return strconv.Itoa(os.Getpid()) + "." + strconv.Itoa(pool.started) + "." + now
}

func spawn() (*handle, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	conn, theirConn, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirConn.Close()
	theirStopPipe, stopPipe, err := os.Pipe()
	if err != nil {
		conn.Close()
		return nil, err
	}
	defer theirStopPipe.Close()

	h := &handle{id: newID(), conn: conn, stopPipe: stopPipe}
	env := []string{supervisorVar + "=" + h.id, "GOMAXPROCS=1", "GOGC=25"}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} { // for hosts that link C libraries
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	h.process, err = os.StartProcess(self, []string{supervisorName}, &os.ProcAttr{
		Dir:   "/",
		Env:   env,
		Files: []*os.File{null, null, null, connFD: theirConn, stopFD: theirStopPipe},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		conn.Close()
		stopPipe.Close()
		return nil, err
	}
	return h, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// macOS cannot make sockets close-on-exec from the start.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	if err := syscall.SetNonblock(fds[0], true); err != nil {
		syscall.Close(fds[0])
		syscall.Close(fds[1])
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "supervisor"), nil
}
