package calls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/store"
)

// This file starts the detached process, and is what that process does.

// DriveFlag is the hidden flag of `gate` that makes it the driver of a call.
const DriveFlag = "drive"

// lockDescriptor is where the driver finds the call's lock. It is handed down, so that
// there is no moment between the start and the end of a driver at which the lock is free.
const lockDescriptor = 3

// lockPath returns the file that a call's driver keeps locked. It also takes what a crash prints.
func (b *Book) lockPath(run string) string { return b.db.NamedLock("call", run) }

// hasDriver reports whether a call's own process lives, or that of a command such as resume.
func (b *Book) hasDriver(run string) bool { return lock.Held(b.lockPath(run)) || b.db.Live(run) }

// startDriver starts a process for a call, if the call is open and no process has it.
func (b *Book) startDriver(run string) (started bool, err error) {
	if b.hasDriver(run) {
		return false, nil
	}
	path := b.lockPath(run)
	held, err := lock.Try(path)
	if errors.Is(err, lock.ErrHeld) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// Closing the file leaves the lock to the driver, where releasing it would not.
	defer held.File().Close()
	call, err := b.db.Call(run)
	if err != nil || !call.Open {
		return false, errors.Join(err, os.Remove(path))
	}
	if err := b.detach(run, held); err != nil {
		return false, fmt.Errorf("start a process for run %s: %w", run, err)
	}
	return true, nil
}

// detach starts the driver in a session of its own, through a shell that ends at once. It is then
// neither in the caller's process group nor among its children, which is how agents end a command.
func (b *Book) detach(run string, held *lock.Lock) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	main, err := b.repo.Main()
	if err != nil {
		return err
	}
	crashes, err := os.OpenFile(b.lockPath(run), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	defer crashes.Close()
	// $PWD stays the caller's, since it shows how that one's variables spell its worktree.
	cmd := exec.Command("/bin/sh", "-c", `PWD=$0 "$@" &`, os.Getenv("PWD"), self, "squad", "gate", "--"+DriveFlag, run)
	cmd.Dir = main.UserDir() // the caller's worktree may be removed before the run ends
	if os.Getenv("RALPH_HOME") != "" {
		cmd.Env = append(cmd.Environ(), "RALPH_HOME="+b.db.Home()) // it may have been relative
	}
	cmd.Stderr = crashes
	cmd.ExtraFiles = []*os.File{held.File()}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// KeepLock keeps the lock that a driver was handed from the programs that it starts. The
// driver must call it before it starts any.
func KeepLock() { syscall.CloseOnExec(lockDescriptor) }

// Drive drives a call's run until that stops, gives it to afterwards, and ends the call.
// If ctx ends first, the call stays open, for the next caller to take up.
func (b *Book) Drive(ctx context.Context, sq *squad.Squad, run string, afterwards func(*squad.Status) error) error {
	call, err := b.db.Call(run)
	if err != nil || !call.Open {
		return err
	}
	status, err := b.runOrResume(ctx, sq, call)
	if ctx.Err() != nil || errors.Is(err, squad.ErrRunning) {
		return nil
	}
	if err == nil {
		err = afterwards(status)
	}
	if err != nil {
		setError(&call, err)
	}
	call.Open = false
	call.Job = ""
	if err := b.save(call); err != nil {
		return err
	}
	return os.Remove(b.lockPath(run))
}

func (b *Book) runOrResume(ctx context.Context, sq *squad.Squad, call store.Call) (*squad.Status, error) {
	run, err := b.db.Run(call.Run)
	switch {
	case err == nil && canGoOn(run):
		return sq.Resume(ctx, run.ID, squad.Limits{})
	case err == nil:
		return sq.Status(run.ID)
	case !errors.Is(err, store.ErrNotFound):
		return nil, err
	}
	var asked request
	if err := json.Unmarshal([]byte(call.Job), &asked); err != nil {
		return nil, fmt.Errorf("read the call of run %s: %w", call.Run, err)
	}
	return sq.Run(ctx, squad.Job{
		ID: call.Run, Plan: asked.Plan, Config: asked.Config, Worktree: asked.Worktree, Pinned: asked.Pinned,
	})
}
