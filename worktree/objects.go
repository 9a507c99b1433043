package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// maxPackIndexes is the most pack index bytes that go-git may hold in memory.
const maxPackIndexes = 16 << 20

var errUnreadable = errors.New("go-git cannot read this repository")

// objects reads commits and trees without starting a process. It fails on
// SHA-256, alternates, partial clones and packs made since it was opened, so
// every caller falls back to the CLI.
type objects struct {
	dir   string
	trees sync.Map // commit -> tree

	mu      sync.Mutex // a go-git handle is not safe for concurrent use
	opened  bool
	storage *filesystem.Storage
	// decoded holds recent trees, which have this many entries in all.
	decoded    map[plumbing.Hash][]treeEntry
	remembered int
}

func (o *objects) read(hash string, fn func(*filesystem.Storage) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.opened {
		o.opened = true
		indexes, _ := filepath.Glob(filepath.Join(o.dir, "objects", "pack", "*.idx"))
		var size int64
		for _, index := range indexes {
			if info, err := os.Stat(index); err == nil {
				size += info.Size()
			}
		}
		if size <= maxPackIndexes {
			o.storage = filesystem.NewStorage(osfs.New(o.dir), cache.NewObjectLRU(4*cache.MiByte))
		}
	}
	if o.storage == nil || !plumbing.IsHash(hash) {
		return errUnreadable
	}
	return fn(o.storage)
}

// Tree returns the tree of a commit.
func (r *Repo) Tree(commit string) (string, error) {
	if tree, ok := r.objects.trees.Load(commit); ok {
		return tree.(string), nil
	}
	var tree string
	err := r.objects.read(commit, func(s *filesystem.Storage) error {
		c, err := object.GetCommit(s, plumbing.NewHash(commit))
		if err == nil {
			tree = c.TreeHash.String()
		}
		return err
	})
	if err != nil {
		if tree, err = r.git("rev-parse", "--verify", commit+"^{tree}"); err != nil {
			return "", err
		}
	}
	r.objects.trees.Store(commit, tree)
	return tree, nil
}

// change is what a path has become. Its mode is filemode.Empty if it is gone.
type change struct {
	path string
	mode filemode.FileMode
	blob string
}

// ChangedPaths returns the sorted paths that differ between two commits. A
// renamed file is there under both names.
func (r *Repo) ChangedPaths(from, to string) ([]string, error) {
	changes, err := r.changes(from, to)
	paths := pathsOf(changes)
	slices.Sort(paths)
	return paths, err
}

// changes compares two commits. An empty from stands for the empty tree.
func (r *Repo) changes(from, to string) ([]change, error) {
	if from == to {
		return nil, nil
	}
	if from == "" {
		return r.listTree(r.Common, to)
	}
	old, err := r.Tree(from)
	if err != nil {
		return nil, err
	}
	now, err := r.Tree(to)
	if err != nil {
		return nil, err
	}
	var changes []change
	if err := r.objects.read(now, func(s *filesystem.Storage) error {
		return r.objects.diffTrees(s, "", plumbing.NewHash(old), plumbing.NewHash(now), &changes)
	}); err == nil {
		return changes, nil
	}
	out, err := r.git("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none", old, now)
	return parseRawDiff(out), err
}

// parseRawDiff reads what a git command prints with --raw -z --no-renames.
func parseRawDiff(out string) []change {
	var changes []change
	for record := range slices.Chunk(splitNUL(out), 2) {
		if fields := strings.Fields(record[0]); len(fields) == 5 && len(record) == 2 {
			changes = append(changes, change{record[1], parseMode(fields[1]), fields[3]})
		}
	}
	return changes
}

// sameAs reports whether two changes leave a path the same.
func (c change) sameAs(other change) bool {
	return c.mode == other.mode && (c.mode == filemode.Empty || c.blob == other.blob)
}

// listTree returns every file of a commit of the repository at dir.
func (r *Repo) listTree(dir, commit string) ([]change, error) {
	options := []string{"ls-tree", "-r", "-z", "--full-tree", commit}
	var out string
	var err error
	if dir == r.Common {
		out, err = r.git(options...)
	} else {
		out, err = r.gitIn(dir, options...)
	}
	var files []change
	for _, record := range splitNUL(out) {
		head, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); len(fields) == 3 {
			files = append(files, change{path, parseMode(fields[0]), fields[2]})
		}
	}
	return files, err
}

func parseMode(octal string) filemode.FileMode {
	mode, _ := strconv.ParseUint(octal, 8, 32) // git prints nothing else here
	return filemode.FileMode(mode)
}

// HasPath reports whether a commit holds a file or folder at path.
func (r *Repo) HasPath(commit, path string) (bool, error) {
	out, err := r.git("--literal-pathspecs", "ls-tree", "-z", "--full-tree", "--name-only", commit, "--", path)
	return out != "", err
}
