package worktree

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C",
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
		// As a hook would have them.
		"GIT_DIR": "/nonexistent", "GIT_INDEX_FILE": "/nonexistent/index",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// seed makes the repository that every test starts from. $INIT holds options.
const seed = `git init -q -b main $INIT . || exit 77
mkdir -p dir/deep; seq 20 >a; echo b >b; echo c >dir/c; echo d >dir/deep/d; ln -s a link
printf '*.log\n.env\n/deps\n' >.gitignore; git add -A; git commit -qm first
`

type fixture struct {
	*testing.T
	repo      *Repo
	pool      *Pool
	top, home string
	base      string
	attempts  int
	// rebuilt is set once a snapshot could not clean its slot.
	rebuilt bool
}

// newFixture runs a script in an empty folder and opens the repository at the
// folder that the script ends in. Exit 77 skips the test.
func newFixture(t *testing.T, script string) *fixture {
	t.Parallel()
	root := disk.RealPath(t.TempDir())
	f := &fixture{T: t, home: filepath.Join(root, "state dir")}
	out := f.sh(root, "mkdir 'my repo'; cd 'my repo'\n"+script+"\necho; pwd")
	f.top = out[strings.LastIndexByte(out, '\n')+1:]
	f.repo = must(must(Open(f.top)).ForRun("run"))
	f.base = must(f.repo.Branch("main"))
	f.reopen(Provisioning{})
	t.Cleanup(func() { f.ok(f.pool.Close()) })
	return f
}

// reopen replaces the pool, as a later process would.
func (f *fixture) reopen(provisioning Provisioning) {
	if f.pool != nil {
		f.ok(f.pool.Close())
	}
	f.pool = f.repo.Pool(f.home, provisioning)
}

// failure carries an error from must, which has no test at hand, to catch.
type failure struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func (f *fixture) catch() {
	switch caught := recover().(type) {
	case nil:
	case failure:
		f.Fatal(caught)
	default:
		panic(caught)
	}
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(Environ(), "TOP="+f.top)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() == 77 {
		f.Skipf("this machine lacks what the test needs: %s", out)
	} else if err != nil {
		f.Fatalf("%s\n%v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) acquire(commit string) *Slot {
	f.Helper()
	s := must(f.pool.Acquire(f.Context(), commit, 0))
	f.ok(s.Reset(f.Context(), commit))
	return s
}

func (f *fixture) gitDir(s *Slot) string {
	return strings.TrimPrefix(disk.ReadLine(s.Dir()+"/.git"), "gitdir: ")
}

// awaitTick waits until a write gets a later Ctime than any so far.
func (f *fixture) awaitTick() {
	probe := f.TempDir()
	for before := disk.Lstat(probe).Ctime; disk.Lstat(probe).Ctime <= before; {
		f.ok(os.Chmod(probe, 0o700))
	}
}

// assign runs a script as the worker, and returns the branch for its work.
func (f *fixture) assign(s *Slot, script string) string {
	f.Helper()
	f.attempts++
	branch := fmt.Sprint("ralph/run/", f.attempts)
	f.ok(s.Assign(Assignment{Run: "run", Branch: branch, Message: "work", Parents: []string{disk.ReadLine(f.gitDir(s) + "/HEAD")}}))
	f.sh(s.Use().Dir, script)
	return branch
}

// work runs a worker from a commit and returns its snapshot, which the slot is
// left holding.
func (f *fixture) work(s *Slot, from, script string) Snapshot {
	f.Helper()
	f.ok(s.Reset(f.Context(), from))
	branch := f.assign(s, script)
	snap := must(s.Snapshot())
	f.equal("branch", must(f.repo.Branch(branch)), snap.Commit)
	index := disk.Lstat(filepath.Dir(s.Dir()) + ".index")
	f.ok(s.Reset(f.Context(), snap.Commit))
	f.rebuilt = f.rebuilt || disk.Lstat(filepath.Dir(s.Dir())+".index") != index
	return snap
}

// changed lists what git itself says has changed since the base.
func (f *fixture) changed(commit string) string {
	out := f.sh(f.top, "git diff-tree -r -z --name-status main "+commit)
	return strings.Join(gitcmd.SplitNUL(out), " ")
}

// wantExactly compares a slot with a fresh checkout, after a script has run in that.
func (f *fixture) wantExactly(s Workplace, commit, provision string) {
	f.Helper()
	fresh := f.TempDir()
	f.sh(fresh, fmt.Sprintf("GIT_INDEX_FILE=../$$.index git -c core.sparseCheckout=false --git-dir '%s' --work-tree . read-tree --reset -u %s\n%s",
		f.repo.Common, commit, provision))
	if got, want := listing(s.Dir()), listing(fresh); !maps.Equal(got, want) {
		f.Errorf("the slot holds\n%q, and a checkout\n%q", got, want)
	}
	f.equal("git in the slot", f.sh(s.Dir(), "git rev-parse HEAD; git status --porcelain -uno"), commit)
}

// listing describes all in a checkout but git's own files.
func listing(dir string) map[string]string {
	all := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, _ error) error {
		info := must(d.Info())
		var content []byte
		if info.Mode().IsRegular() {
			content = must(os.ReadFile(filepath.Join(dir, path)))
		}
		target, _ := os.Readlink(filepath.Join(dir, path))
		if !strings.HasPrefix(path+"/", ".git/") && !strings.HasPrefix(path+"/", "sub/.git/") && path != "." {
			all[path] = fmt.Sprint(info.Mode()&^0o077, target, string(content))
		}
		return nil
	})
	return all
}

func (f *fixture) landing(to string) Landing {
	return Landing{Branch: "main", From: f.base, To: to, Witness: filepath.Join(f.home, "witness"), Lock: filepath.Join(f.home, "turn")}
}
