package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"golang.org/x/sys/unix"
)

// What is wrong with a snapshot is kept in its commit's message, for the driver
// that follows a crash.
const (
	faultMark = "\n\nRalph-Fault: "
	linkMark  = "\nRalph-Dropped-Link: "
)

// draft commits stored work.
func (s *Slot) draft(task *Assignment, w work, fault string) (string, error) {
	const maxLinks = 100
	message := task.Message
	if len(w.outwardLinks) > 0 {
		message += "\n"
	}
	for _, link := range w.outwardLinks[:min(len(w.outwardLinks), maxLinks)] {
		message += linkMark + strconv.Quote(link)
	}
	if fault != "" {
		message += faultMark + fault
	}
	return s.repo.Draft(w.tree, message, task.Parents...)
}

// FaultOf returns the Fault of the Snapshot that made a commit.
func (r *Repo) FaultOf(commit string) (string, error) {
	message, err := r.draftMessage(commit)
	_, fault, _ := strings.Cut(message, faultMark)
	return strings.TrimSuffix(fault, "\n"), err
}

// DroppedLinks returns the new links that the Snapshot which made a commit left
// out of it, because they lead out of the repository.
func (r *Repo) DroppedLinks(commit string) ([]string, error) {
	message, err := r.draftMessage(commit)
	var links []string
	for _, rest := range strings.Split(message, linkMark)[1:] {
		quoted, _, _ := strings.Cut(rest, "\n")
		if link, err := strconv.Unquote(quoted); err == nil {
			links = append(links, link)
		}
	}
	return links, err
}

func (r *Repo) draftMessage(commit string) (string, error) {
	var message string
	err := r.objects.read(commit, func(s *filesystem.Storage) error {
		c, err := object.GetCommit(s, plumbing.NewHash(commit))
		if err == nil {
			message = c.Message
		}
		return err
	})
	if err != nil {
		return r.git("cat-file", "commit", commit)
	}
	return message, nil
}

// setAside ends an assignment whose files cannot be stored, and keeps them in a
// folder beside the slot. A full disk is no fault of the step's, and is an error.
func (s *Slot) setAside(snap Snapshot, task *Assignment, cause error) (Snapshot, error) {
	if s.diskIsFull(cause) {
		return snap, cause
	}
	kept := s.file("kept-" + strconv.FormatInt(time.Now().UnixNano(), 36))
	if err := os.Rename(s.dir, kept); err != nil {
		return snap, errors.Join(cause, err)
	}
	if link := filepath.Join(kept, ".git"); !isFolder(link) {
		_ = os.Remove(link) // it would lead git to the slot's next user
	}
	return s.abandon(snap, task, fmt.Sprintf("what the worker left cannot be committed, and is kept in %s: %v", kept, cause))
}

func (s *Slot) diskIsFull(cause error) bool {
	for _, full := range []error{unix.ENOSPC, unix.EDQUOT, unix.EFBIG} {
		// Git passes on only the system's words.
		if strings.Contains(strings.ToLower(cause.Error()), full.Error()) {
			return true
		}
	}
	return nearlyFull(s.dir) || nearlyFull(s.repo.Common)
}

// abandon ends an assignment with a fault, and a snapshot of the worker's start.
func (s *Slot) abandon(snap Snapshot, task *Assignment, fault string) (Snapshot, error) {
	snap.Fault = fault
	s.commit = ""
	tree, err := s.repo.Tree(task.Start)
	if err != nil {
		return snap, err
	}
	if snap.Commit, err = s.draft(task, work{tree: tree}, fault); err != nil {
		return snap, err
	}
	return snap, s.discharge(snap.Commit)
}

// checkoutFault says why git cannot check out a snapshot, if it can check out
// the commit that the worker started from.
func (s *Slot) checkoutFault(ctx context.Context, start, snapshot string) string {
	err := s.checkOut(ctx, snapshot)
	if err == nil || s.diskIsFull(err) || s.checkOut(ctx, start) != nil {
		return ""
	}
	return fmt.Sprintf("git cannot check out what the worker left: %v", err)
}
