package junit

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxBytes is the most that is read of one command's reports.
	maxBytes = 64 << 20
	// maxPrologue is how far into a file its first element is looked for.
	maxPrologue = 64 << 10
)

// Folder is a worktree in which checks write reports. With no patterns, its
// methods do nothing.
type Folder struct {
	Dir      string
	Patterns []string
}

// Listing holds the files that match the patterns, by path.
type Listing map[string]fs.FileInfo

// List returns the regular files that match a pattern, and the XML files below
// each folder that does. It leaves out what cannot be read.
func (f Folder) List() Listing {
	listing := Listing{}
	files := os.DirFS(f.Dir)
	visit := func(name string, _ fs.DirEntry) error {
		info, err := fs.Lstat(files, name)
		if err == nil && info.Mode().IsRegular() {
			listing[name] = info
		}
		return nil
	}
	for _, pattern := range f.Patterns {
		pattern = path.Clean(pattern)
		// The patterns were checked with the config, and visit returns no error.
		_ = doublestar.GlobWalk(files, pattern, visit, doublestar.WithNoFollow())
		if !strings.HasSuffix(pattern, ".xml") {
			_ = doublestar.GlobWalk(files, pattern+"/**/*.xml", visit, doublestar.WithNoFollow())
		}
	}
	return listing
}

// RemoveReports removes the reports that are there already, so that a build tool
// cannot take them as up to date. It keeps files of another kind, and those that
// git tracks. A report that stays is still never read: see ReadSince.
func (f Folder) RemoveReports(isTracked func(path string) (bool, error)) error {
	listing := f.List()
	if len(listing) == 0 {
		return nil
	}
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name := range listing {
		tracked, err := isTracked(name)
		if err != nil {
			return err
		}
		if !tracked && isReport(root, name) {
			_ = root.Remove(name)
		}
	}
	return nil
}

func isReport(root *os.Root, name string) bool {
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	return startsAsReport(io.LimitReader(file, maxPrologue))
}

// ReadSince reads the reports that have been written since a Listing was made.
func (f Folder) ReadSince(before Listing) Report {
	var report Report
	var size int64
	var firstFailure, lastWrite time.Time
	now := f.List()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if isUnchanged(before[name], now[name]) {
			continue
		}
		size += now[name].Size()
		if size > maxBytes {
			report.Incomplete = fmt.Sprintf("the reports are larger than %d MB", maxBytes>>20)
			break
		}
		earlier := len(report.Tests)
		if err := report.readFile(f.Dir, name); err != nil {
			report.Incomplete = fmt.Sprintf("the report %s cannot be read: %v", name, err)
		}
		if len(report.Tests) == earlier {
			continue
		}
		report.files = append(report.files, name)
		written := now[name].ModTime()
		if written.After(lastWrite) {
			lastWrite = written
		}
		if report.hasFailed && (firstFailure.IsZero() || written.Before(firstFailure)) {
			firstFailure = written
		}
	}
	// Surefire and others write a report for each class, as that ends.
	report.GoesOn = report.GoesOn || !firstFailure.IsZero() && lastWrite.After(firstFailure)
	return report
}

func isUnchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.Size() == now.Size() &&
		before.ModTime().Equal(now.ModTime())
}

func (r *Report) readFile(dir, name string) error {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.parse(io.LimitReader(file, maxBytes))
}
