package rewind

import (
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

const (
	// fewestWatched is the size below which looking at every entry costs less than a watch.
	fewestWatched = 1000
	// everyWrite covers writes through a mapping too, which need the file open for writing.
	everyWrite = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
		unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
)

// spareWatches counts the watches that this process may still use. The user's editor and
// the checks draw on the same limit, so we take at most a quarter.
var spareWatches = sync.OnceValue(func() *atomic.Int64 {
	limit, _ := strconv.ParseInt(disk.ReadLine("/proc/sys/fs/inotify/max_user_watches"), 10, 64)
	var spare atomic.Int64
	spare.Store(limit / 4)
	return &spare
})

// Watch learns from the kernel that nothing in a Mark has been touched, which spares a
// Rewind. It watches each file as well as each folder, so that it also sees a write through
// a hard link from outside. The zero Watch is ready, and may serve one Mark after another.
type Watch struct {
	fd int
	// watched holds the entries that have a watch. It is nil while there is no fd.
	watched  map[disk.Stamp]bool
	reserved int64
}

// Start begins to watch, and forgets all that happened before. The folders must be as
// the Mark has them. Where it cannot watch, Quiet is false.
func (w *Watch) Start(m *Mark) {
	more := int64(m.count) - w.reserved
	w.reserved += more
	if spareWatches().Add(-more) < 0 || m.count < fewestWatched {
		w.Stop()
		return
	}
	if w.watched == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			w.Stop()
			return
		}
		w.fd = fd
	}
	// A watch follows its file to a new path, and ends with it.
	before := w.watched
	w.watched = make(map[disk.Stamp]bool, m.count)
	complete := each("", m.roots, func(path string, stamp disk.Stamp) bool {
		w.watched[stamp] = true
		if before[stamp] {
			return true
		}
		_, err := unix.InotifyAddWatch(w.fd, path, everyWrite|unix.IN_DONT_FOLLOW)
		return err == nil
	})
	if !complete {
		w.Stop()
		return
	}
	events := make([]byte, 64<<10)
	for n := 1; n > 0; {
		n, _ = unix.Read(w.fd, events) // an event that stays unread only costs a Rewind
	}
}

// Quiet reports whether it is certain that nothing was touched since Start.
func (w *Watch) Quiet() bool {
	if w.watched == nil {
		return false
	}
	unread, err := unix.IoctlGetUint32(w.fd, unix.TIOCINQ)
	return err == nil && unread == 0
}

// Stop gives the watches back.
func (w *Watch) Stop() {
	if w.watched != nil {
		go unix.Close(w.fd) //nolint:errcheck // the kernel takes its time, and nothing depends on it
	}
	spareWatches().Add(w.reserved)
	*w = Watch{}
}

// each visits every entry until visit returns false, and reports whether it never did.
func each(prefix string, entries map[string]*entry, visit func(path string, stamp disk.Stamp) bool) bool {
	for name, e := range entries {
		if !visit(prefix+name, e.stamp) || len(e.children) > 0 && !each(prefix+name+"/", e.children, visit) {
			return false
		}
	}
	return true
}
