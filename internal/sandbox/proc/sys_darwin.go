package proc

import (
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownExecutable() (string, error) { return os.Executable() }

// adoptOrphans reports false, since macOS has no subreapers.
func adoptOrphans() bool { return false }

// unblockSignals leaves the mask as it is, since changing it here takes cgo.
func unblockSignals() {}

func processes() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]process, 0, len(infos))
	for i := range infos {
		all = append(all, describe(&infos[i]))
	}
	return all
}

func inspect(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info), true
}

func describe(info *unix.KinfoProc) process {
	const stopped, zombie, calledExec = 4, 5, 0x4000 // SSTOP, SZOMB and P_EXEC
	pid := int(info.Proc.P_pid)
	start := info.Proc.P_starttime
	p := process{
		identity: identity{pid: pid, start: uint64(start.Sec)*1e6 + uint64(start.Usec)},
		parent:   int(info.Eproc.Ppid),
		dead:     info.Proc.P_stat == zombie,
		stopped:  info.Proc.P_stat == stopped,
		forked:   info.Proc.P_flag&calledExec == 0,
	}
	if pid > 0 { // getsid takes 0 for the caller
		p.session, _ = unix.Getsid(pid)
	}
	return p
}

// hasVariable reports whether p is this user's and has entry in its environment.
func hasVariable(p process, entry string) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", p.pid)
	if err != nil || int(info.Eproc.Ucred.Uid) != os.Geteuid() {
		return false
	}
	// The count of arguments, the program's path, padding, the arguments and
	// then the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", p.pid)
	if err != nil || len(raw) < 4 {
		return false
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	fields := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	args := min(int(binary.NativeEndian.Uint32(raw)), len(fields))
	return slices.Contains(fields[args:], entry)
}

// signal signals p unless its pid has passed to another process.
func (p process) signal(sig syscall.Signal) {
	if now, ok := inspect(p.pid); ok && now.identity == p.identity {
		_ = unix.Kill(p.pid, sig)
	}
}
