// Package rewind records some folders, and puts them back after a command has changed them.
package rewind

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/watch"
)

// Options says what a Mark covers.
type Options struct {
	Roots []string
	// Skip reports whether a path is left as commands leave it.
	Skip func(path string) bool
	// CanRemake reports whether the caller can write a file again, so that it needs no backup.
	CanRemake func(path string, stamp disk.Stamp) bool
	// Backup is a free path on the disk that is to hold the backup. Nothing stays there.
	Backup string
}

// Mark is the state of some folders at one moment.
type Mark struct {
	// Newest is the latest Ctime recorded. The clock must pass it before a command runs.
	Newest int64

	opts  Options
	roots map[string]*entry
	count int
	// backup holds the files' contents one after another. It has no name, and so ends with the process.
	backup     *os.File
	backupSize int64
}

// entry is a file, a link or a folder.
type entry struct {
	stamp    disk.Stamp
	children map[string]*entry
	target   string
	// offset is where the backup has the content, if saved is set.
	offset int64
	saved  bool
}

// Take records the folders as they are. Nothing may be writing to them.
func Take(opts Options) (*Mark, error) {
	backup, err := os.OpenFile(opts.Backup, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	m := &Mark{opts: opts, roots: map[string]*entry{}, backup: backup}
	err = os.Remove(opts.Backup)
	for _, root := range opts.Roots {
		if err == nil {
			m.roots[root], err = m.record(root)
		}
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close frees the backup. It does nothing to a nil Mark.
func (m *Mark) Close() {
	if m != nil {
		m.backup.Close()
	}
}

// Entries returns all that the Mark covers, files too.
func (m *Mark) Entries() []watch.Entry {
	return appendEntries(make([]watch.Entry, 0, m.count), "", m.roots)
}

func appendEntries(list []watch.Entry, prefix string, entries map[string]*entry) []watch.Entry {
	for name, e := range entries {
		list = append(list, watch.Entry{Path: prefix + name, Stamp: e.stamp})
		if len(e.children) > 0 {
			list = appendEntries(list, prefix+name+"/", e.children)
		}
	}
	return list
}

func (m *Mark) record(path string) (e *entry, err error) {
	e = &entry{}
	m.count++
	m.restamp(path, e)
	switch e.stamp.Kind() {
	case 0:
		return nil, fmt.Errorf("%s cannot be read", path)
	case unix.S_IFLNK:
		e.target, err = os.Readlink(path)
	case unix.S_IFREG:
		if !m.opts.CanRemake(path, e.stamp) {
			err = m.save(path, e)
		}
	case unix.S_IFDIR:
		var names []string
		names, err = m.list(path)
		e.children = make(map[string]*entry, len(names))
		for _, name := range names {
			if err == nil {
				e.children[name], err = m.record(path + "/" + name)
			}
		}
	}
	return e, err
}

func (m *Mark) restamp(path string, e *entry) {
	e.stamp = disk.Lstat(path)
	m.Newest = max(m.Newest, e.stamp.Ctime)
}

func (m *Mark) list(dir string) ([]string, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	return slices.DeleteFunc(names, func(name string) bool { return m.opts.Skip(dir + "/" + name) }), err
}

func (m *Mark) save(path string, e *entry) error {
	file, err := os.Open(path)
	if err != nil {
		return nil // it is missed only if a command changes it
	}
	defer file.Close()
	e.offset = m.backupSize
	e.saved = true
	m.backupSize += e.stamp.Size
	_, err = io.CopyN(m.backup, file, e.stamp.Size)
	return err
}

// Rewind removes what was added since Take, and restores what was changed. It returns the
// files that it has no backup of: they are missing, and the Mark is then of no more use.
// Nor is it after an error.
func (m *Mark) Rewind() (lost []string, err error) {
	for root, e := range m.roots {
		if err := m.rewind(root, e, &lost); err != nil {
			return nil, err
		}
	}
	return lost, nil
}

func (m *Mark) rewind(path string, e *entry, lost *[]string) error {
	now := disk.Lstat(path)
	if e.stamp.Kind() == unix.S_IFDIR {
		return m.rewindFolder(path, e, now, lost)
	}
	if now == e.stamp {
		return nil
	}
	err := disk.RemoveAll(path)
	switch {
	case err != nil:
	case e.stamp.Kind() == unix.S_IFLNK:
		err = os.Symlink(e.target, path)
	case e.saved:
		err = m.restore(path, e)
	default:
		*lost = append(*lost, path)
	}
	m.restamp(path, e)
	return err
}

func (m *Mark) rewindFolder(path string, e *entry, now disk.Stamp, lost *[]string) error {
	if now.Kind() != unix.S_IFDIR {
		if err := errors.Join(disk.RemoveAll(path), os.Mkdir(path, 0o700)); err != nil {
			return err
		}
	}
	// A folder whose stamp is the same has gained no entry.
	touched := now != e.stamp
	if touched {
		if err := m.removeAdditions(path, e); err != nil {
			return err
		}
	}
	for name, child := range e.children {
		if err := m.rewind(path+"/"+name, child, lost); err != nil {
			return err
		}
	}
	if !touched {
		return nil
	}
	err := unix.Chmod(path, e.stamp.Mode&0o7777)
	m.restamp(path, e)
	return err
}

func (m *Mark) removeAdditions(dir string, e *entry) error {
	disk.GrantAccess(dir)
	names, err := m.list(dir)
	for _, name := range names {
		if e.children[name] == nil {
			err = errors.Join(err, disk.RemoveAll(dir+"/"+name))
		}
	}
	return err
}

// restore writes a file again, with the time by which build tools judge it.
func (m *Mark) restore(path string, e *entry) error {
	// Another goroutine's fork would keep the file open, and running it would then fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(m.backup, e.offset, e.stamp.Size))
	err = errors.Join(err, file.Close())
	modified := time.Unix(0, e.stamp.Mtime)
	return errors.Join(err, unix.Chmod(path, e.stamp.Mode&0o7777), os.Chtimes(path, modified, modified))
}
