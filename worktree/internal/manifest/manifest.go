// Package manifest records what belongs in a worktree, and finds out how the
// disk differs from that. It starts no process.
package manifest

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// Origin says who put an entry of a worktree there.
type Origin uint8

// These numbers are stored, and must stay.
const (
	FromTree Origin = iota
	FromCopy
	FromSetup
	FromSubmodule
)

// Node is an entry of a manifest. A zero Stamp makes it count as changed.
// It is stored with gob, so its field names must stay.
type Node struct {
	Stamp    disk.Stamp
	Origin   Origin
	Folder   bool
	Children map[string]*Node
	// Head is the HEAD of a submodule that we cloned here.
	Head string
}

// Manifest records every entry that belongs in a worktree. Comparing it with
// the disk finds all that a command has left behind, in one pass, with no
// process, and whatever the command did to git's index, ignore rules or config.
type Manifest struct {
	Dir  string
	Root *Node
	// Cache holds the globs of the unrecorded paths that may stay.
	Cache []string
	// Skip holds the globs of further unrecorded paths that a scan leaves out.
	Skip []string
	// Cached holds the paths that scans have found to be caches.
	Cached map[string]bool
	// Newest is the latest Ctime recorded.
	Newest int64
}

func (m *Manifest) restamp(n *Node, now disk.Stamp) {
	n.Stamp = now
	m.Newest = max(m.Newest, now.Ctime)
}

// Find returns the node at path, or nil.
func (m *Manifest) Find(path string) *Node {
	n := m.Root
	for name := range strings.SplitSeq(path, "/") {
		n = n.Children[name]
		if n == nil {
			return nil
		}
	}
	return n
}

// Expect adds a file that counts as changed until it is recorded.
func (m *Manifest) Expect(path string, from Origin) *Node {
	n := m.Root
	for name := range strings.SplitSeq(path, "/") {
		n.Folder = true
		if n.Children == nil {
			n.Children = map[string]*Node{}
		}
		if from == FromTree {
			n.Origin = FromTree
		}
		if n.Children[name] == nil {
			n.Children[strings.Clone(name)] = &Node{Origin: from}
		}
		n = n.Children[name]
	}
	*n = Node{Origin: from}
	return n
}

// Record adds an entry as it is on disk. A folder is recorded as empty.
func (m *Manifest) Record(path string, from Origin) {
	n := m.Expect(path, from)
	var st unix.Stat_t
	if err := unix.Lstat(filepath.Join(m.Dir, path), &st); err != nil {
		return
	}
	if now := disk.StampOf(&st); now.Kind() == unix.S_IFDIR {
		n.Folder = true
		if from == FromSubmodule {
			n.Head = m.headOf(path)
		}
	} else {
		m.restamp(n, now)
	}
}

func (m *Manifest) headOf(submodule string) string {
	return disk.ReadLine(filepath.Join(m.Dir, submodule, ".git", "HEAD"))
}

// Forget drops an entry, and removes the folders that this leaves empty, as a
// checkout has none.
func (m *Manifest) Forget(path string) {
	parent := m.Root
	name := path
	if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
		parent = m.Find(path[:slash])
		name = path[slash+1:]
	}
	if parent == nil || parent.Children[name] == nil {
		return
	}
	delete(parent.Children, name)
	parent.Stamp = disk.Stamp{}
	if len(parent.Children) == 0 && parent != m.Root && parent.Origin != FromSubmodule {
		folder := path[:len(path)-len(name)-1]
		_ = unix.Rmdir(filepath.Join(m.Dir, folder)) // it may be gone, or hold a cache
		m.Forget(folder)
	}
}

// Walk visits every entry, a folder before what it holds, and goes into a
// folder if visit returns true.
func (n *Node) Walk(prefix string, visit func(path string, n *Node) bool) {
	for name, child := range n.Children {
		if visit(prefix+name, child) {
			child.Walk(prefix+name+"/", visit)
		}
	}
}

// RereadFolders has the next scan list every folder, whatever its stamp says.
func (m *Manifest) RereadFolders() {
	if m.Root == nil {
		return
	}
	m.Root.Stamp = disk.Stamp{}
	m.Root.Walk("", func(_ string, n *Node) bool {
		if n.Folder {
			n.Stamp = disk.Stamp{}
		}
		return true
	})
}

// Provisioned reports whether an entry is a copied file or was made by set-up.
func (n *Node) Provisioned() bool { return n.Origin == FromCopy || n.Origin == FromSetup }
