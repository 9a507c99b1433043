package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
)

// The merge queue is the one part of a run that is not parallel, and starting
// git twice for each step was most of its time. So go-git writes the objects of
// the plainest case, which are the same to the byte. Git does every other.

// writingKeys matches the settings that change how git writes an object.
const writingKeys = `^(core\.(sharedrepository|fsync|fsyncobjectfiles)|i18n\.commitencoding)$`

var errNotPlain = errors.New("git must do this")

// signature is an author or a committer, as `git var` gives it.
type signature struct {
	who, when string
	// fixed is set if the environment sets the date.
	fixed bool
}

func parseSignature(role, ident string) signature {
	end := strings.LastIndexByte(ident, '>') + 1
	return signature{who: ident[:end], when: strings.TrimSpace(ident[end:]), fixed: os.Getenv("GIT_"+role+"_DATE") != ""}
}

func (s signature) at(now time.Time) string {
	if s.fixed {
		return s.who + " " + s.when
	}
	return fmt.Sprint(s.who, " ", now.Unix(), " ", now.Format("-0700"))
}

func writeObject(s *filesystem.Storage, kind plumbing.ObjectType, content []byte) (plumbing.Hash, error) {
	var object plumbing.MemoryObject
	object.SetType(kind)
	_, _ = object.Write(content) // it is memory
	hash, err := s.SetEncodedObject(&object)
	failpoint.Reach("after an object is written")
	return hash, err
}

// plainCommit does what `git commit-tree` would for an unsigned commit.
func (r *Repo) plainCommit(tree, message string, parents []string) (commit string, err error) {
	if !r.plain || r.author.who == "" || r.committer.who == "" || !utf8.ValidString(message) {
		return "", errNotPlain
	}
	content, now := "tree "+tree+"\n", time.Now()
	for _, parent := range parents {
		if content += "parent " + parent + "\n"; !plumbing.IsHash(parent) {
			return "", errNotPlain
		}
	}
	content += "author " + r.author.at(now) + "\ncommitter " + r.committer.at(now) + "\n\n" + message
	err = r.objects.read(tree, func(s *filesystem.Storage) error {
		hash, err := writeObject(s, plumbing.CommitObject, []byte(content))
		commit = hash.String()
		return err
	})
	return commit, err
}

// plainMerge returns the tree of a merge in which no file has been changed,
// added or deleted on both sides. Renames then make no difference.
func (r *Repo) plainMerge(base, ours, theirs string) (tree string, err error) {
	if !r.plain {
		return "", errNotPlain
	}
	var trees [3]plumbing.Hash
	for i, commit := range []string{base, ours, theirs} {
		if tree, err = r.Tree(commit); err != nil {
			return "", err
		}
		trees[i] = plumbing.NewHash(tree)
	}
	err = r.objects.read(tree, func(s *filesystem.Storage) error {
		merged, err := r.objects.mergeTrees(s, trees[0], trees[1], trees[2])
		tree = merged.String()
		return err
	})
	return tree, err
}

func (o *objects) mergeTrees(s *filesystem.Storage, base, ours, theirs plumbing.Hash) (merged plumbing.Hash, err error) {
	var was, mine, other []treeEntry
	for hash, entries := range map[*plumbing.Hash]*[]treeEntry{&base: &was, &ours: &mine, &theirs: &other} {
		if *entries, err = o.entries(s, *hash); err != nil {
			return merged, err
		}
	}
	result := slices.Clone(mine)
	for old, now := range differing(was, other) {
		name := cmp.Or(old.name, now.name)
		at, found := slices.BinarySearchFunc(result, treeEntry{name: name, mode: cmp.Or(old.mode, now.mode)}, inTreeOrder)
		var current treeEntry
		if found {
			current = result[at]
		}
		switch {
		case current == old && old.name == "":
			// Git sorts a file and a folder of one name apart, and allows only one.
			if slices.ContainsFunc(mine, func(e treeEntry) bool { return e.name == name }) {
				return merged, errNotPlain
			}
			result = slices.Insert(result, at, now)
		case current == old && now.name == "":
			result = slices.Delete(result, at, at+1)
		case current == old:
			result[at] = now
		case current.mode == filemode.Dir && old.mode == filemode.Dir && now.mode == filemode.Dir:
			if result[at].hash, err = o.mergeTrees(s, old.hash, current.hash, now.hash); err != nil {
				return merged, err
			}
		default:
			return merged, errNotPlain
		}
	}
	if len(result) == 0 {
		return merged, errNotPlain
	}
	if merged, err = writeObject(s, plumbing.TreeObject, encodeTree(result)); err == nil {
		o.remember(merged, result)
	}
	return merged, err
}
