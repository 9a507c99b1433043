//go:build failpoint

package failpoint

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

var (
	fatal, _ = strconv.ParseInt(os.Getenv("RALPH_FAILPOINT"), 10, 64)
	reached  atomic.Int64
)

// Reach kills the process if this is call number RALPH_FAILPOINT.
func Reach(name string) {
	if reached.Add(1) != fatal {
		return
	}
	fmt.Fprintf(os.Stderr, "failpoint %d: %s\n", fatal, name)
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}
