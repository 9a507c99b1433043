package objects

import (
	"cmp"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/ralph-squad/ralph/internal/base/failpoint"
)

// ErrNeedsGit says that an object is not simple enough to be written without git.
var ErrNeedsGit = errors.New("git must do this")

func writeObject(s *filesystem.Storage, kind plumbing.ObjectType, content []byte) (plumbing.Hash, error) {
	var object plumbing.MemoryObject
	object.SetType(kind)
	_, _ = object.Write(content) // a write to memory cannot fail
	hash, err := s.SetEncodedObject(&object)
	failpoint.Reach("after an object is written")
	return hash, err
}

func (o *Store) writeTree(s *filesystem.Storage, entries []treeEntry) (plumbing.Hash, error) {
	tree, err := writeObject(s, plumbing.TreeObject, encodeTree(entries))
	if err == nil {
		o.cacheEntries(tree, entries)
	}
	return tree, err
}

// hasName reports whether a tree has a file or a folder of this name. Git sorts the
// two apart, so a search for one misses the other, and allows only one of them.
func hasName(entries []treeEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e treeEntry) bool { return e.name == name })
}

func (o *Store) mergeTrees(s *filesystem.Storage, base, ours, theirs plumbing.Hash) (plumbing.Hash, error) {
	was, baseErr := o.entries(s, base)
	mine, oursErr := o.entries(s, ours)
	other, theirsErr := o.entries(s, theirs)
	err := errors.Join(baseErr, oursErr, theirsErr)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	result := slices.Clone(mine)
	for old, now := range differing(was, other) {
		name := cmp.Or(old.name, now.name)
		sought := treeEntry{name: name, mode: cmp.Or(old.mode, now.mode)}
		at, found := slices.BinarySearchFunc(result, sought, inTreeOrder)
		var current treeEntry
		if found {
			current = result[at]
		}
		switch {
		case current == old && old.name == "":
			if hasName(mine, name) {
				return plumbing.ZeroHash, ErrNeedsGit
			}
			result = slices.Insert(result, at, now)
		case current == old && now.name == "":
			result = slices.Delete(result, at, at+1)
		case current == old:
			result[at] = now
		case current.mode == filemode.Dir && old.mode == filemode.Dir && now.mode == filemode.Dir:
			result[at].hash, err = o.mergeTrees(s, old.hash, current.hash, now.hash)
			if err != nil {
				return plumbing.ZeroHash, err
			}
		default:
			return plumbing.ZeroHash, ErrNeedsGit
		}
	}
	if len(result) == 0 {
		return plumbing.ZeroHash, ErrNeedsGit
	}
	return o.writeTree(s, result)
}

// WriteCommit stores the text of a commit of a tree, and returns its hash.
func (o *Store) WriteCommit(tree, content string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	storage, err := o.open(tree)
	if err != nil {
		return "", err
	}
	hash, err := writeObject(storage, plumbing.CommitObject, []byte(content))
	return hash.String(), err
}

// Merge stores the merge of two trees with a common base. It returns ErrNeedsGit
// if both sides have changed, added or deleted the same file.
func (o *Store) Merge(base, ours, theirs string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	storage, err := o.open(theirs)
	if err != nil {
		return "", err
	}
	merged, err := o.mergeTrees(storage, plumbing.NewHash(base), plumbing.NewHash(ours), plumbing.NewHash(theirs))
	return merged.String(), err
}
