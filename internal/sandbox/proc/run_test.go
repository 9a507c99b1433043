//go:build linux || darwin

package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

// shell runs a script and returns all that it printed.
func shell(t *testing.T, spec Spec, script string) (string, int) {
	t.Helper()
	var out bytes.Buffer
	spec.Args, spec.Stdout, spec.Stderr = []string{"sh", "-c", script}, &out, &out
	exit, err := Run(t.Context(), spec)
	if err != nil {
		t.Errorf("%s: %v", script, err)
	}
	return out.String(), exit
}

func TestRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, c := range []struct {
		name, script, want string
		spec               Spec
		exit               int
	}{
		{name: "output in order", script: "echo a; echo b >&2; echo c; exit 3", want: "a\nb\nc\n", exit: 3},
		{name: "signal", script: "kill -9 $$", exit: 137},
		{name: "own group", script: "kill 0; sleep 600", exit: 143},
		{name: "no input", script: "cat"},
		{name: "input", script: "wc -c | tr -d ' '", want: "3000000\n", spec: Spec{Stdin: strings.NewReader(strings.Repeat("x", 3e6))}},
		{name: "unread input", script: "true", spec: Spec{Stdin: strings.NewReader(strings.Repeat("x", 3e6))}},
		{name: "folder", script: "pwd", want: dir + "\n", spec: Spec{Dir: dir}},
		{name: "last entry wins", script: `echo "$A,$HOME,$RALPH_SUPERVISOR,$GOGC"`, want: "2,,,\n", spec: Spec{Env: []string{"A=1", "A=2"}}},
		{name: "large environment", script: "echo ${#C}", want: "100000\n", spec: Spec{Env: []string{
			"A=" + strings.Repeat("x", 1e5), "B=" + strings.Repeat("x", 1e5), "C=" + strings.Repeat("x", 1e5)}}},
		{name: "no stray files", script: "for n in 3 4 5 6 7 8 9; do (: >&$n) 2>/dev/null && echo $n; done; true", spec: Spec{Hold: []*os.File{os.Stdin, nil}}},
		{name: "a closed pipe ends a writer", script: "yes | head -1", want: "y\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if out, exit := shell(t, c.spec, c.script); out != c.want || exit != c.exit {
				t.Errorf("got %q and exit %d, want %q and %d", out, exit, c.want, c.exit)
			}
		})
	}
}

func TestFindsThePrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shell(t, Spec{Dir: dir}, `echo 'exit 7' >bare; echo '#!/no/such' >orphan; chmod +x bare orphan; : >plain`)
	for name, want := range map[string]error{
		"./bare": nil, "bare": exec.ErrNotFound, "./gone": exec.ErrNotFound, "./orphan": exec.ErrNotFound, "./plain": fs.ErrPermission,
	} {
		exit, err := Run(t.Context(), Spec{Args: []string{name}, Dir: dir, Env: []string{"PATH=.:/bin"}})
		if !errors.Is(err, want) || want == nil && exit != 7 || want != nil && exit != -1 {
			t.Errorf("%s: exit %d and %v, want %v", name, exit, err, want)
		}
	}
	for _, spec := range []Spec{{}, {Args: []string{"true", "a\x00"}}, {Args: []string{"true"}, Dir: dir + "/gone"}} {
		if exit, err := Run(t.Context(), spec); exit != -1 || err == nil {
			t.Errorf("%+v: exit %d and %v, want a refusal", spec, exit, err)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFailedWriterDoesNotBlockTheCommand(t *testing.T) {
	t.Parallel()
	full := writerFunc(func([]byte) (int, error) { return 0, io.ErrShortWrite })
	exit, err := Run(t.Context(), Spec{Args: []string{"head", "-c", "5000000", "/dev/zero"}, Stdout: full, Stderr: full})
	if exit != 0 || !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("exit %d and %v", exit, err)
	}
}

// Not parallel, since it counts this process's allocations.
func TestGigabyteOfOutputTakesNoMemory(t *testing.T) {
	var total int
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Run(t.Context(), Spec{
		Args:   []string{"dd", "if=/dev/zero", "bs=1048576", "count=1024"},
		Stdout: writerFunc(func(p []byte) (int, error) { total += len(p); return len(p), nil }),
	})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || total != 1<<30 || allocated > 4<<20 {
		t.Errorf("%d bytes passed and %d were allocated: %v", total, allocated, err)
	}
}

func TestManyAtOnce(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	for i := range 2 * maxIdle {
		all.Go(func() {
			for range 5 {
				if out, exit := shell(t, Spec{}, fmt.Sprintf("printf %d; exit %[1]d", i)); out != fmt.Sprint(i) || exit != i {
					t.Errorf("command %d printed %q and exited %d", i, out, exit)
				}
			}
		})
	}
	all.Wait()
}

func TestContainment(t *testing.T) {
	t.Parallel()
	if err := contain.Available(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	shell(t, Spec{Dir: dir}, "mkdir in out; echo kept >out/file; : >single")
	spec := Spec{Dir: dir, Writable: []string{"in", dir + "/single", "/dev/null", "missing"}}
	for script, allowed := range map[string]bool{
		"mkdir in/a in/b && echo x >in/a/f && mv in/a/f in/b && ln in/b/f in/a && rm -r in/a": true,
		"echo x >single": true, "cat out/file >/dev/null": true, "echo x >/dev/stdout": true,
		"echo x >out/file": false, "echo x >out/new": false, "rm out/file": false, "mkdir out/d": false,
		"mv out/file in": false, "ln -s ../out/file in/link && echo x >in/link": false, "ln out/file in/hard": false,
	} {
		if out, exit := shell(t, spec, script); (exit == 0) != allowed {
			t.Errorf("%s: exit %d, %s", script, exit, out)
		}
		// The supervisor that is reused must not have kept the restriction.
		if out, _ := shell(t, Spec{Dir: dir}, "echo x >free && cat out/file"); out != "kept\n" {
			t.Fatalf("after %s: %s", script, out)
		}
	}
	if _, exit := shell(t, Spec{Dir: dir, Writable: []string{}}, "echo x >in/f"); exit == 0 {
		t.Error("an empty list allowed a write")
	}
}

func BenchmarkOverhead(b *testing.B) {
	program, err := exec.LookPath("true")
	if err != nil {
		b.Fatal(err)
	}
	supervised := func(writable []string) func() error {
		return func() error {
			_, err := Run(context.Background(), Spec{Args: []string{program}, Stdout: io.Discard, Stderr: io.Discard, Writable: writable})
			return err
		}
	}
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"exec", func() error {
			cmd := exec.Command(program)
			cmd.Stdout, cmd.Stderr = io.Discard, io.Discard
			return cmd.Run()
		}},
		{"supervised", supervised(nil)},
		{"contained", supervised([]string{filepath.Dir(b.TempDir()), os.DevNull})},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
