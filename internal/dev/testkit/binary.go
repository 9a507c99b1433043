// Package testkit lets tests use the real binary on real repositories, as a
// user would, with nothing of the machine's own home or git config.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

var binary string

// Main builds the binary, with the race detector if the tests have it, and runs
// the tests. Call it from TestMain.
func Main(m *testing.M, tags ...string) int {
	if len(os.Args) == 2 && (os.Args[1] == "serve" || os.Args[1] == "count") {
		playCounter(os.Args[1])
		return 0
	}
	dir, err := os.MkdirTemp("", "ralph-binary-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "ralph")
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", binary}
	race := debug.BuildSetting{Key: "-race", Value: "true"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, race) {
		args = append(args, "-race")
	}
	for _, tag := range tags {
		args = append(args, "-tags", tag)
	}
	args = append(args, "github.com/ralph-squad/ralph/cmd/ralph")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build ralph: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// noteSources has `go test` rerun a test when the binary's sources change. Its
// cache knows only of the files that a test itself has looked at.
var noteSources = sync.OnceFunc(func() {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return // then the binary could not be built either
	}
	for _, top := range []string{"go.mod", "cmd", "internal", "orch", "squad", "store", "worktree"} {
		dir := filepath.Join(strings.TrimSpace(string(root)), top)
		_ = filepath.Walk(dir, func(string, os.FileInfo, error) error { return nil })
	}
})

// Binary returns the path of the program that Main has built.
func Binary() string { return binary }
