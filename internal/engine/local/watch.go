package local

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree"
)

// checkoutWatch notices changes to the user's checkout where nothing keeps
// workers out of it. It cannot tell a worker's change from the user's own.
type checkoutWatch struct {
	repo *worktree.Repo
	mu   sync.Mutex
	last map[string]string
}

func newCheckoutWatch(repo *worktree.Repo) *checkoutWatch {
	w := &checkoutWatch{repo: repo}
	w.changes()
	return w
}

// changes returns what has changed since the last call.
func (w *checkoutWatch) changes() []string {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	now, err := w.repo.Fingerprint()
	if err != nil {
		return nil // the next call covers this one's time too
	}
	before := w.last
	w.last = now
	if before == nil {
		return nil
	}
	both := maps.Clone(before)
	maps.Copy(both, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool { return now[key] == before[key] })
}

// checkoutWarning says what has changed in the user's checkout while a step's worker ran, or returns "".
func (e *Executor) checkoutWarning(step string) string {
	changed, modes := e.watch.changes(), e.modes.afterWorker()
	if len(changed) == 0 {
		return modeWarning("by the end of step "+step+"'s work", modes)
	}
	return fmt.Sprintf("your checkout changed while step %s was at work, and workers are not contained here: %s",
		step, text.List(text.Distinct(append(changed, modes...)), 5))
}

// LastWarning says what has changed in the user's checkout and has not been reported, or returns "".
func (e *Executor) LastWarning() string {
	return modeWarning("while the steps were at work", e.modes.catchUp())
}

func modeWarning(when string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("your checkout changed %s, and nothing keeps a worker from changing modes: %s",
		when, text.List(paths, 5))
}

// Land moves a branch as Repo.Land does. A checkout that is half way through
// that is not taken for one that a worker has changed.
func (e *Executor) Land(landing worktree.Landing) error {
	if e.watch != nil {
		e.watch.mu.Lock()
		defer e.watch.mu.Unlock()
	}
	return e.opts.Repo.Land(landing)
}
