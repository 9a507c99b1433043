package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// origin says who put an entry of a worktree there.
type origin uint8

const (
	fromTree origin = iota
	fromCopy
	fromSetup
	fromSubmodule
)

// stamp is what lstat says of an entry. No write leaves it the same, since a
// process cannot choose Ctime.
type stamp struct {
	Ctime, Mtime int64 // Unix nanoseconds
	Size         int64
	Inode        uint64
	Mode         uint32
}

func stampOf(st *unix.Stat_t) stamp {
	return stamp{st.Ctim.Nano(), st.Mtim.Nano(), st.Size, st.Ino, uint32(st.Mode)} //nolint:unconvert // Mode is narrower on macOS
}

func (s stamp) kind() uint32 { return s.Mode & unix.S_IFMT }

// usualMode returns the permissions of a new folder. Asking for the umask would
// change it for a moment, under other goroutines.
var usualMode = sync.OnceValue(func() uint32 {
	dir, err := os.MkdirTemp("", "ralph-")
	if err != nil {
		return 0o755
	}
	defer os.RemoveAll(dir)
	if probe := filepath.Join(dir, "probe"); os.Mkdir(probe, 0o777) == nil {
		return lstamp(probe).Mode & 0o777
	}
	return 0o755
})

// node is an entry of a manifest. A zero Stamp makes it count as changed.
type node struct {
	Stamp    stamp
	Origin   origin
	Folder   bool
	Children map[string]*node
	// Head is the HEAD of a submodule that we cloned here.
	Head string
}

// manifest records every entry that belongs in a worktree. Comparing it with
// the disk finds all that a command has left behind, in one pass, with no
// process, and whatever the command did to git's index, ignore rules or config.
type manifest struct {
	dir  string
	root *node
	// cache holds the globs of the unrecorded paths that may stay.
	cache []string
	// skip holds the globs of further unrecorded paths that a rescue passes over.
	skip []string
	// cached holds the paths that scans have found to be caches.
	cached map[string]bool
	// newest is the latest Ctime recorded.
	newest int64
}

// entry is a path that a scan found to differ.
type entry struct {
	path   string
	origin origin
	was    stamp
	now    stamp
	// sealed marks a folder that we may not read.
	sealed bool
	// tracked marks a file of the slot's commit.
	tracked bool
}

// drift is how a worktree differs from its manifest.
type drift struct {
	changed, missing []entry
	// extra holds unrecorded entries, each folder before what it holds.
	extra []entry
	// mixed holds the unrecorded entries of cache folders with tracked files.
	// Slot.scan finds out which of them are extra.
	mixed []entry
	// stirred is set if any folder has been written, even if it ended as it began.
	stirred bool
}

func (d *drift) empty() bool { return len(d.changed)+len(d.missing)+len(d.extra) == 0 }

func (m *manifest) scan() (drift, error) {
	var d drift
	var st unix.Stat_t
	if err := unix.Lstat(m.dir, &st); err != nil {
		return d, &fs.PathError{Op: "lstat", Path: m.dir, Err: err}
	}
	return d, m.scanFolder(unix.AT_FDCWD, m.dir, "", m.root, stampOf(&st), &d)
}

// scanFolder compares the folder name, under the descriptor parent, with n. A
// nil n is an unrecorded folder.
func (m *manifest) scanFolder(parent int, name, prefix string, n *node, now stamp, d *drift) error {
	if n != nil && n.Origin == fromTree && now.Mode&0o777 != usualMode() {
		_ = unix.Fchmodat(parent, name, now.Mode&0o7000|usualMode(), 0) // git keeps no folder's mode
	} else if now.Mode&0o700 != 0o700 {
		_ = unix.Fchmodat(parent, name, now.Mode&0o7777|0o700, 0) // if this fails, so does the open
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: filepath.Join(m.dir, prefix), Err: err}
	}
	defer unix.Close(fd)
	if n == nil {
		return m.scanUnrecorded(fd, prefix, &node{}, d)
	}
	if n.Head != "" && n.Head != m.headOf(prefix) {
		d.missing = append(d.missing, entry{path: prefix + ".git", origin: fromSubmodule})
	}
	var st unix.Stat_t
	for name, child := range n.Children {
		err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		found := stampOf(&st)
		switch {
		case errors.Is(err, unix.ENOENT):
			d.lose(prefix+name, child)
			err = nil
		case err != nil:
			err = &fs.PathError{Op: "lstat", Path: filepath.Join(m.dir, prefix, name), Err: err}
		case m.removeBlocker(prefix+name, found):
			d.lose(prefix+name, child)
		case child.Folder != (found.kind() == unix.S_IFDIR):
			d.lose(prefix+name, child)
			err = m.scanExtra(fd, prefix, name, child.Origin, found, d)
		case child.Folder:
			err = m.scanFolder(fd, name, prefix+name+"/", child, found, d)
		case found != child.Stamp:
			d.changed = append(d.changed, entry{
				path: prefix + name, origin: child.Origin, was: child.Stamp, now: found, tracked: child.Origin == fromTree,
			})
		}
		if err != nil {
			return err
		}
	}
	// A folder whose stamp is the same has gained no entry. In a mixed one, an
	// old entry may have ceased to be ignored.
	if now == n.Stamp && !m.isMixed(prefix, n) {
		return nil
	}
	before := len(d.extra)
	d.stirred = d.stirred || now != n.Stamp
	err = m.scanUnrecorded(fd, prefix, n, d)
	if err == nil && len(d.extra) == before {
		m.restamp(n, now)
	}
	return err
}

func (m *manifest) scanUnrecorded(fd int, prefix string, n *node, d *drift) error {
	names, err := readNames(fd)
	if err != nil {
		return &fs.PathError{Op: "read", Path: filepath.Join(m.dir, prefix), Err: err}
	}
	mixed := m.isMixed(prefix, n)
	for _, name := range names {
		// Git itself rewrites these .git entries, and they are looked after apart.
		ownGit := name == ".git" && (prefix == "" || n.Head != "")
		file := prefix + name
		if n.Children[name] != nil || ownGit || glob.Match(m.skip, file) {
			continue
		}
		var st unix.Stat_t
		if err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return &fs.PathError{Op: "lstat", Path: filepath.Join(m.dir, file), Err: err}
		}
		now := stampOf(&st)
		switch {
		case m.removeBlocker(file, now):
		case mixed:
			d.mixed = append(d.mixed, entry{path: file, now: now})
		case glob.Match(m.cache, file) && m.mayBeCache(file, now):
			m.cached[file] = true
		default:
			if err := m.scanExtra(fd, prefix, name, n.Origin, now, d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *manifest) scanExtra(fd int, prefix, name string, inside origin, now stamp, d *drift) error {
	first := len(d.extra)
	d.extra = append(d.extra, entry{path: prefix + name, now: now})
	var err error
	if now.kind() == unix.S_IFDIR {
		err = m.scanFolder(fd, name, prefix+name+"/", nil, now, d)
		if errors.Is(err, fs.ErrPermission) {
			d.extra[first].sealed, err = true, nil
		}
	}
	for i := first; i < len(d.extra); i++ {
		d.extra[i].origin = inside
	}
	return err
}

// lose notes that a recorded entry is gone, with all that it held.
func (d *drift) lose(path string, n *node) {
	if !n.Folder || n.Origin != fromTree {
		d.missing = append(d.missing, entry{path: path, origin: n.Origin, was: n.Stamp})
	}
	for name, child := range n.Children {
		d.lose(path+"/"+name, child)
	}
}

func readNames(fd int) (names []string, err error) {
	var buffer [8192]byte
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (m *manifest) restamp(n *node, now stamp) {
	n.Stamp, m.newest = now, max(m.newest, now.Ctime)
}

// find returns the node at path, or nil.
func (m *manifest) find(path string) *node {
	n := m.root
	for name := range strings.SplitSeq(path, "/") {
		if n = n.Children[name]; n == nil {
			return nil
		}
	}
	return n
}

// expect adds a file that counts as changed until it is recorded.
func (m *manifest) expect(path string, from origin) *node {
	n := m.root
	for name := range strings.SplitSeq(path, "/") {
		if n.Folder = true; n.Children == nil {
			n.Children = map[string]*node{}
		}
		if from == fromTree {
			n.Origin = fromTree
		}
		if n.Children[name] == nil {
			n.Children[strings.Clone(name)] = &node{Origin: from}
		}
		n = n.Children[name]
	}
	*n = node{Origin: from}
	return n
}

// record adds an entry as it is on disk. A folder is recorded as empty.
func (m *manifest) record(path string, from origin) {
	n := m.expect(path, from)
	var st unix.Stat_t
	if unix.Lstat(filepath.Join(m.dir, path), &st) != nil {
		return
	}
	if now := stampOf(&st); now.kind() == unix.S_IFDIR {
		if n.Folder = true; from == fromSubmodule {
			n.Head = m.headOf(path)
		}
	} else {
		m.restamp(n, now)
	}
}

func (m *manifest) headOf(submodule string) string {
	return readLine(filepath.Join(m.dir, submodule, ".git", "HEAD"))
}

// forget drops an entry, and removes the folders that this leaves empty, as a
// checkout has none.
func (m *manifest) forget(path string) {
	parent, name := m.root, path
	if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
		parent, name = m.find(path[:slash]), path[slash+1:]
	}
	if parent == nil || parent.Children[name] == nil {
		return
	}
	delete(parent.Children, name)
	parent.Stamp = stamp{}
	if len(parent.Children) == 0 && parent != m.root && parent.Origin != fromSubmodule {
		folder := path[:len(path)-len(name)-1]
		_ = unix.Rmdir(filepath.Join(m.dir, folder)) // it may be gone, or hold a cache
		m.forget(folder)
	}
}

// walk visits every entry, a folder before what it holds, and goes into a
// folder if visit returns true.
func (n *node) walk(prefix string, visit func(path string, n *node) bool) {
	for name, child := range n.Children {
		if visit(prefix+name, child) {
			child.walk(prefix+name+"/", visit)
		}
	}
}
