package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// resolveHome returns the state folder: home, else $RALPH_HOME, else "ralph"
// in the XDG state folder.
func resolveHome(home string) (string, error) {
	if home = cmp.Or(home, os.Getenv("RALPH_HOME")); home != "" {
		return filepath.Abs(home)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "ralph"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for ralph's state (%w): set RALPH_HOME", err)
	}
	return filepath.Join(user, ".local", "state", "ralph"), nil
}

// makeHome creates the state folder, makes it private and returns its real path.
func makeHome(home string) (string, error) {
	home, err := resolveHome(home)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", fmt.Errorf("create the state folder: %w. Set RALPH_HOME to a folder that you can write", err)
	}
	// A sticky folder such as /tmp is everyone's, and its mode is not ours to set.
	if info, err := os.Stat(home); err == nil && info.Mode().Perm() != 0o700 && info.Mode()&os.ModeSticky == 0 {
		if err := os.Chmod(home, 0o700); err != nil {
			return "", fmt.Errorf("make the state folder private: %w. Set RALPH_HOME to a folder of your own", err)
		}
	}
	return filepath.EvalSymlinks(home)
}

// Home returns the state folder.
func (s *Store) Home() string { return s.home }

// RunDir returns the folder of a run's logs and lock.
func (s *Store) RunDir(run string) string { return filepath.Join(s.home, "runs", run) }

// LockPath returns the file that the process driving a run keeps locked.
func (s *Store) LockPath(run string) string { return filepath.Join(s.RunDir(run), "lock") }

// NamedLock returns a lock file for a purpose, the same for the same names.
func (s *Store) NamedLock(purpose string, names ...string) string {
	return filepath.Join(s.home, "locks", fmt.Sprintf("%s-%.8x.lock", purpose, sha256.Sum256(fmt.Appendf(nil, "%q", names))))
}

// Live reports whether some process is driving the run.
func (s *Store) Live(run string) bool { return lock.Held(s.LockPath(run)) }

// LogPath returns the log of one attempt: its worker, then its checks.
func (s *Store) LogPath(task Task, attempt int) string {
	return filepath.Join(s.RunDir(task.Run), task.LogName(attempt))
}

// LogName returns the name of an attempt's log in the run's folder.
func (k Task) LogName(attempt int) string { return fmt.Sprintf("%s.%d.log", k.Slug(), attempt) }

// MergeLogName is the name of the log of set-up, and of the checks in the clean room.
const MergeLogName = "merge.log"

// MergeLogPath returns the log of the checks on the base and on merged trees.
func (s *Store) MergeLogPath(run string) string { return filepath.Join(s.RunDir(run), MergeLogName) }

// Slug returns the task's part in the names of its branches and logs.
func (k Task) Slug() string { return cmp.Or(k.Alias, Slug(k.ID)) }

// Aliases returns another name for each id that differs from an earlier one
// only by case. On macOS the two would share a branch and a log.
func Aliases(ids []string) map[string]string {
	aliases := map[string]string{}
	taken := map[string]bool{}
	for _, id := range ids {
		folded := strings.ToLower(Slug(id))
		if taken[folded] {
			aliases[id] = fmt.Sprintf("%s-%.4x", Slug(id), sha256.Sum256([]byte(id)))
		}
		taken[folded] = true
	}
	return aliases
}

// Slug returns a form of id that is safe as a file name and as part of a ref
// name. Plain ids stay as they are; others gain a hash that keeps them apart.
func Slug(id string) string {
	slug := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, id)
	slug = strings.NewReplacer("..", "--", ".lock", "-lock").Replace(slug)
	slug = strings.Trim(slug[:min(len(slug), 60)], ".-")
	if slug == id && id != "" {
		return id
	}
	return strings.TrimPrefix(fmt.Sprintf("%s-%.4x", slug, sha256.Sum256([]byte(id))), "-")
}
