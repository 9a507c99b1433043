package worktree

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// Ports are handed out from below the range that kernels pick free ones from.
const (
	firstPort     = 20000
	portsPerLease = 10
	maxPortLeases = 1200
)

// portLease is a range of ports and a temporary folder that no other slot of any
// repository has. The folder's path is short, so that sockets fit in it.
type portLease struct {
	lock *lock.Lock
	port int
	temp string
}

func leasePorts(home string) (portLease, error) {
	for number := range maxPortLeases {
		temp := filepath.Join(home, "tmp", strconv.Itoa(number))
		held, err := lock.Try(temp + ".lock")
		if errors.Is(err, lock.ErrHeld) {
			continue
		}
		if err != nil {
			return portLease{}, err
		}
		return portLease{lock: held, port: firstPort + number*portsPerLease, temp: temp}, disk.EmptyFolder(temp)
	}
	return portLease{}, fmt.Errorf("more than %d worktrees are in use at once: lower --jobs", maxPortLeases)
}

func (s *portLease) release() {
	if s.lock != nil {
		_ = disk.RemoveAll(s.temp) // its next user empties it too
		s.lock.Release()
	}
}
