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
	process *os.Process
	id      string   // the value of treeVar in its commands
	conn    *os.File // requests and replies
	leash   *os.File // a byte asks it to stop; its end tells it that we are gone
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
		h.retire()
		return reply{exit: NeverStarted}, false, fmt.Errorf("reach its supervising process: %w", err)
	}
	rep, err = readReply(h.conn)
	undisturbed := detach()
	switch {
	case errors.Is(err, syscall.ECONNRESET): // it died with the request unread
		h.retire()
		return rep, false, errSupervisor
	case err != nil:
		// Until it is reaped, no other process can have its id or its session's.
		newTree(h.process.Pid, treeVar+"="+h.id).end(0)
		h.retire()
		return reply{exit: 128 + int(syscall.SIGKILL)}, true, errSupervisor
	case rep.outcome == stopped:
		h.retire()
		return rep, true, errSupervisor
	case rep.outcome == survived || !undisturbed || !putIdle(h):
		h.retire()
	}
	return rep, true, nil
}

// interrupt asks the supervisor to end its tree, and bounds our wait for that.
// Each call fails only if the supervisor is gone, which exchange sees.
func (h *handle) interrupt() {
	_, _ = h.leash.Write([]byte{0})
	_ = h.process.Signal(syscall.SIGCONT)
	_ = h.conn.SetDeadline(time.Now().Add(2 * cancelGrace))
}

// retire disposes of a supervisor that has no tree left.
func (h *handle) retire() {
	h.conn.Close()
	h.leash.Close()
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
	theirLeash, leash, err := os.Pipe()
	if err != nil {
		conn.Close()
		return nil, err
	}
	defer theirLeash.Close()

	h := &handle{id: newID(), conn: conn, leash: leash}
	env := []string{supervisorVar + "=" + h.id, "GOMAXPROCS=1", "GOGC=25"}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} { // for hosts that link C libraries
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	h.process, err = os.StartProcess(self, []string{supervisorName}, &os.ProcAttr{
		Dir:   "/",
		Env:   env,
		Files: []*os.File{null, null, null, connFD: theirConn, leashFD: theirLeash},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		conn.Close()
		leash.Close()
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
