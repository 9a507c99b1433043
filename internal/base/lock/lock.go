// Package lock provides exclusive file locks that the kernel releases when
// their holder dies, so that a lock is never stale.
package lock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// ErrHeld reports that a lock is taken, by another process or by this one.
var ErrHeld = errors.New("the lock is held")

// A Lock is a held lock. Keep it reachable until it is released.
type Lock struct {
	file *os.File
	once sync.Once
}

// Try takes the lock at path, creating the file and its folder if need be. If
// the lock is taken, the error is [ErrHeld].
func Try(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := acquire(file); err != nil {
			file.Close()
			if errors.Is(err, ErrHeld) {
				return nil, ErrHeld
			}
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		// The last holder may have removed the file since we opened it, and
		// a lock on a file without a name keeps nobody out.
		l := &Lock{file: file}
		stillThere, err := isAt(file, path)
		if stillThere {
			return l, nil
		}
		l.Release()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// isAt reports whether an open file is the one that path names now.
func isAt(file *os.File, path string) (bool, error) {
	opened, err := file.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named), err
}

// Wait takes the lock at path as soon as it is free, or returns the cause of
// ctx's end.
func Wait(ctx context.Context, path string) (*Lock, error) {
	// Poll, because a blocking flock cannot be cancelled.
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		l, err := Try(path)
		if !errors.Is(err, ErrHeld) {
			return l, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Held reports whether anyone holds the lock at path. It creates nothing and
// locks nothing, so it never gets in the way of [Try].
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return isLocked(file)
}

// File returns the locked file. If this process dies, the lock lasts as long
// as another process has a copy of the descriptor.
func (l *Lock) File() *os.File { return l.file }

// Release frees the lock, even if copies of its descriptor are open elsewhere.
// It does nothing to a nil or released lock.
func (l *Lock) Release() {
	if l == nil {
		return
	}
	l.once.Do(func() {
		release(l.file)
		l.file.Close()
	})
}
