package linked

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// CheckOut cleans the worktree and brings its tracked files to a commit. It runs no set-up.
func (w *Worktree) CheckOut(ctx context.Context, commit string) (err error) {
	defer func() {
		if err != nil {
			w.Commit = ""
		}
	}()
	var restore []string
	if w.Commit == "" {
		err = w.startOver(commit)
	} else if w.Dirty {
		restore, err = w.clean(commit)
	}
	if err != nil {
		return err
	}
	if w.Files.LostCache() && w.IsSetupInput != nil {
		w.Provisioned = false
	}
	if err := w.MoveTo(ctx, commit, restore); err != nil {
		return err
	}
	w.Dirty = false
	return errors.Join(w.SetHead(commit), w.PublishIndex())
}

func (w *Worktree) clean(commit string) (restore []string, err error) {
	if err := w.RestoreGitDir(commit); err != nil {
		return nil, err
	}
	return w.Clean()
}

// startOver empties the worktree of everything but the caches. If that fails, it
// replaces the whole folder.
func (w *Worktree) startOver(commit string) error {
	if err := w.Forget(); err != nil {
		return err
	}
	if _, err := w.clean(commit); err == nil {
		return nil
	}
	if err := errors.Join(w.Forget(), disk.Discard(w.Dir)); err != nil {
		return err
	}
	return w.Register(commit)
}

// RestoreTracked writes again the tracked files that a scan found changed.
func (w *Worktree) RestoreTracked(ctx context.Context, found manifest.Drift) error {
	untracked := func(e manifest.Entry) bool { return e.Origin != manifest.FromTree }
	restore, err := w.RemoveDrift(manifest.Drift{
		Changed: slices.DeleteFunc(slices.Clone(found.Changed), untracked),
		Missing: slices.DeleteFunc(slices.Clone(found.Missing), untracked),
	})
	if err == nil {
		err = w.RestoreGitDir(w.Commit)
	}
	if err == nil {
		err = w.MoveTo(ctx, w.Commit, restore)
	}
	if err != nil {
		w.Commit = ""
		return fmt.Errorf("restore the worktree %s: %w", w.Dir, err)
	}
	return w.PublishIndex()
}
