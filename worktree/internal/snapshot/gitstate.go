package snapshot

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// CommitsSuffix follows the Branch of an Assignment in the name of the branch on which
// Snapshot saves the commits that the worker made itself.
const CommitsSuffix = "-commits"

// inspectGitState looks at what the worker did with git. If the worker made commits, it
// saves them on a branch of their own, since the files on disk may differ from them.
func (s *Work) inspectGitState(branch string) (snap Snapshot, err error) {
	if operation := repo.UnfinishedOperation(s.GitDir); operation != "" {
		snap.Fault = "the worker left " + operation + " half done"
	} else if disk.Exists(filepath.Join(s.GitDir, "info", "sparse-checkout")) {
		snap.Fault = "the worker turned on a sparse checkout, which makes files look deleted"
	}
	if disk.ReadLine(filepath.Join(s.GitDir, "HEAD")) != s.tree.Head {
		head, err := s.Repo.Runner.Run(context.Background(), gitcmd.Call{
			Dir:     s.Repo.Common,
			Options: []string{"--git-dir", s.GitDir},
			Args:    []string{"rev-parse", "--quiet", "--verify", "HEAD^{commit}"},
		})
		head = strings.TrimSpace(head)
		if err == nil && head != s.tree.Head {
			snap.Head = head
			snap.FoundHead = s.foundCommit(head)
		}
	}
	own := snap.Head
	for _, rebase := range []string{"rebase-merge", "rebase-apply"} {
		if before := disk.ReadLine(filepath.Join(s.GitDir, rebase, "orig-head")); len(before) == len(s.tree.Head) {
			own = before
		}
	}
	if own != "" {
		// What the worker wrote there may name no commit.
		own, _ = s.Repo.Resolve(own)
		if own != "" {
			err = s.Repo.SetBranch(branch+CommitsSuffix, own)
		}
	}
	return snap, err
}

// onlyMoves matches git's notes in a reflog for the moves of HEAD that make no commit.
var onlyMoves = regexp.MustCompile(`(?i)^(checkout|reset): moving|^(rebase|pull)[^:]*\(start\): |: fast-forward$`)

// foundCommit reports whether the worker's reflog shows that it came to a commit that was there already.
func (s *Work) foundCommit(commit string) bool {
	for line := range strings.SplitSeq(disk.ReadLine(filepath.Join(s.GitDir, "logs", "HEAD")), "\n") {
		ids, note, _ := strings.Cut(line, "\t")
		if strings.Contains(ids, " "+commit+" ") {
			return onlyMoves.MatchString(note) && !strings.HasPrefix(note, "commit")
		}
	}
	return false
}

// undoesHistory reports whether the worker checked out a commit that lacks some of
// its base's history, and its work has a file as it was before that history.
func (s *Work) undoesHistory(snap Snapshot) bool {
	if snap.Head == "" {
		return false
	}
	fork, err := s.Repo.Git("merge-base", s.tree.Head, snap.Head)
	if err != nil {
		return false // an orphan branch keeps the files
	}
	// Where these cannot be read, the step's diff cannot be either.
	back, _ := s.Repo.Changes(s.tree.Head, fork)
	made, _ := s.Repo.Changes(s.tree.Head, snap.Commit)
	older := make(map[objects.Change]bool, len(back))
	for _, c := range back {
		older[c] = true
	}
	return slices.ContainsFunc(made, func(c objects.Change) bool { return older[c] })
}
