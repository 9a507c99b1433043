package worktree

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// Ports are handed out from below the range that kernels pick free ones from.
const firstPort, portsPerSeat, seats = 20000, 10, 1200

// seat is a range of ports and a temporary folder that no other slot of any
// repository has. The folder's path is short, so that sockets fit in it.
type seat struct {
	lock *lock.Lock
	port int
	temp string
}

func takeSeat(home string) (seat, error) {
	for number := range seats {
		temp := filepath.Join(home, "tmp", strconv.Itoa(number))
		held, err := lock.Try(temp + ".lock")
		if errors.Is(err, lock.ErrHeld) {
			continue
		}
		if err != nil {
			return seat{}, err
		}
		return seat{held, firstPort + number*portsPerSeat, temp}, emptyFolder(temp)
	}
	return seat{}, fmt.Errorf("more than %d worktrees are in use at once: lower --jobs", seats)
}

func (s *seat) leave() {
	if s.lock != nil {
		_ = removeAll(s.temp) // its next user empties it too
		s.lock.Release()
	}
}
