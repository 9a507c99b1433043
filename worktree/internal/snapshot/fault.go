package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// What is wrong with a snapshot is kept in its commit's message, for the driver
// that follows a crash.
const (
	faultMark = "\n\nRalph-Fault: "
	linkMark  = "\nRalph-Dropped-Link: "
)

// commitWork commits the tree of the work, with its fault and dropped links in the message.
func (s *Work) commitWork(task *savedAssignment, w workFiles, fault string) (string, error) {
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
	return s.Repo.Draft(w.tree, message, task.Parents...)
}

// FaultOf returns the Fault of the Snapshot that made a commit.
func FaultOf(r *repo.Repo, commit string) (string, error) {
	message, err := draftMessage(r, commit)
	_, fault, _ := strings.Cut(message, faultMark)
	return strings.TrimSuffix(fault, "\n"), err
}

// DroppedLinks returns the new links that the Snapshot which made a commit left
// out of it, because they lead out of the repository.
func DroppedLinks(r *repo.Repo, commit string) ([]string, error) {
	message, err := draftMessage(r, commit)
	return quotedAfter(linkMark, message), err
}

// quotedAfter returns the path that follows each of a message's marks.
func quotedAfter(mark, message string) (paths []string) {
	for _, rest := range strings.Split(message, mark)[1:] {
		quoted, _, _ := strings.Cut(rest, "\n")
		if path, err := strconv.Unquote(quoted); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func draftMessage(r *repo.Repo, commit string) (string, error) {
	_, message, err := r.Objects.ReadCommit(commit)
	if err != nil {
		return r.Git("cat-file", "commit", commit)
	}
	return message, nil
}

// setAside ends an assignment whose files cannot be stored, and keeps them in a
// folder beside the worktree. A full disk is no fault of the step's, and is an error.
func (s *Work) setAside(snap Snapshot, task *savedAssignment, cause error) (Snapshot, error) {
	if s.DiskIsFull(cause) {
		return snap, cause
	}
	kept := s.SideFile("kept-" + strconv.FormatInt(time.Now().UnixNano(), 36))
	if err := os.Rename(s.Dir, kept); err != nil {
		return snap, errors.Join(cause, err)
	}
	if link := filepath.Join(kept, ".git"); !disk.IsFolder(link) {
		_ = os.Remove(link) // it would lead git to the worktree's next user
	}
	fault := fmt.Sprintf("what the worker left cannot be committed, and is kept in %s: %v", kept, cause)
	return s.abandon(snap, task, fault)
}

// abandon ends an assignment with a fault, and a snapshot of the worker's start.
func (s *Work) abandon(snap Snapshot, task *savedAssignment, fault string) (Snapshot, error) {
	snap.Fault = fault
	s.Commit = ""
	tree, err := s.Repo.Tree(task.Start)
	if err != nil {
		return snap, err
	}
	snap.Commit, err = s.commitWork(task, workFiles{tree: tree}, fault)
	if err != nil {
		return snap, err
	}
	return snap, s.finishAssignment(snap.Commit)
}

// checkoutFault says why git cannot check out a snapshot. It returns "" if git can,
// or if the worker is not to blame because git cannot check out its start either.
func (s *Work) checkoutFault(ctx context.Context, start, snapshot string) string {
	err := s.tree.CheckOut(ctx, snapshot)
	if err == nil || s.DiskIsFull(err) {
		return ""
	}
	if startErr := s.tree.CheckOut(ctx, start); startErr != nil {
		return ""
	}
	return fmt.Sprintf("git cannot check out what the worker left: %v", err)
}
