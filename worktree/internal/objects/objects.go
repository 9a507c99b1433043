// Package objects reads commits and trees, and writes the simplest of them,
// without starting git. It is only a shortcut: on any error, the caller asks git.
package objects

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// maxPackIndexes is the most pack index bytes that go-git may hold in memory.
const maxPackIndexes = 16 << 20

// maxPackedRefs is the size of packed-refs from which git finds a ref more quickly.
const maxPackedRefs = 1 << 20

var errUnreadable = errors.New("go-git cannot read this repository")

// Store reads commits and trees without starting a process. It fails on
// SHA-256, alternates, partial clones and packs made since it was opened, so
// every caller falls back to the CLI.
type Store struct {
	Dir   string
	trees sync.Map // commit -> tree

	mu      sync.Mutex // a go-git handle is not safe for concurrent use
	opened  bool
	storage *filesystem.Storage
	// decoded holds recent trees, which have this many entries in all.
	decoded      map[plumbing.Hash][]treeEntry
	decodedCount int
}

// open returns the storage, or an error if go-git cannot read the object named
// by hash. The caller holds mu.
func (o *Store) open(hash string) (*filesystem.Storage, error) {
	if !o.opened && o.packIndexSize() <= maxPackIndexes {
		o.storage = filesystem.NewStorage(osfs.New(o.Dir), cache.NewObjectLRU(4*cache.MiByte))
	}
	o.opened = true
	if o.storage == nil || !plumbing.IsHash(hash) {
		return nil, errUnreadable
	}
	return o.storage, nil
}

func (o *Store) packIndexSize() int64 {
	indexes, _ := filepath.Glob(filepath.Join(o.Dir, "objects", "pack", "*.idx"))
	var size int64
	for _, index := range indexes {
		if info, err := os.Stat(index); err == nil {
			size += info.Size()
		}
	}
	return size
}

// ReadCommit returns the tree and the message of a commit.
func (o *Store) ReadCommit(commit string) (tree, message string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	storage, err := o.open(commit)
	if err != nil {
		return "", "", err
	}
	c, err := object.GetCommit(storage, plumbing.NewHash(commit))
	if err != nil {
		return "", "", err
	}
	return c.TreeHash.String(), c.Message, nil
}

// BlobSize returns the size of a blob in bytes.
func (o *Store) BlobSize(blob string) (int64, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	storage, err := o.open(blob)
	if err != nil {
		return 0, err
	}
	return storage.EncodedObjectSize(plumbing.NewHash(blob))
}

// Diff returns the files in which two trees differ.
func (o *Store) Diff(from, to string) ([]Change, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	storage, err := o.open(to)
	if err != nil {
		return nil, err
	}
	var changes []Change
	err = o.diffTrees(storage, "", plumbing.NewHash(from), plumbing.NewHash(to), &changes)
	return changes, err
}

// LacksRef reports whether it is certain that no ref has this name, or lies below it.
func (o *Store) LacksRef(name string) bool {
	// Git packs a ref before it deletes the file, so the file must be looked for first.
	if _, err := os.Lstat(filepath.Join(o.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	packedRefs := filepath.Join(o.Dir, "packed-refs")
	info, err := os.Stat(packedRefs)
	if err != nil || info.Size() > maxPackedRefs {
		return errors.Is(err, fs.ErrNotExist)
	}
	packed, err := os.ReadFile(packedRefs)
	isPacked := bytes.Contains(packed, []byte(" "+name+"\n")) || bytes.Contains(packed, []byte(" "+name+"/"))
	return err == nil && !isPacked
}

// KnownTree returns the tree that RememberTree was given for a commit.
func (o *Store) KnownTree(commit string) (tree string, ok bool) {
	found, _ := o.trees.Load(commit)
	tree, ok = found.(string)
	return tree, ok
}

// RememberTree notes the tree of a commit.
func (o *Store) RememberTree(commit, tree string) { o.trees.Store(commit, tree) }
