package contain

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	fileWrites   = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	folderWrites = fileWrites | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// enforceable returns the kinds of write that this kernel can restrict.
var enforceable = sync.OnceValues(func() (uint64, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno == unix.EOPNOTSUPP:
		return 0, errors.New("the kernel has Landlock turned off; add landlock to its lsm= boot option")
	case errno != 0:
		return 0, fmt.Errorf("the kernel offers no Landlock (%w); it needs Linux 5.19 or newer", errno)
	case abi < 2:
		return 0, errors.New("this kernel's Landlock forbids moving files between folders, which builds need; " +
			"use Linux 5.19 or newer")
	case abi < 3:
		return folderWrites &^ unix.LANDLOCK_ACCESS_FS_TRUNCATE, nil
	}
	return folderWrites, nil
})

// Available returns nil if writes can be contained here, and otherwise why not.
func Available() error {
	_, err := enforceable()
	return err
}

// RestrictThread lets the calling thread, and the processes that it starts,
// write only to the given files and folders. Missing paths are skipped. Set-uid
// programs such as sudo stop working. There is no way back, so the goroutine
// must be locked to its thread and never unlock.
//
// It makes the system calls itself because go-landlock restricts every thread.
func RestrictThread(writable []string) error {
	handled, err := enforceable()
	if err != nil {
		return err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for _, path := range writable {
		if err := grant(ruleset, path, handled); err != nil {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func grant(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOTDIR) {
		access &= fileWrites
		fd, err = unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return nil // what we cannot reach needs no rule
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // pipes and sockets take no rule and need none
		return errno
	}
	return nil
}
