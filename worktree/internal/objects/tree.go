package objects

import (
	"cmp"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// maxDecodedEntries is how many entries of trees are kept in memory.
const maxDecodedEntries = 20_000

// treeEntry is one line of a tree. The zero value stands for none.
type treeEntry struct {
	name string
	mode filemode.FileMode
	hash plumbing.Hash
}

// entries returns a tree's entries in git's order. They are shared, and must not
// be changed. The zero hash has none. A tree is decoded here because go-git's
// decoder allocates several times for each entry, and a run reads the same
// large folder for every step.
func (o *Store) entries(s *filesystem.Storage, tree plumbing.Hash) ([]treeEntry, error) {
	if entries, known := o.decoded[tree]; known || tree.IsZero() {
		return entries, nil
	}
	object, err := s.EncodedObject(plumbing.TreeObject, tree)
	if err != nil {
		return nil, err
	}
	reader, err := object.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var content strings.Builder
	if _, err := io.Copy(&content, reader); err != nil {
		return nil, err
	}
	entries, err := decodeTree(content.String())
	if err == nil {
		o.cacheEntries(tree, entries)
	}
	return entries, err
}

func (o *Store) cacheEntries(tree plumbing.Hash, entries []treeEntry) {
	o.decodedCount += len(entries)
	if o.decoded == nil || o.decodedCount > maxDecodedEntries {
		o.decoded = map[plumbing.Hash][]treeEntry{}
		o.decodedCount = len(entries)
	}
	o.decoded[tree] = entries
}

// decodeTree refuses a tree that today's git would not write, and so leaves it to git.
func decodeTree(content string) ([]treeEntry, error) {
	entries := make([]treeEntry, 0, len(content)/36)
	for content != "" {
		mode, rest, _ := strings.Cut(content, " ")
		name, rest, _ := strings.Cut(rest, "\x00")
		e := treeEntry{name: name}
		switch mode {
		case "100644", "100755", "40000", "120000", "160000":
			e.mode = ParseMode(mode)
		}
		outOfOrder := len(entries) > 0 && inTreeOrder(entries[len(entries)-1], e) >= 0
		if e.mode == filemode.Empty || name == "" || len(rest) < len(e.hash) || outOfOrder {
			return nil, errUnreadable
		}
		copy(e.hash[:], rest)
		content = rest[len(e.hash):]
		entries = append(entries, e)
	}
	return entries, nil
}

func encodeTree(entries []treeEntry) []byte {
	content := make([]byte, 0, 48*len(entries))
	for _, e := range entries {
		content = strconv.AppendUint(content, uint64(e.mode), 8)
		content = append(content, ' ')
		content = append(content, e.name...)
		content = append(content, 0)
		content = append(content, e.hash[:]...)
	}
	return content
}

// inTreeOrder compares names as git does, with a slash after that of a folder.
func inTreeOrder(a, b treeEntry) int {
	shared := min(len(a.name), len(b.name))
	next := func(e treeEntry) byte {
		if len(e.name) > shared {
			return e.name[shared]
		} else if e.mode == filemode.Dir {
			return '/'
		}
		return 0
	}
	if order := strings.Compare(a.name[:shared], b.name[:shared]); order != 0 {
		return order
	}
	return cmp.Compare(next(a), next(b))
}

// differing yields the pairs of entries in which two trees differ. A file and a
// folder of the same name are in different pairs.
func differing(from, to []treeEntry) iter.Seq2[treeEntry, treeEntry] {
	return func(yield func(old, now treeEntry) bool) {
		for len(from)+len(to) > 0 {
			var old, now treeEntry
			order := cmp.Compare(len(to), len(from))
			if len(from) > 0 && len(to) > 0 {
				order = inTreeOrder(from[0], to[0])
			}
			if order <= 0 {
				old = from[0]
				from = from[1:]
			}
			if order >= 0 {
				now = to[0]
				to = to[1:]
			}
			if old != now && !yield(old, now) {
				return
			}
		}
	}
}

// diffTrees reads only the folders that differ, where go-git's own comparison
// loads every one that it passes.
func (o *Store) diffTrees(s *filesystem.Storage, prefix string, from, to plumbing.Hash, changes *[]Change) error {
	was, err := o.entries(s, from)
	if err != nil {
		return err
	}
	is, err := o.entries(s, to)
	if err != nil {
		return err
	}
	for old, now := range differing(was, is) {
		path := prefix + cmp.Or(old.name, now.name)
		if old.mode != filemode.Dir && now.mode != filemode.Dir {
			*changes = append(*changes, Change{Path: path, Mode: now.mode, Blob: now.hash.String()})
		} else if err := o.diffTrees(s, path+"/", old.hash, now.hash, changes); err != nil {
			return err
		}
	}
	return nil
}
