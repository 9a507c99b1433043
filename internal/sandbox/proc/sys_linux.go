package proc

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownExecutable names a file that stays the same when ours is replaced.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans reports whether orphaned descendants now become our children.
func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// unblockSignals clears the mask that a child of this thread inherits.
func unblockSignals() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil) }

func processes() []process {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	all := make([]process, 0, len(names))
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil {
			if p, ok := inspect(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

func inspect(pid int) (process, bool) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return process{}, false
	}
	defer unix.Close(fd)
	var buf [1024]byte
	n, err := unix.Read(fd, buf[:])
	if err != nil {
		return process{}, false
	}
	// The fields of proc_pid_stat(5), counted from the one after the name,
	// which may itself hold spaces and brackets.
	const state, parent, session, flags, threads, start = 0, 1, 3, 6, 17, 19
	const forkNoExec = 0x40
	fields := strings.SplitN(string(buf[min(n, bytes.LastIndexByte(buf[:n], ')')+2):n]), " ", start+2)
	if len(fields) <= start {
		return process{}, false
	}
	number := func(i int) uint64 {
		v, _ := strconv.ParseUint(fields[i], 10, 64)
		return v
	}
	return process{
		identity: identity{pid: pid, start: number(start)},
		parent:   int(number(parent)),
		session:  int(number(session)),
		// A process whose first thread has ended reads as a zombie too.
		dead:    (fields[state] == "Z" || fields[state] == "X") && number(threads) <= 1,
		stopped: fields[state] == "T",
		forked:  number(flags)&forkNoExec != 0,
	}, true
}

// hasVariable reports whether p is this user's and has entry in its environment.
func hasVariable(p process, entry string) bool {
	file, err := os.Open("/proc/" + strconv.Itoa(p.pid) + "/environ")
	if err != nil {
		return false
	}
	defer file.Close()
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil || int(stat.Uid) != os.Geteuid() {
		return false
	}
	env, _ := io.ReadAll(file)
	return slices.Contains(strings.Split(string(env), "\x00"), entry)
}

// signal signals p unless it is gone. The pidfd is opened before the start
// time is compared, so it cannot name a later holder of the pid.
func (p process) signal(sig syscall.Signal) {
	fd, err := unix.PidfdOpen(p.pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return
	}
	if err == nil {
		defer unix.Close(fd)
	}
	if now, ok := inspect(p.pid); !ok || now.identity != p.identity {
		return
	}
	if err == nil {
		err = unix.PidfdSendSignal(fd, sig, nil, 0)
	}
	if err != nil && !errors.Is(err, unix.ESRCH) { // no pidfds in this kernel or container
		_ = unix.Kill(p.pid, sig)
	}
}
