package worktree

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

	"github.com/ralph-squad/ralph/internal/base/lock"
)

// ErrMoved is returned by Land when the branch is no longer where it was.
var ErrMoved = errors.New("the target branch has moved")

// Blocked is returned by Land when landing could disturb the user's work.
type Blocked struct{ Reason string }

func (b *Blocked) Error() string { return b.Reason }

// Landing is one move of the target branch.
type Landing struct {
	Branch   string
	From, To string
	// Witness is a file of ours that exists exactly while git is changing the
	// user's checkout. If it is found later, git stopped half way.
	Witness string
	// Turn is a lock that all runs in the repository share. Git writes a checkout
	// before it moves the branch, so two landings at once would mix their files.
	Turn string
}

func (l Landing) takeTurn() (*lock.Lock, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), gitTimeout, fmt.Errorf("another run has held %s for too long", l.Turn))
	defer cancel()
	return lock.Wait(ctx, l.Turn)
}

// Land moves a branch forward, if it is still at From. Where the branch is
// checked out, that checkout is fast-forwarded, but only if no file of the
// user's is in the way.
func (r *Repo) Land(l Landing) error {
	turn, err := l.takeTurn()
	if err != nil {
		return err
	}
	defer turn.Release()
	if err := r.expect(l); err != nil || l.From == l.To {
		return err
	}
	if operation := r.detachedOperation(l.Branch); operation != "" {
		return &Blocked{fmt.Sprintf("%s of %s is under way", operation, l.Branch)}
	}
	checkouts, err := r.checkoutsOf(l.Branch)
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
			return fmt.Errorf("moving %s to %s would drop commits", l.Branch, Short(l.To))
		}
		_, err = r.git("update-ref", "-m", "ralph: land", heads+l.Branch, l.To, l.From)
	case 1:
		err = r.fastForward(checkouts[0], l)
	default:
		err = &Blocked{fmt.Sprintf("%s is checked out in both %s and %s", l.Branch, checkouts[0], checkouts[1])}
	}
	// Git's exit code does not say where the branch is.
	now, readErr := r.Branch(l.Branch)
	arrived := false
	if readErr == nil && now != "" && now != l.From {
		arrived, readErr = r.IsAncestor(l.To, now)
	}
	var refusal *gitError
	switch {
	case readErr != nil:
		return readErr
	case arrived:
		return nil
	case exists(l.Witness):
		// The checkout is half changed, and must be repaired before anything else.
	case now != l.From:
		return ErrMoved
	case errors.As(err, &refusal):
		return &Blocked{"git refuses to move " + l.Branch + ": " + firstParagraph(refusal.stderr) + refusal.hint}
	case err == nil:
		return &Blocked{fmt.Sprintf("the checkout left %s while it was being fast-forwarded", l.Branch)}
	}
	return err
}

// firstParagraph drops git's advice to stash or commit, which names no fix of ours.
func firstParagraph(stderr string) string {
	lines := strings.Split(strings.TrimPrefix(stderr, "error: "), "\n")
	end := 1
	for end < len(lines) && strings.HasPrefix(lines[end], "\t") {
		end++
	}
	return strings.Join(strings.Fields(strings.Join(lines[:end], " ")), " ")
}

func (r *Repo) expect(l Landing) error {
	now, err := r.Branch(l.Branch)
	if err == nil && now != l.From {
		return ErrMoved
	}
	return err
}

func (r *Repo) checkoutsOf(branch string) (dirs []string, err error) {
	all, err := r.Checkouts()
	for _, checkout := range all {
		if checkout.Branch == branch {
			dirs = append(dirs, checkout.Dir)
		}
	}
	return dirs, err
}

// detachedOperation finds a rebase or bisect of the branch in any worktree.
// Git lists such a worktree as detached, and an abort would undo a landing.
func (r *Repo) detachedOperation(branch string) string {
	for _, admin := range r.admins() {
		for file, operation := range map[string]string{
			"rebase-merge/head-name": "a rebase", "rebase-apply/head-name": "a rebase", "BISECT_START": "a bisect",
		} {
			if strings.TrimPrefix(readLine(filepath.Join(admin, file)), heads) == branch {
				return operation
			}
		}
	}
	return ""
}

// unfinishedOperation names what git is in the middle of in a worktree.
func unfinishedOperation(admin string) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase"}, {"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick"},
		{"BISECT_START", "a bisect"},
	} {
		if exists(filepath.Join(admin, sign[0])) {
			return sign[1]
		}
	}
	return ""
}

func (r *Repo) fastForward(dir string, l Landing) error {
	changes, err := r.changes(l.From, l.To)
	if err != nil {
		return err
	}
	if err := r.refuseIfDeleted(dir, l, changes); err != nil {
		return err
	}
	// An editor's `git status` holds the index lock for a moment now and then.
	for try := 0; ; try++ {
		out, err := r.gitIn(dir, "rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD")
		if err != nil {
			return err
		}
		admin, head, _ := strings.Cut(out, "\n")
		if head != l.From+"\n"+heads+l.Branch {
			return &Blocked{fmt.Sprintf("%s has just left %s", dir, l.Branch)}
		}
		if operation := unfinishedOperation(admin); operation != "" {
			return &Blocked{fmt.Sprintf("%s is under way in %s", operation, dir)}
		}
		before := stampsOf(dir, changes)
		_, err = r.run(context.Background(), call{
			dir:     dir,
			wrapper: []string{"/bin/sh", "-c", witnessScript, l.Witness},
			env:     []string{"GIT_REFLOG_ACTION=ralph"},
			options: []string{"--config-env=branch." + l.Branch + ".mergeOptions=RALPH_NOTHING"},
			args: []string{"merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash",
				"--no-verify-signatures", l.To},
		})
		// A full disk or a broken filter stops git half way, and it undoes nothing.
		killed := exists(l.Witness)
		if failed := l.Witness + ".failed"; err != nil && exists(failed) {
			if slices.Equal(before, stampsOf(dir, changes)) {
				err = errors.Join(err, os.Remove(failed))
			} else {
				err = errors.Join(err, os.Rename(failed, l.Witness))
			}
		}
		if exists(l.Witness) {
			return errors.Join(err, r.repair(l, killed))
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

func stampsOf(dir string, changes []change) []stamp {
	stamps := make([]stamp, len(changes))
	for i, c := range changes {
		stamps[i] = lstamp(filepath.Join(dir, c.path))
	}
	return stamps
}

// refuseIfDeleted protects a deletion that the user has not staged, which is
// the one uncommitted change that a fast-forward silently undoes.
func (r *Repo) refuseIfDeleted(dir string, l Landing, changes []change) error {
	reverse, err := r.changes(l.To, l.From)
	if err != nil {
		return err
	}
	missing := map[string]bool{}
	for _, c := range reverse {
		if c.mode != filemode.Empty && c.mode != filemode.Submodule && !exists(filepath.Join(dir, c.path)) {
			missing[c.path] = true
		}
	}
	if !slices.ContainsFunc(changes, func(c change) bool { return c.mode != filemode.Empty && missing[c.path] }) {
		return nil
	}
	// Git leaves out the files that a sparse checkout hides.
	out, err := r.gitIn(dir, "diff-files", "-z", "--name-only", "--diff-filter=D")
	deleted := splitNUL(out)
	for _, c := range changes {
		if c.mode != filemode.Empty && missing[c.path] && slices.Contains(deleted, c.path) {
			return &Blocked{fmt.Sprintf("you have deleted %s in %s, and landing would bring it back", c.path, dir)}
		}
	}
	return err
}
