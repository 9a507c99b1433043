package faults

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m, "failpoint")) }

// processes returns the command lines, by id, of the living processes that
// have this test's state folder in their environment. Only Linux shows any.
func processes(r *testkit.Repo) map[int]string {
	found := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if slices.Contains(strings.Split(r.Read(path), "\x00"), "RALPH_HOME="+r.Home) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			found[pid] = strings.ReplaceAll(r.Read(filepath.Join(filepath.Dir(path), "cmdline")), "\x00", " ")
		}
	}
	return found
}

func awaitNoProcess(r *testkit.Repo) {
	r.T.Helper()
	r.Await("the end of every process", func() bool { return len(processes(r)) == 0 })
}

// dirty gives the user a stash, a branch, and staged, changed, untracked and
// ignored files. It returns a function that checks that they are all the same.
func dirty(r *testkit.Repo) (intact func()) {
	r.T.Helper()
	r.Sh(`echo '*.local' >.gitignore; echo 1 >mine.txt; git add .; git commit -qm Mine; git branch mine
		echo 2 >mine.txt; git stash -q; echo 3 >mine.txt; git add mine.txt; echo 4 >mine.txt; echo 5 >new.txt; echo 6 >x.local`)
	const look = `git status --porcelain --ignored; git rev-parse mine stash :mine.txt; git symbolic-ref HEAD; cat mine.txt new.txt x.local .git/config`
	before := r.Sh(look)
	return func() {
		r.T.Helper()
		testkit.Equal(r.T, "the user's checkout", r.Sh(look), before)
	}
}

// commands counts this test's living processes that run the program.
func commands(r *testkit.Repo, program string) (n int) {
	for _, line := range processes(r) {
		if strings.HasPrefix(line, program+" ") {
			n++
		}
	}
	return n
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
