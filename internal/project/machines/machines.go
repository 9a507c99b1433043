// Package machines is what the commands need of a fleet: a worker, and the
// hand-over to the program that can reach one.
package machines

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/store"
)

// program is ralph with Temporal linked in.
const program = "ralph-fleet"

var (
	// ErrNotLinked means that a command must be handed over.
	ErrNotLinked = fleet.ErrNotLinked
	// ErrUnavailable means that the server, the remote or a worker is missing.
	ErrUnavailable = fleet.ErrUnavailable
)

// Linked reports whether this program can reach a fleet.
func Linked() bool { return fleet.Connect != nil }

// CanHandOver reports whether ralph-fleet is installed.
func CanHandOver() bool {
	_, err := findProgram()
	return err == nil
}

// HandOver replaces this process with ralph-fleet, which starts in dir with the
// same arguments. It returns only if it fails.
func HandOver(dir string, args []string) error {
	if err := os.Chdir(dir); err != nil {
		return err
	}
	path, err := findProgram()
	if err != nil {
		return err
	}
	return fmt.Errorf("start %s: %w", path, syscall.Exec(path, append([]string{path}, args...), os.Environ()))
}

func findProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	selfInfo, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), program), program} {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		// A ralph under that name would hand over to itself for ever.
		if info, err := os.Stat(path); err == nil && !os.SameFile(info, selfInfo) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w, which is neither beside %s nor on PATH: "+
		"copy it from the release archive, or run `go install ./cmd/...` in Ralph's source", ErrNotLinked, self)
}

// Worker holds the settings of `ralph squad worker`.
type Worker struct {
	Name    string
	Remotes []string
	// Jobs and CheckJobs limit the agents and the checks that run at once.
	Jobs      int
	CheckJobs int
	// CleanRoom takes the checks on which landings rest, and no other job.
	CleanRoom bool
}

// Serve does jobs until ctx ends, and then finishes those that it has.
func (w Worker) Serve(ctx context.Context, say func(string)) error {
	limits := map[fleet.Kind]int{fleet.Agents: w.Jobs, fleet.Updates: w.Jobs, fleet.Checks: w.CheckJobs}
	if w.CleanRoom {
		limits = map[fleet.Kind]int{fleet.CleanRoom: w.CheckJobs}
	}
	if min(w.Jobs, w.CheckJobs) < 0 || limits[fleet.Agents]+w.CheckJobs == 0 {
		return errors.New("--jobs and --check-jobs must be 0 or more, and must leave the worker something to do")
	}
	db, err := store.Open("")
	if err != nil {
		return err
	}
	stateDir := db.Home()
	if err := db.Close(); err != nil {
		return err
	}
	var remotes []string
	for _, remote := range w.Remotes {
		if _, notHere := os.Stat(remote); notHere == nil {
			remote, err = filepath.Abs(remote) // git will run in another folder
			if err != nil {
				return err
			}
		}
		if !slices.Contains(remotes, remote) {
			remotes = append(remotes, remote)
		}
	}
	return fleet.Serve(ctx, fleet.WorkerOptions{
		Name:     w.Name,
		Remotes:  remotes,
		StateDir: stateDir,
		Limits:   limits,
		Machine:  readMachine,
		Say:      say,
	})
}

// readMachine reads the user's config and, if there is a checkout, the repository's.
func readMachine(checkout string) (fleet.Machine, error) {
	repoFile := ""
	if checkout != "" {
		repoFile = config.RepoFile(checkout)
	}
	cfg, err := config.Load(config.UserFile(), repoFile)
	return fleet.Machine{Contain: cfg.Contain, Writable: cfg.Writable, Providers: cfg.Providers}, err
}
