package check

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ToolStamps describes each program on the PATH that some commands name: where it
// really is, its size and when it was written. The stamps change with an upgrade,
// and with a switch to another installation.
func ToolStamps(commands []string) []string {
	var stamps []string
	for _, word := range NamedPaths(commands) {
		if filepath.Base(word) != word && !filepath.IsAbs(word) {
			continue // a file of the repository is part of the commit
		}
		stamp, err := stampOf(word)
		if err == nil {
			stamps = append(stamps, stamp)
		}
	}
	return stamps
}

func stampOf(program string) (string, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	path, err := filepath.EvalSymlinks(found)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano()), nil
}
