//go:build agents

package agents

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
)

// ralph is the binary under test.
var ralph string

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	bin := os.Getenv("RALPH_AGENTS_BIN")
	if bin == "" {
		return fmt.Errorf("RALPH_AGENTS_BIN is not set: run these tests with scripts/agents")
	}
	dir, err := os.MkdirTemp("", "ralph-agents-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ralph = filepath.Join(dir, "ralph")
	build := exec.CommandContext(context.Background(), "go", "build", "-o", ralph, "../../cmd/ralph")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	// No agent may see the user's keys or settings.
	path := bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	os.Clearenv()
	if err := os.Setenv("PATH", path); err != nil {
		return err
	}
	if err := os.Setenv("TMPDIR", dir); err != nil {
		return err
	}
	m.Run()
	return nil
}

// A world is a scratch home, a repository and a scripted model for one agent.
type world struct {
	cli
	t          *testing.T
	model      *mockmodel.Server
	root, repo string
	// env is the whole environment.
	env table
}

// eachCLI runs test for all five agents in parallel.
func eachCLI(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	for _, c := range clis {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, c))
		})
	}
}

func newWorld(t *testing.T, c cli) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{cli: c, t: t, root: root, repo: filepath.Join(root, "repo"), model: mockmodel.Start(play())}
	t.Cleanup(w.model.Close)

	env, files := c.setup(w.model.URL)
	w.env = table{
		"PATH": os.Getenv("PATH"), "HOME": filepath.Join(root, "home"), "TMPDIR": w.mkdir("tmp"),
		// The model refuses to be a proxy, so an agent's calls home end there.
		"HTTP_PROXY": w.model.URL, "HTTPS_PROXY": w.model.URL, "NO_PROXY": "127.0.0.1",
	}
	maps.Copy(w.env, env)
	for name, text := range files {
		w.put(filepath.Join("home", name), text)
	}
	w.put("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	w.put("repo/README.md", "The password is swordfish.\n")
	w.git("init", "--quiet", "--initial-branch=main")
	w.git("add", ".")
	w.git("commit", "--quiet", "--message=Start")
	return w
}

func (w *world) mkdir(name string) string {
	w.t.Helper()
	dir := filepath.Join(w.root, name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		w.t.Fatal(err)
	}
	return dir
}

func (w *world) put(name, text string) string {
	w.t.Helper()
	path := filepath.Join(w.mkdir(filepath.Dir(name)), filepath.Base(name))
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *world) content(name string) string {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.root, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(text)
}

func (w *world) environ() []string {
	var env []string
	for key, value := range w.env {
		env = append(env, key+"="+value)
	}
	return env
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = w.repo, w.environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// wantFile checks a file's text, where "" means that it must not exist.
func (w *world) wantFile(path, want string) {
	w.t.Helper()
	if got, err := os.ReadFile(path); string(got) != want || (err == nil) != (want != "") {
		w.t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

const (
	// task marks the prompt that a script counts its replies from.
	task = "SCRIPTED-TASK"
	done = "All done."
)

// play makes the calls, one in each reply, and then says that it is done.
func play(calls ...call) mockmodel.Script {
	return func(c mockmodel.Conversation) reply {
		if _, n := c.Since(task); n >= 0 && n < len(calls) {
			return reply{Calls: calls[n : n+1]}
		}
		return reply{Text: done}
	}
}
