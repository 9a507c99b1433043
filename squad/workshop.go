package squad

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/progress"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// workshop is what the jobs of a run share. None of it changes while they run.
type workshop struct {
	id   string
	cfg  Config
	db   *store.Store
	repo *worktree.Repo
	// pool holds the workers' worktrees, and room those of the clean room.
	pool, room *worktree.Pool
	// warnedOf holds the tracked files that the user knows checks to change.
	warnedOf sync.Map
	runner   *runner.Runner
	checker  *check.Checker
	// log holds set-up, and the checks on the base and on merged trees.
	log *joblog.Log
	// checks holds a token for each worktree that is being checked, and
	// lingering one for each that waits for its turn.
	checks, lingering chan struct{}
	// watch is nil where workers are contained.
	watch *checkoutWatch
	// warnings holds what was noticed while the workshop was set up.
	warnings []string
	// updates holds the model calls that write worker updates.
	updates progress.Calls
}

func (s *Squad) newWorkshop(id string, cfg Config) (*workshop, error) {
	repo, err := s.repo.ForRun(id)
	if err != nil {
		return nil, err
	}
	w := &workshop{id: id, cfg: cfg, db: s.db, repo: repo,
		checks: make(chan struct{}, cfg.CheckJobs), lingering: make(chan struct{}, cfg.Jobs)}
	copies, unmatched, err := repo.Copies(cfg.Copy)
	if err != nil {
		return nil, err
	}
	for _, pattern := range unmatched {
		w.warnings = append(w.warnings, fmt.Sprintf("copy: no file matches %q", pattern))
	}
	w.runner = runner.New(id, w.secrets(copies))
	warnings, err := w.runner.Prepare(runner.Settings{
		Repo:     repo,
		StateDir: s.db.Home(),
		Contain:  cfg.Contain,
		Writable: cfg.Writable,
		Setup:    cfg.Setup,
		Copies:   copies,
	})
	if err != nil {
		return nil, err
	}
	w.warnings = append(w.warnings, warnings...)
	w.checker = &check.Checker{Run: id, Repo: repo, Runner: w.runner, Timeout: cfg.CheckTimeout}
	if w.log, err = w.runner.OpenLog(s.db.MergeLogPath(id)); err != nil {
		return nil, err
	}
	furnishing := worktree.Furnishing{
		Copies: copies, Setup: cfg.Setup, SetupInputs: cfg.SetupInputs, Cache: cfg.Cache,
		RunSetup: func(ctx context.Context, slot *worktree.Slot, commit string) error {
			return w.checker.Setup(ctx, slot, commit, cfg.Setup, w.log)
		},
		Scripts: check.NamedPaths(slices.Concat(cfg.Setup, cfg.Gate)),
	}
	w.pool = repo.Pool(s.db.Home(), furnishing)
	if cfg.CleanRoom == CleanRoomCold {
		furnishing.Cache = nil
		furnishing.SetupInputs = nil
	}
	w.room = w.pool.CleanRoom(furnishing)
	if !w.runner.Contained() {
		w.watch = newCheckoutWatch(repo)
	}
	return w, nil
}

func (w *workshop) close() error {
	w.updates.Close(updateGrace)
	return errors.Join(w.pool.Close(), w.room.Close(), w.log.Close())
}

// secrets finds what must not show in logs and evidence.
func (w *workshop) secrets(copies []string) *secret.Masker {
	const maxFile, maxFiles = 1 << 20, 200
	env := os.Environ()
	for _, settings := range w.cfg.Providers {
		for _, name := range slices.Sorted(maps.Keys(settings.Env)) {
			env = append(env, name+"="+settings.Env[name])
		}
	}
	// A copied folder may be vast. Secrets lie near the top.
	copies = slices.Clone(copies)
	slices.SortStableFunc(copies, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	files := map[string][]byte{}
	for _, path := range copies[:min(len(copies), maxFiles)] {
		// A file that cannot be read cannot be copied either, and is reported then.
		if file, err := os.Open(filepath.Join(w.repo.Top, path)); err == nil {
			files[path], _ = io.ReadAll(io.LimitReader(file, maxFile+1))
			file.Close()
		}
	}
	return secret.New(env, files)
}

// session returns a series of checks in a slot.
func (w *workshop) session(slot *worktree.Slot, log *joblog.Log, stage store.Stage, p runner.Purpose) *check.Session {
	return &check.Session{Checker: w.checker, Slot: slot, Log: log, Stage: stage, For: p}
}

// editedWarning names, once, the tracked files that passing checks have changed.
func (w *workshop) editedWarning(session *check.Session) string {
	var files []string
	for _, file := range session.Edited {
		if _, warned := w.warnedOf.LoadOrStore(file, true); !warned {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return ""
	}
	return fmt.Sprintf("checks that passed changed tracked files, and those changes do not land: %s. "+
		"To refuse such work, end the suite with `git diff --exit-code`", text.List(files, 10))
}

// say logs an event of the whole run.
func (w *workshop) say(kind store.Kind, format string, args ...any) error {
	return w.db.Write(func(tx *store.Tx) error {
		return tx.Log(store.Message{Run: w.id, Kind: kind, Text: fmt.Sprintf(format, args...)})
	})
}

// branchPrefix is the folder of names that holds all of a run's branches.
func branchPrefix(run string) string { return "ralph/" + run + "/" }

func attemptBranch(task store.Task) string {
	return fmt.Sprintf("%s%s-try-%d", branchPrefix(task.Run), task.Slug(), task.Attempt)
}
