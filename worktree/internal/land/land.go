// Package land moves the target branch, and the user's checkout with it.
package land

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// ErrMoved is returned by Land when the branch is no longer where it was.
var ErrMoved = errors.New("the target branch has moved")

// BlockedError is returned by Land when landing could disturb the user's work.
type BlockedError struct {
	Reason string
	// Unsure is set if a remote's branch may have moved all the same.
	Unsure bool
}

// ErrBlocked is what every BlockedError wraps.
var ErrBlocked = errors.New("the target cannot be moved")

func (b *BlockedError) Error() string { return b.Reason }
func (*BlockedError) Unwrap() error   { return ErrBlocked }

// Landing is one move of the target branch.
type Landing struct {
	Branch string
	// From is where the branch must be, and To where it is to go.
	From string
	To   string
	// Witness is the path of a file that Land keeps while git changes the user's
	// checkout. If it is found later, git stopped half way: call RepairLanding.
	Witness string
	// Lock is the path of a lock that all runs in the repository share. Git writes a checkout
	// before it moves the branch, so two landings at once would mix their files.
	Lock string
}

func (l Landing) lock() (*lock.Lock, error) {
	cause := fmt.Errorf("another run has held %s for too long", l.Lock)
	ctx, cancel := awake.WithTimeout(context.Background(), gitcmd.Timeout, cause)
	defer cancel()
	return lock.Wait(ctx, l.Lock)
}

// Land moves a branch forward, if it is still at From. Where the branch is
// checked out, that checkout is fast-forwarded, but only if no file of the
// user's is in the way.
func Land(r *repo.Repo, l Landing) error {
	held, err := l.lock()
	if err != nil {
		return err
	}
	defer held.Release()
	if err := checkNotMoved(r, l); err != nil || l.From == l.To {
		return err
	}
	if operation := detachedOperation(r, l.Branch); operation != "" {
		return &BlockedError{Reason: fmt.Sprintf("%s of %s is under way", operation, l.Branch)}
	}
	checkouts, err := r.CheckoutsOf(l.Branch)
	if err != nil {
		return err
	}
	switch len(checkouts) {
	case 0:
		forward, ancestryErr := r.IsAncestor(l.From, l.To)
		if ancestryErr != nil {
			return ancestryErr
		}
		if !forward {
			return fmt.Errorf("moving %s to %s would drop commits", l.Branch, text.ShortCommit(l.To))
		}
		_, err = r.Git("update-ref", "-m", "ralph: land", repo.BranchPrefix+l.Branch, l.To, l.From)
	case 1:
		err = fastForward(r, checkouts[0], l)
	default:
		reason := fmt.Sprintf("%s is checked out in both %s and %s", l.Branch, checkouts[0], checkouts[1])
		err = &BlockedError{Reason: reason}
	}
	// Git's exit code does not say where the branch is.
	now, readErr := r.Branch(l.Branch)
	arrived := false
	if readErr == nil && now != "" && now != l.From {
		arrived, readErr = r.IsAncestor(l.To, now)
	}
	var refusal *gitcmd.Error
	switch {
	case readErr != nil:
		return readErr
	case arrived:
		return nil
	case disk.Exists(l.Witness):
		// The checkout is half changed, and must be repaired before anything else.
	case now != l.From:
		return ErrMoved
	case errors.As(err, &refusal):
		why := firstParagraph(refusal.Stderr) + refusal.Hint
		return &BlockedError{Reason: "git refuses to move " + l.Branch + ": " + why}
	case err == nil:
		return &BlockedError{Reason: fmt.Sprintf("the checkout left %s while it was being fast-forwarded", l.Branch)}
	}
	return err
}

// firstParagraph returns git's error on one line, without its advice to stash or commit.
func firstParagraph(stderr string) string {
	lines := strings.Split(strings.TrimPrefix(stderr, "error: "), "\n")
	end := 1
	for end < len(lines) && strings.HasPrefix(lines[end], "\t") {
		end++
	}
	return strings.Join(strings.Fields(strings.Join(lines[:end], " ")), " ")
}

func checkNotMoved(r *repo.Repo, l Landing) error {
	now, err := r.Branch(l.Branch)
	if err == nil && now != l.From {
		return ErrMoved
	}
	return err
}

// detachedOperation finds a rebase or bisect of the branch in any worktree.
// Git lists such a worktree as detached, and an abort would undo a landing.
func detachedOperation(r *repo.Repo, branch string) string {
	for _, gitDir := range r.GitDirs() {
		for file, operation := range map[string]string{
			"rebase-merge/head-name": "a rebase",
			"rebase-apply/head-name": "a rebase",
			"BISECT_START":           "a bisect",
		} {
			if strings.TrimPrefix(disk.ReadLine(filepath.Join(gitDir, file)), repo.BranchPrefix) == branch {
				return operation
			}
		}
	}
	return ""
}

func fastForward(r *repo.Repo, dir string, l Landing) error {
	changes, err := r.Changes(l.From, l.To)
	if err != nil {
		return err
	}
	if err := refuseIfDeleted(r, dir, l, changes); err != nil {
		return err
	}
	// An editor's `git status` holds the index lock for a moment now and then.
	for try := 0; ; try++ {
		out, err := r.GitIn(dir, "rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD")
		if err != nil {
			return err
		}
		gitDir, head, _ := strings.Cut(out, "\n")
		if head != l.From+"\n"+repo.BranchPrefix+l.Branch {
			return &BlockedError{Reason: fmt.Sprintf("%s has just left %s", dir, l.Branch)}
		}
		if operation := repo.UnfinishedOperation(gitDir); operation != "" {
			return &BlockedError{Reason: fmt.Sprintf("%s is under way in %s", operation, dir)}
		}
		before := stampsOf(dir, changes)
		_, err = r.Runner.Run(context.Background(), gitcmd.Call{
			Dir:     dir,
			Wrapper: []string{"/bin/sh", "-c", witnessScript, l.Witness},
			Env:     []string{"GIT_REFLOG_ACTION=ralph"},
			Options: []string{"--config-env=branch." + l.Branch + ".mergeOptions=RALPH_NOTHING"},
			Args: []string{"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash",
				"--no-verify-signatures", l.To},
		})
		// A full disk or a broken filter stops git half way, and it undoes nothing.
		killed := disk.Exists(l.Witness)
		if failed := l.Witness + ".failed"; err != nil && disk.Exists(failed) {
			if slices.Equal(before, stampsOf(dir, changes)) {
				err = errors.Join(err, os.Remove(failed))
			} else {
				err = errors.Join(err, os.Rename(failed, l.Witness))
			}
		}
		if disk.Exists(l.Witness) {
			return errors.Join(err, repair(r, l, killed))
		}
		if err == nil || try == 5 || !strings.Contains(err.Error(), "index.lock") {
			return err
		}
		time.Sleep(20 * time.Millisecond << try)
	}
}

// witnessScript keeps the file $0 while git runs. It leaves it if git is killed,
// and renames it if git fails.
const witnessScript = `: >"$0" || exit; RALPH_NOTHING= "$@" && exec rm -f "$0"
code=$?; [ $code -gt 128 ] || mv -f "$0" "$0.failed"; exit $code`

func stampsOf(dir string, changes []objects.Change) []disk.Stamp {
	stamps := make([]disk.Stamp, len(changes))
	for i, c := range changes {
		stamps[i] = disk.Lstat(filepath.Join(dir, c.Path))
	}
	return stamps
}

// refuseIfDeleted protects a deletion that the user has not staged, which is
// the one uncommitted change that a fast-forward silently undoes.
func refuseIfDeleted(r *repo.Repo, dir string, l Landing, changes []objects.Change) error {
	reverse, err := r.Changes(l.To, l.From)
	if err != nil {
		return err
	}
	missing := map[string]bool{}
	for _, c := range reverse {
		if c.Mode != filemode.Empty && c.Mode != filemode.Submodule && !disk.Exists(filepath.Join(dir, c.Path)) {
			missing[c.Path] = true
		}
	}
	bringsBack := func(c objects.Change) bool { return c.Mode != filemode.Empty && missing[c.Path] }
	if !slices.ContainsFunc(changes, bringsBack) {
		return nil
	}
	// Git leaves out the files that a sparse checkout hides.
	out, err := r.GitIn(dir, "diff-files", "-z", "--name-only", "--diff-filter=D")
	deleted := gitcmd.SplitNUL(out)
	for _, c := range changes {
		if bringsBack(c) && slices.Contains(deleted, c.Path) {
			reason := fmt.Sprintf("you have deleted %s in %s, and landing would bring it back", c.Path, dir)
			return &BlockedError{Reason: reason}
		}
	}
	return err
}
