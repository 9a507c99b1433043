// Package released holds today's program to the promises of its releases: what
// they stored still opens, and what their user docs show is all still there.
//
// The release 081292a wrote the files in testdata, and 0ad050b those in its
// subfolder. A test that fails here is mended in the program, never in those files.
// To pin more, extend the tests, build the release from a checkout of it, and
// record again (this needs sqlite3):
//
//	go test ./e2e/released -record -binary=BINARY -source=CHECKOUT -skip 0ad050b
//	go test ./e2e/released -record -binary=BINARY -source=CHECKOUT -run 0ad050b
//
// Without -record, the same flags run the tests on the release itself.
package released

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

var (
	record = flag.Bool("record", false, "write testdata anew from -binary and -source")
	binary = flag.String("binary", "", "the absolute path of a ralph to test in place of today's")
	source = flag.String("source", "", "the checkout whose Go packages are read in place of today's")
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// recording reports whether testdata is to be written, which only a release may do.
func recording(t *testing.T) bool {
	t.Helper()
	if *record && (*binary == "" || *source == "") {
		t.Fatal("-record needs the release: pass -binary and -source")
	}
	return *record
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command returns `ralph squad args...` for the binary under test.
func command(r *testkit.Repo, args ...string) *exec.Cmd {
	cmd := r.Command(args...)
	if *binary != "" {
		cmd.Path = *binary
		cmd.Args[0] = *binary
	}
	return cmd
}

// ralph runs the binary under test to its end.
func ralph(r *testkit.Repo, args ...string) testkit.Result {
	r.T.Helper()
	return r.Launch(command(r, args...)).Wait()
}

// checkList fails for each line of a list in testdata that today lacks. Additions pass,
// and so do the lines in changed, for each of which CHANGELOG.md has an upgrade step.
func checkList(t *testing.T, name string, today []string, changed ...string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if recording(t) {
		lines := slices.Compact(slices.Sorted(slices.Values(today)))
		must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	for _, line := range strings.Split(strings.TrimSpace(readTestdata(t, name)), "\n") {
		if !slices.Contains(today, line) && !slices.Contains(changed, line) {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
}

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(content)
}
