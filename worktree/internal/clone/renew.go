package clone

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
)

const (
	// spareRoom holds the tracked files between two processes. No command ever runs there.
	spareRoom = "spare"
	warmRoom  = "warm"
)

func (c *Clone) pathIn(room string) string { return filepath.Join(c.base, room, c.pool.settings.Name) }

// open takes the folder over from whichever process had it last, and fills an empty one.
func (c *Clone) open(ctx context.Context) error {
	if !c.lease.IsOpen() {
		if err := c.lease.Open(); err != nil {
			return err
		}
		c.load()
	}
	if c.files.Commit != "" {
		return nil
	}
	began := time.Now()
	if err := c.checkOut(ctx); err != nil {
		return fmt.Errorf("clone the repository into %s: %w", c.base, err)
	}
	c.pool.clones.LearnFillTime(time.Since(began))
	return nil
}

func (c *Clone) load() {
	note, loaded := c.files.Load()
	if !loaded {
		c.endOrphans()
		return
	}
	c.pool.clones.LearnFillTime(note.FillTime)
	if config, err := c.pool.config(); err != nil || note.Fingerprint != config.conversions {
		c.files.Commit = ""
	}
	if len(c.files.Files.Cached) > 0 {
		clear(c.files.Files.Cached)
		c.files.Files.RereadFolders() // what was a cache may no longer be one
	}
}

// endOrphans ends the commands that a dead process has left running here.
func (c *Clone) endOrphans() {
	rooms, _ := os.ReadDir(c.base) // a number that is new has none
	for _, room := range rooms {
		entries, _ := os.ReadDir(filepath.Join(c.base, room.Name()))
		for _, entry := range entries {
			if dir := filepath.Join(c.base, room.Name(), entry.Name()); disk.Exists(dir + ".cache") {
				proc.Sweep(lease.Marker(dir))
			}
		}
	}
}

// renew makes a new clone of the commit, all but its set-up.
func (c *Clone) renew(ctx context.Context) error {
	known := c.files.Commit != ""
	err := c.checkOut(ctx)
	if err != nil && known && ctx.Err() == nil {
		err = c.checkOut(ctx) // now from scratch
	}
	if err != nil {
		return err
	}
	c.files.Dirty = true
	room := warmRoom
	if !c.pool.settings.Warm {
		room = strings.ToLower(rand.Text()[:10])
	}
	if err := c.moveInto(room); err != nil {
		return err
	}
	if _, err := c.files.CopyIn(c.pool.settings.Copies); err != nil {
		return err
	}
	return errors.Join(c.makeGitDir(), c.makeCacheDir(), c.lease.EmptyTemp())
}

// checkOut leaves the commit's files in the folder, and nothing else but a warm room's caches.
func (c *Clone) checkOut(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			c.files.Commit = ""
		}
	}()
	var restore []string
	if c.files.Commit == "" {
		err = c.startOver()
	} else if c.files.Dirty {
		restore, err = c.strip()
	}
	if err != nil {
		return err
	}
	c.files.Dirty = false
	return c.files.MoveTo(ctx, c.commit, restore)
}

func (c *Clone) startOver() error {
	c.setDir(c.pathIn(spareRoom))
	if err := errors.Join(c.files.Forget(), disk.Discard(c.base)); err != nil {
		return err
	}
	return os.MkdirAll(c.Dir(), 0o777)
}

// strip removes all that the manifest does not prove to be the commit's, and returns the
// tracked paths that must be written again.
func (c *Clone) strip() (restore []string, err error) {
	// If the folder has been replaced by a link, we must not follow it.
	if !disk.IsFolder(c.Dir()) {
		return nil, fmt.Errorf("%s has been deleted", c.Dir())
	}
	disk.GrantAccess(c.Dir())
	if err := disk.RemoveAll(c.gitDir()); err != nil {
		return nil, err
	}
	if c.setupFailed && c.pool.settings.Warm {
		defer c.files.SuspendCaches()()
	}
	restore, err = c.files.Clean()
	if c.pool.settings.Warm {
		return restore, err
	}
	// The manifest knows nothing of a submodule's own .git.
	for _, submodule := range c.files.Submodules() {
		if !slices.Contains(restore, submodule) {
			restore = append(restore, submodule)
		}
	}
	return restore, err
}

// moveInto moves the files to a room, and removes all else that earlier clones have left.
func (c *Clone) moveInto(room string) error {
	dir := c.pathIn(room)
	if dir == c.Dir() {
		if err := c.moveInto(spareRoom); err != nil {
			return err
		}
	}
	if err := errors.Join(disk.Discard(filepath.Dir(dir)), os.Mkdir(filepath.Dir(dir), 0o777)); err != nil {
		return err
	}
	if err := os.Rename(c.Dir(), dir); err != nil {
		return err
	}
	_ = disk.RemoveAll(filepath.Dir(c.Dir())) // no clone will use that path as it is
	c.setDir(dir)
	return nil
}

func (c *Clone) setDir(dir string) {
	c.files.Dir = dir
	c.files.Files.Dir = dir
}

func (c *Clone) makeCacheDir() error {
	if err := os.Mkdir(c.cacheDir(), 0o700); err != nil || c.pool.settings.FillCache == nil {
		return err
	}
	return c.pool.settings.FillCache(c.Dir(), c.cacheDir())
}

// close leaves only the tracked files, for the next process.
func (c *Clone) close(fillTime time.Duration) error {
	c.dropMark()
	c.watch.Stop()
	config, err := c.pool.config()
	if err == nil && c.files.Commit != "" {
		_, err = c.strip()
	}
	if err == nil && c.files.Commit != "" && (c.Dir() == c.pathIn(spareRoom) || c.moveInto(spareRoom) == nil) {
		return c.files.Save(checkout.Note{Fingerprint: config.conversions, FillTime: fillTime})
	}
	return errors.Join(disk.Discard(c.base), disk.RemoveAll(c.files.SideFile("index")))
}
