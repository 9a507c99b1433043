package local

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ralph-squad/ralph/worktree"
)

// modeWatch notices a chmod in the user's checkout, which containment cannot deny.
// It cannot tell a worker's from the user's own.
type modeWatch struct {
	repo    *worktree.Repo
	tracked []string

	mu sync.Mutex
	// last is nil until the first worker starts. It is by the path in the checkout.
	last map[string]fs.FileInfo
	// nextLook is when looking again will have taken only a small share of the run's time.
	nextLook time.Time
	// isBehind is set if a worker has ended since the last look.
	isBehind bool
}

// lookShare is how many times longer than a look the watch waits before the next.
const lookShare = 50

// begin is called before a worker starts.
func (w *modeWatch) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last == nil {
		w.look()
	}
}

// afterWorker returns the paths whose mode has changed, unless it is too soon to look again.
func (w *modeWatch) afterWorker() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isBehind = true
	if time.Now().Before(w.nextLook) {
		return nil
	}
	return w.look()
}

// catchUp returns what afterWorker has not looked for.
func (w *modeWatch) catchUp() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isBehind {
		return nil
	}
	return w.look()
}

// look examines all that is in a folder with tracked files, and git's own settings and hooks.
func (w *modeWatch) look() (changed []string) {
	began := time.Now()
	folders := map[string]string{".git": w.repo.Common, ".git/hooks": filepath.Join(w.repo.Common, "hooks")}
	now := map[string]fs.FileInfo{}
	if top, err := os.Stat(w.repo.Top); err == nil {
		now["."] = top
		folders["."] = w.repo.Top
		for _, file := range w.tracked {
			for folder := path.Dir(file); folders[folder] == ""; folder = path.Dir(folder) {
				folders[folder] = filepath.Join(w.repo.Top, folder)
			}
		}
	}
	for folder, dir := range folders {
		entries, _ := os.ReadDir(dir) // its own mode shows in the folder above
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				now[path.Join(folder, entry.Name())] = info
			}
		}
	}
	for name, info := range now {
		before := w.last[name]
		// A file that was written anew, as by a landing, may have any mode.
		isSame := before != nil && os.SameFile(before, info) && (info.IsDir() || before.ModTime().Equal(info.ModTime()))
		if isSame && before.Mode() != info.Mode() {
			changed = append(changed, name)
		}
	}
	w.last = now
	w.isBehind = false
	w.nextLook = time.Now().Add(lookShare * time.Since(began))
	slices.Sort(changed)
	return changed
}
