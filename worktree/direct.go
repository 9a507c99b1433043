package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// A quick step would spend most of its time starting git, and so would the merge
// queue, which is not parallel. Simple trees, merges, unsigned commits and new branches
// are therefore written directly, byte for byte as git would. Git handles every other case.

// writingKeys matches the settings that change how git writes an object.
const writingKeys = `^(core\.(sharedrepository|fsync|fsyncobjectfiles)|i18n\.commitencoding)$`

// signature is an author or a committer, as `git var` gives it.
type signature struct {
	who, when string
	// fixed is set if the environment sets the date.
	fixed bool
}

func parseSignature(role, ident string) signature {
	end := strings.LastIndexByte(ident, '>') + 1
	return signature{
		who:   ident[:end],
		when:  strings.TrimSpace(ident[end:]),
		fixed: os.Getenv("GIT_"+role+"_DATE") != "",
	}
}

func (s signature) at(now time.Time) string {
	if s.fixed {
		return s.who + " " + s.when
	}
	return fmt.Sprint(s.who, " ", now.Unix(), " ", now.Format("-0700"))
}

// directCommit writes an unsigned commit as `git commit-tree` would, without starting git.
func (r *Repo) directCommit(tree, message string, parents []string) (string, error) {
	if !r.writesDirectly || r.author.who == "" || r.committer.who == "" || !utf8.ValidString(message) {
		return "", objects.ErrNeedsGit
	}
	content := "tree " + tree + "\n"
	for _, parent := range parents {
		if !plumbing.IsHash(parent) {
			return "", objects.ErrNeedsGit
		}
		content += "parent " + parent + "\n"
	}
	now := time.Now()
	content += "author " + r.author.at(now) + "\n"
	content += "committer " + r.committer.at(now) + "\n"
	return r.objects.WriteCommit(tree, content+"\n"+message)
}

// directMerge merges two commits without starting git, and returns the tree. It
// fails unless the two sides changed different files, where renames make no difference.
func (r *Repo) directMerge(base, ours, theirs string) (string, error) {
	if !r.writesDirectly {
		return "", objects.ErrNeedsGit
	}
	baseTree, baseErr := r.Tree(base)
	ourTree, oursErr := r.Tree(ours)
	theirTree, theirsErr := r.Tree(theirs)
	if err := errors.Join(baseErr, oursErr, theirsErr); err != nil {
		return "", err
	}
	return r.objects.Merge(baseTree, ourTree, theirTree)
}

// directTree returns the tree of our index, to which git has just added a few small
// files. It fails unless the index has each of them exactly as it is on disk.
func (s *Slot) directTree(w workFiles) (string, error) {
	const maxFiles = 32
	const maxSize = 256 << 10
	if !s.repo.writesDirectly || len(w.deleted)+len(w.modes) > 0 || len(w.written) > maxFiles {
		return "", objects.ErrNeedsGit
	}
	index, err := os.ReadFile(s.sideFile("index"))
	if err != nil {
		return "", err
	}
	var files []objects.Change
	for _, e := range w.written {
		if e.Now.Kind() != unix.S_IFREG || e.Now.Size > maxSize {
			return "", objects.ErrNeedsGit
		}
		content, err := os.ReadFile(filepath.Join(s.dir, e.Path))
		if err != nil {
			return "", err
		}
		file, found := objects.FindInIndex(index, e.Path, content)
		if !found {
			return "", objects.ErrNeedsGit
		}
		files = append(files, file)
	}
	before, err := s.repo.Tree(s.commit)
	if err != nil {
		return "", err
	}
	return s.repo.objects.Amend(before, files)
}

// directBranch makes a new branch, with no reflog, in a folder of names that git
// has made. The branch appears whole or not at all, and replaces no other.
func (s *Slot) directBranch(name, commit string) error {
	ref := branchPrefix + name
	isPlain := s.repo.writesDirectly && !s.repo.usesReftable() && plumbing.ReferenceName(ref).Validate() == nil
	if !isPlain || !s.repo.objects.LacksRef(ref) {
		return objects.ErrNeedsGit
	}
	// What a kill leaves here goes with the next restoreGitDir.
	draft := filepath.Join(s.gitDir, "new-branch")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.WriteString(commit + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	defer failpoint.Reach("after a branch is written")
	return os.Link(draft, filepath.Join(s.repo.Common, ref))
}
