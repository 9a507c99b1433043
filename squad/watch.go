package squad

import (
	"maps"
	"slices"
	"sync"

	"github.com/ralph-squad/ralph/worktree"
)

// checkoutWatch notices changes to the user's checkout where nothing keeps
// workers out of it. It cannot tell a worker's change from the user's own.
type checkoutWatch struct {
	repo *worktree.Repo
	// mu is also held while we land, which changes the checkout ourselves.
	mu   sync.Mutex
	last map[string]string
}

func newCheckoutWatch(repo *worktree.Repo) *checkoutWatch {
	w := &checkoutWatch{repo: repo}
	w.changes()
	return w
}

// changes returns what has changed since the last look.
func (w *checkoutWatch) changes() (changed []string) {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	now, err := w.repo.Fingerprint()
	if err != nil {
		return nil // the next look covers this one's time too
	}
	if w.last != nil {
		both := maps.Clone(w.last)
		maps.Copy(both, now)
		changed = slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool { return now[key] == w.last[key] })
	}
	w.last = now
	return changed
}

// pause keeps the watch from looking until resume is called.
func (w *checkoutWatch) pause() (resume func()) {
	if w == nil {
		return func() {}
	}
	w.mu.Lock()
	return w.mu.Unlock
}
