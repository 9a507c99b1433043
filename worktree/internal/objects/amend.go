package objects

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// FindInIndex returns the entry of an index file that has this path and exactly this
// content. It finds none if git has converted the file, or uses another form of index.
func FindInIndex(index []byte, path string, content []byte) (entry Change, found bool) {
	// In gitformat-index(5), an entry ends with its mode, three more numbers of
	// 4 bytes each, its hash, the length of its path, and that path.
	const modeBeforeHash = 16
	blob := plumbing.ComputeHash(plumbing.BlobObject, content)
	ending := binary.BigEndian.AppendUint16(blob[:], uint16(len(path)))
	at := bytes.Index(index, append(ending, path+"\x00"...))
	if at < modeBeforeHash {
		return Change{}, false
	}
	mode := filemode.FileMode(binary.BigEndian.Uint32(index[at-modeBeforeHash:]))
	return Change{Path: path, Mode: mode, Blob: blob.String()}, mode == filemode.Regular || mode == filemode.Executable
}

// Amend stores a tree with files added or replaced. It returns ErrNeedsGit if a
// file would take the place of a folder, or a folder that of a file.
func (o *Store) Amend(tree string, files []Change) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	storage, err := o.open(tree)
	if err != nil {
		return "", err
	}
	amended, err := o.amend(storage, plumbing.NewHash(tree), files)
	return amended.String(), err
}

func (o *Store) amend(s *filesystem.Storage, tree plumbing.Hash, files []Change) (plumbing.Hash, error) {
	entries, err := o.entries(s, tree)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	var wanted []treeEntry
	inFolder := map[string][]Change{}
	for _, file := range files {
		name, rest, isFolder := strings.Cut(file.Path, "/")
		if !isFolder {
			wanted = append(wanted, treeEntry{name: name, mode: file.Mode, hash: plumbing.NewHash(file.Blob)})
			continue
		}
		if inFolder[name] == nil {
			wanted = append(wanted, treeEntry{name: name, mode: filemode.Dir})
		}
		file.Path = rest
		inFolder[name] = append(inFolder[name], file)
	}

	entries = slices.Clone(entries)
	for _, entry := range wanted {
		at, found := slices.BinarySearchFunc(entries, entry, inTreeOrder)
		if !found {
			if hasName(entries, entry.name) {
				return plumbing.ZeroHash, ErrNeedsGit
			}
			entries = slices.Insert(entries, at, treeEntry{})
		}
		if entry.mode == filemode.Dir {
			entry.hash, err = o.amend(s, entries[at].hash, inFolder[entry.name])
			if err != nil {
				return plumbing.ZeroHash, err
			}
		}
		entries[at] = entry
	}
	return o.writeTree(s, entries)
}
