package store

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// MergeLogName is the name of the log of set-up, and of the checks in the clean room.
const MergeLogName = "merge.log"

// Path returns the database file.
func (s *Store) Path() string { return s.db().Path() }

// Home returns the state folder.
func (s *Store) Home() string { return filepath.Dir(s.Path()) }

// RunDir returns the folder of a run's logs and lock.
func (s *Store) RunDir(run string) string { return filepath.Join(s.Home(), "runs", run) }

// LockPath returns the file that the process driving a run keeps locked.
func (s *Store) LockPath(run string) string { return filepath.Join(s.RunDir(run), "lock") }

// Live reports whether some process is driving the run.
func (s *Store) Live(run string) bool { return lock.Held(s.LockPath(run)) }

// NamedLock returns the path of a lock file. The same purpose and names give the same path.
func (s *Store) NamedLock(purpose string, names ...string) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return filepath.Join(s.Home(), "locks", fmt.Sprintf("%s-%.8x.lock", purpose, hash))
}

// LogName returns the name of an attempt's log in the run's folder.
func (k Task) LogName(attempt int) string { return fmt.Sprintf("%s.%d.log", k.Slug(), attempt) }

// LogPath returns the log of one attempt: its worker's output, then that of its checks.
func (s *Store) LogPath(task Task, attempt int) string {
	return filepath.Join(s.RunDir(task.Run), task.LogName(attempt))
}

// MergeLogPath returns the log of the checks on the base and on merged trees.
func (s *Store) MergeLogPath(run string) string { return filepath.Join(s.RunDir(run), MergeLogName) }

// TakenDir returns the folder of the worktrees that people have taken from a run.
func (s *Store) TakenDir(run string) string { return filepath.Join(s.Home(), "taken", run) }
