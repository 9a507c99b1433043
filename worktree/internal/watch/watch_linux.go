package watch

import (
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// everyWrite covers writes through a mapping too, which need the file open for writing.
const everyWrite = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF

// fewestEntries is the number below which a scan costs less than a watch.
const fewestEntries = 200

// spareWatches counts the watches that this process may still use. The user's editor and
// the checks draw on the same limit, so we take at most a quarter.
var spareWatches = sync.OnceValue(func() *atomic.Int64 {
	limit, _ := strconv.ParseInt(disk.ReadLine("/proc/sys/fs/inotify/max_user_watches"), 10, 64)
	var spare atomic.Int64
	spare.Store(limit / 4)
	return &spare
})

// Watch learns that some entries have not been touched. The zero Watch is ready.
type Watch struct {
	fd int
	// watched holds the entries that have a watch. It is nil while there is no fd.
	watched  map[disk.Stamp]bool
	reserved int64
}

// Start begins to watch, and forgets all that happened before. Where it cannot, Quiet is false.
func (w *Watch) Start(entries []Entry) {
	more := int64(len(entries)) - w.reserved
	w.reserved += more
	if spareWatches().Add(-more) < 0 || len(entries) < fewestEntries {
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
	w.watched = make(map[disk.Stamp]bool, len(entries))
	for _, e := range entries {
		w.watched[e.Stamp] = e.Stamp != disk.Stamp{}
		if before[e.Stamp] {
			continue
		}
		if _, err := unix.InotifyAddWatch(w.fd, e.Path, everyWrite|unix.IN_DONT_FOLLOW); err != nil {
			w.Stop()
			return
		}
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
		go unix.Close(w.fd) // the kernel takes its time, and nothing depends on it
	}
	spareWatches().Add(w.reserved)
	*w = Watch{}
}
