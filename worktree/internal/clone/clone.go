package clone

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/rewind"
	"github.com/ralph-squad/ralph/worktree/internal/watch"
)

// Clone is a clone of the repository, with one user from Pool.Acquire to Release.
type Clone struct {
	pool  *Pool
	lease *lease.Lease
	// base is the folder that holds the clone's room.
	base string
	// files has a manifest of the commit's files alone.
	files   *checkout.Folder
	commit  string
	endTurn func()

	// isSetUp is set once set-up has passed here, and reusable if that may serve a later check with reuse.
	isSetUp, reusable bool
	// setupFailed has the next clone do without the caches, which may be the cause.
	setupFailed bool
	// settled holds the tracked files that stay as set-up or the gate wrote them.
	settled map[string]bool

	// used is set when a command has run since the state that Reset goes back to.
	used bool
	// mark is that state, or nil if Mark has not recorded it.
	mark *rewind.Mark
	// setupMark is the state after set-up, while a reusable clone has gone on from there with Keep.
	setupMark *rewind.Mark
	watch     watch.Watch
	// watching is set once the watch has been started on the mark as it is.
	watching bool
}

// Dir returns the clone's folder, for reading.
func (c *Clone) Dir() string { return c.files.Dir }

func (c *Clone) cacheDir() string { return c.Dir() + ".cache" }

// Use returns the clone as a place to run a command in.
func (c *Clone) Use() lease.Place {
	if c.mark != nil && !c.used && !c.watching {
		c.watch.Start(c.mark.Entries())
		c.watching = true
		c.files.Files.Newest = max(c.files.Files.Newest, c.mark.Newest)
	}
	c.used = true
	c.files.Dirty = true
	place := c.lease.BeginCommand(&c.files.Files)
	place.Cache = c.cacheDir()
	place.Writable = append(place.Writable, place.Cache, filepath.Join(c.pool.repo.Common, "lfs"))
	return place
}

// Reset gets the clone ready for a suite. The first time, it makes the clone and runs set-up.
// After that it goes back to the last Mark. Where it cannot, it makes a new clone.
func (c *Clone) Reset(ctx context.Context) error {
	err := c.reset(ctx)
	if err == nil && c.reusable && c.setupMark == nil {
		c.Mark()
	}
	return err
}

func (c *Clone) reset(ctx context.Context) error {
	c.lease.EndCommand()
	if c.isSetUp && (!c.used || c.putBack(ctx) == nil) {
		c.used = false
		return nil
	}
	c.isSetUp = false
	c.returnToSetupMark()
	c.dropMark()
	if err := c.renew(ctx); err != nil {
		return fmt.Errorf("clone the repository into %s: %w", c.base, err)
	}
	c.settled = map[string]bool{}
	if run := c.pool.settings.RunSetup; run != nil {
		err := run(ctx, c, c.commit)
		c.lease.EndCommand()
		c.setupFailed = err != nil
		if err != nil {
			return err
		}
		c.settle()
	}
	c.isSetUp = true
	c.used = false
	return nil
}

// Mark records the clone as Reset left it, so that the next Reset need not run set-up again.
// That covers its .git, its cache folder and its temporary folder.
func (c *Clone) Mark() {
	if c.mark != nil || c.used {
		return
	}
	files := &c.files.Files
	prefix := c.Dir() + "/"
	// Without a mark, the next Reset makes a new clone.
	c.mark, _ = rewind.Take(rewind.Options{
		Roots:  []string{c.Dir(), c.cacheDir(), c.lease.Temp},
		Backup: c.files.SideFile("backup"),
		Skip: func(path string) bool {
			file, inside := strings.CutPrefix(path, prefix)
			return inside && glob.Match(files.Cache, file) && files.Find(file) == nil && !disk.InGitFolder(file)
		},
		CanRemake: func(path string, stamp disk.Stamp) bool {
			n := files.Find(strings.TrimPrefix(path, prefix))
			return n != nil && n.Stamp == stamp
		},
	})
}

func (c *Clone) dropMark() {
	c.mark.Close()
	c.mark = nil
	c.watching = false
}

// returnToSetupMark has the next Reset undo what Keep has kept.
func (c *Clone) returnToSetupMark() {
	if c.setupMark != nil {
		c.dropMark()
		c.mark = c.setupMark
		c.setupMark = nil
		c.used = true
	}
}

func (c *Clone) isUntouched() bool { return c.watching && c.watch.Quiet() }

var errNoWayBack = errors.New("the clone cannot be put back")

func (c *Clone) putBack(ctx context.Context) error {
	if c.isUntouched() {
		return nil
	}
	if c.mark == nil {
		return errNoWayBack
	}
	c.watching = false
	lost, err := c.mark.Rewind()
	if err != nil || len(lost) == 0 {
		return err
	}
	c.dropMark()
	for i, path := range lost {
		lost[i] = strings.TrimPrefix(path, c.Dir()+"/")
		if n := c.files.Files.Find(lost[i]); n == nil || n.Origin != manifest.FromTree {
			return errNoWayBack
		}
	}
	return c.restore(ctx, lost)
}

// restore writes missing tracked files again.
func (c *Clone) restore(ctx context.Context, paths []string) error {
	if !disk.IsFolder(c.Dir()) || !disk.IsFolder(c.gitDir()) {
		return errNoWayBack
	}
	if err := c.files.Restore(ctx, paths); err != nil {
		return err
	}
	return c.publishIndex()
}

// Edited returns the tracked files whose content commands have changed since Reset.
func (c *Clone) Edited(ctx context.Context) []string {
	c.lease.EndCommand()
	if !c.used || c.isUntouched() {
		return nil
	}
	isSettled := func(e manifest.Entry) bool { return c.settled[e.Path] }
	edited := c.files.EditedFiles(ctx, slices.DeleteFunc(c.files.Touched(), isSettled))
	return slices.DeleteFunc(edited, func(path string) bool { return c.settled[path] })
}

// Keep lets later suites see what commands have made since Reset. It undoes their edits to
// tracked files, given as Edited returned them, so that those suites check the commit.
func (c *Clone) Keep(ctx context.Context, edited []string) {
	if c.reusable && c.setupMark == nil {
		c.setupMark = c.mark
		c.mark = nil
		c.reusable = c.setupMark != nil
	}
	c.dropMark()
	for _, path := range edited {
		if !c.files.Files.HasNoLinkAbove(path) || disk.RemoveAll(filepath.Join(c.Dir(), path)) != nil {
			return // the next Reset makes a new clone
		}
	}
	if len(edited) == 0 || c.restore(ctx, edited) == nil {
		c.used = false
	}
}

func (c *Clone) settle() {
	for _, e := range c.files.Touched() {
		c.settled[e.Path] = true
	}
}

// Release ends the lease.
func (c *Clone) Release() {
	c.lease.EndCommand()
	c.returnToSetupMark()
	if !c.reusable {
		c.dropMark()
	} else if c.isSetUp && c.pool.settings.RunSetup != nil {
		c.pool.worthKeeping.Store(c)
	}
	endTurn := c.endTurn
	c.pool.clones.Release(c)
	endTurn()
}
