package main

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
)

// folding finds a file under its name in any case, and lists it as it was named.
type folding struct {
	pathfs.FileSystem
	root string
}

// find returns a path as the folder has it, as far as it exists.
func (f folding) find(name string) string {
	if _, err := os.Lstat(filepath.Join(f.root, name)); err == nil || name == "." {
		return name
	}
	folder, base := f.find(filepath.Dir(name)), filepath.Base(name)
	entries, _ := os.ReadDir(filepath.Join(f.root, folder)) // the call itself reports a missing folder
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), base) {
			base = entry.Name()
		}
	}
	return filepath.Join(folder, base)
}

// Rename gives a file the new spelling, unless it replaces another file.
func (f folding) Rename(from, to string, c *fuse.Context) fuse.Status {
	from, found := f.find(from), f.find(to)
	if found == from {
		found = filepath.Join(filepath.Dir(found), filepath.Base(to))
	}
	return f.FileSystem.Rename(from, found, c)
}

func (f folding) Link(from, to string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Link(f.find(from), f.find(to), c)
}

func (f folding) Symlink(target, name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Symlink(target, f.find(name), c)
}

func (f folding) GetAttr(name string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return f.FileSystem.GetAttr(f.find(name), c)
}

func (f folding) Chmod(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Chmod(f.find(name), mode, c)
}

func (f folding) Utimens(name string, atime, mtime *time.Time, c *fuse.Context) fuse.Status {
	return f.FileSystem.Utimens(f.find(name), atime, mtime, c)
}

func (f folding) Truncate(name string, size uint64, c *fuse.Context) fuse.Status {
	return f.FileSystem.Truncate(f.find(name), size, c)
}

func (f folding) Access(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Access(f.find(name), mode, c)
}

func (f folding) Mkdir(name string, mode uint32, c *fuse.Context) fuse.Status {
	return f.FileSystem.Mkdir(f.find(name), mode, c)
}

func (f folding) Rmdir(name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Rmdir(f.find(name), c)
}

func (f folding) Unlink(name string, c *fuse.Context) fuse.Status {
	return f.FileSystem.Unlink(f.find(name), c)
}

func (f folding) Open(name string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Open(f.find(name), flags, c)
}

func (f folding) Create(name string, flags, mode uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return f.FileSystem.Create(f.find(name), flags, mode, c)
}

func (f folding) OpenDir(name string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return f.FileSystem.OpenDir(f.find(name), c)
}

func (f folding) Readlink(name string, c *fuse.Context) (string, fuse.Status) {
	return f.FileSystem.Readlink(f.find(name), c)
}
