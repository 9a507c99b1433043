package repo

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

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
	if !r.WritesDirectly || r.author.who == "" || r.committer.who == "" || !utf8.ValidString(message) {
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
	return r.Objects.WriteCommit(tree, content+"\n"+message)
}

// DirectMerge merges two commits without starting git, and returns the tree. It
// fails unless the two sides changed different files, where renames make no difference.
func (r *Repo) DirectMerge(base, ours, theirs string) (string, error) {
	if !r.WritesDirectly {
		return "", objects.ErrNeedsGit
	}
	baseTree, baseErr := r.Tree(base)
	ourTree, oursErr := r.Tree(ours)
	theirTree, theirsErr := r.Tree(theirs)
	if err := errors.Join(baseErr, oursErr, theirsErr); err != nil {
		return "", err
	}
	return r.Objects.Merge(baseTree, ourTree, theirTree)
}
