package disk

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// keepsModes holds the answers of KeepsModes, by device.
var keepsModes sync.Map

// KeepsModes tries whether the disk that holds a folder knows which files are executable.
func KeepsModes(dir string) (bool, error) {
	var st unix.Stat_t
	if err := unix.Stat(dir, &st); err != nil {
		return false, err
	}
	if keeps, known := keepsModes.Load(st.Dev); known {
		return keeps.(bool), nil
	}
	probe, err := os.CreateTemp(dir, ".modes-")
	if err != nil {
		return false, err
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	isExecutable := func() bool { return Lstat(probe.Name()).Mode&0o100 != 0 }
	keeps := !isExecutable() && probe.Chmod(0o700) == nil && isExecutable()
	keepsModes.Store(st.Dev, keeps)
	return keeps, nil
}

// IsSpelled reports whether a file below dir has that very name. A disk that ignores case
// finds it under others too.
func IsSpelled(dir, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		entries, _ := os.ReadDir(filepath.Join(dir, path.Dir(file))) // what cannot be listed has no name
		name := path.Base(file)
		isOtherCase := func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }
		isExact := func(e os.DirEntry) bool { return e.Name() == name }
		if !slices.ContainsFunc(entries, isExact) && slices.ContainsFunc(entries, isOtherCase) {
			return false
		}
	}
	return true
}
