package manifest

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// Entry is a path that a scan found to differ.
type Entry struct {
	Path   string
	Origin Origin
	Was    disk.Stamp
	Now    disk.Stamp
	// Unreadable marks a folder that we may not read.
	Unreadable bool
	// Tracked marks a file of the slot's commit.
	Tracked bool
}

// Drift is how a worktree differs from its manifest.
type Drift struct {
	// Changed and Missing hold recorded entries.
	Changed []Entry
	Missing []Entry
	// Extra holds unrecorded entries, each folder before what it holds.
	Extra []Entry
	// Mixed holds the unrecorded entries of cache folders with tracked files.
	// The caller must ask git which of them are ignored. The others are extra.
	Mixed []Entry
	// Touched is set if any folder has been written, even if it ended as it began.
	Touched bool
	// Scanned is the number of recorded entries that were looked at.
	Scanned int
}

// Empty reports whether no entry differs.
func (d *Drift) Empty() bool { return len(d.Changed)+len(d.Missing)+len(d.Extra) == 0 }

// Scan compares the worktree with the manifest.
func (m *Manifest) Scan() (Drift, error) {
	var d Drift
	var st unix.Stat_t
	if err := unix.Lstat(m.Dir, &st); err != nil {
		return d, &fs.PathError{Op: "lstat", Path: m.Dir, Err: err}
	}
	return d, m.scanFolder(unix.AT_FDCWD, m.Dir, "", m.Root, disk.StampOf(&st), &d)
}

// scanFolder opens the folder name in the open folder parent, and compares it
// with n. For a folder that is not recorded, n is nil.
func (m *Manifest) scanFolder(parent int, name, prefix string, n *Node, now disk.Stamp, d *Drift) error {
	if n != nil && n.Origin == FromTree && now.Mode&0o777 != disk.DefaultMode() {
		_ = unix.Fchmodat(parent, name, now.Mode&0o7000|disk.DefaultMode(), 0) // git keeps no folder's mode
	} else if now.Mode&0o700 != 0o700 {
		_ = unix.Fchmodat(parent, name, now.Mode&0o7777|0o700, 0) // if this fails, so does the open
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: filepath.Join(m.Dir, prefix), Err: err}
	}
	defer unix.Close(fd)
	if n == nil {
		names, _, err := m.list(fd, prefix, &Node{})
		if err != nil {
			return err
		}
		return m.scanUnrecorded(fd, prefix, &Node{}, names, d)
	}
	if n.Head != "" && n.Head != m.headOf(prefix) {
		d.Missing = append(d.Missing, Entry{Path: prefix + ".git", Origin: FromSubmodule})
	}
	// A folder whose stamp is the same has gained no entry. In a mixed one, an
	// old entry may have ceased to be ignored.
	mayHaveGained := now != n.Stamp || m.isMixed(prefix, n)
	var unrecorded []string
	var respelled map[string]bool
	if mayHaveGained {
		unrecorded, respelled, err = m.list(fd, prefix, n)
		if err != nil {
			return err
		}
	}
	d.Scanned += len(n.Children)
	var st unix.Stat_t
	for name, child := range n.Children {
		err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		found := disk.StampOf(&st)
		switch {
		case errors.Is(err, unix.ENOENT), respelled[name]:
			d.addMissing(prefix+name, child)
			err = nil
		case err != nil:
			err = &fs.PathError{Op: "lstat", Path: filepath.Join(m.Dir, prefix, name), Err: err}
		case found.IsSpecial() && m.RemoveSpecial(prefix+name, found):
			d.addMissing(prefix+name, child)
		case child.Folder != (found.Kind() == unix.S_IFDIR):
			d.addMissing(prefix+name, child)
			err = m.scanExtra(fd, prefix, name, child.Origin, found, d)
		case child.Folder:
			err = m.scanFolder(fd, name, prefix+name+"/", child, found, d)
		case found != child.Stamp:
			d.Changed = append(d.Changed, Entry{
				Path:    prefix + name,
				Origin:  child.Origin,
				Was:     child.Stamp,
				Now:     found,
				Tracked: child.Origin == FromTree,
			})
		}
		if err != nil {
			return err
		}
	}
	if !mayHaveGained {
		return nil
	}
	before := len(d.Extra)
	d.Touched = d.Touched || now != n.Stamp
	err = m.scanUnrecorded(fd, prefix, n, unrecorded, d)
	if err == nil && len(d.Extra) == before {
		m.restamp(n, now)
	}
	return err
}

// list returns a folder's unrecorded names, and the recorded ones that have given way to one of
// those in another case. A disk that ignores case still finds an entry under its old name.
func (m *Manifest) list(fd int, prefix string, n *Node) (unrecorded []string, respelled map[string]bool, _ error) {
	names, err := readNames(fd)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "read", Path: filepath.Join(m.Dir, prefix), Err: err}
	}
	unrecorded = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return n.Children[name] != nil })
	if len(names)-len(unrecorded) == len(n.Children) {
		return unrecorded, nil, nil
	}
	isNew := map[string]bool{}
	for _, name := range unrecorded {
		isNew[strings.ToLower(name)] = true
	}
	respelled = map[string]bool{}
	for name := range n.Children {
		respelled[name] = isNew[strings.ToLower(name)]
	}
	for _, name := range names {
		delete(respelled, name)
	}
	return unrecorded, respelled, nil
}

func (m *Manifest) scanUnrecorded(fd int, prefix string, n *Node, names []string, d *Drift) error {
	mixed := m.isMixed(prefix, n)
	for _, name := range names {
		// Git itself rewrites these .git entries, and they are looked after apart.
		ownGit := name == ".git" && (prefix == "" || n.Head != "")
		file := prefix + name
		if ownGit || glob.Match(m.Skip, file) {
			continue
		}
		var st unix.Stat_t
		if err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return &fs.PathError{Op: "lstat", Path: filepath.Join(m.Dir, file), Err: err}
		}
		now := disk.StampOf(&st)
		switch {
		case m.RemoveSpecial(file, now):
		case mixed:
			d.Mixed = append(d.Mixed, Entry{Path: file, Now: now})
		case glob.Match(m.Cache, file) && m.MayBeCache(file, now):
			m.Cached[file] = true
		default:
			if err := m.scanExtra(fd, prefix, name, n.Origin, now, d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Manifest) scanExtra(fd int, prefix, name string, inside Origin, now disk.Stamp, d *Drift) error {
	first := len(d.Extra)
	d.Extra = append(d.Extra, Entry{Path: prefix + name, Now: now})
	var err error
	if now.Kind() == unix.S_IFDIR {
		err = m.scanFolder(fd, name, prefix+name+"/", nil, now, d)
		if errors.Is(err, fs.ErrPermission) {
			d.Extra[first].Unreadable = true
			err = nil
		}
	}
	for i := first; i < len(d.Extra); i++ {
		d.Extra[i].Origin = inside
	}
	return err
}

// addMissing notes that a recorded entry is gone, with all that it held.
func (d *Drift) addMissing(path string, n *Node) {
	if !n.Folder || n.Origin != FromTree {
		d.Missing = append(d.Missing, Entry{Path: path, Origin: n.Origin, Was: n.Stamp})
	}
	for name, child := range n.Children {
		d.addMissing(path+"/"+name, child)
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

// Storable reports whether an entry is of a kind that git stores: a file or a link.
func Storable(e Entry) bool { return e.Now.Kind() == unix.S_IFREG || e.Now.Kind() == unix.S_IFLNK }

// Paths returns the path of each entry.
func Paths(entries []Entry) []string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	return paths
}
