package live

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// terminal is a real pty of 80x24, with an emulator that draws what it is sent.
type terminal struct {
	*testkit.Repo
	cmd       *exec.Cmd
	ours, its *os.File
	before    *term.State

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
	exited chan struct{}
}

func open(r *testkit.Repo, cmd *exec.Cmd, env ...string) *terminal {
	r.T.Helper()
	ours, its, err := pty.Open()
	if err != nil {
		r.T.Skipf("there is no pty here: %v", err)
	}
	t := &terminal{Repo: r, cmd: cmd, ours: ours, its: its, screen: vt.NewEmulator(80, 24), exited: make(chan struct{})}
	t.resize(80, 24)
	t.before, _ = term.GetState(int(ours.Fd()))
	cmd.Dir, cmd.Env = r.Dir, slices.Concat(r.Env, []string{"TERM=xterm-256color"}, env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = its, its, its
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testkit.Equal(r.T, "the error at the start", cmd.Start(), nil)
	go func() { _, _ = io.Copy(t, ours) }()
	go func() { _, _ = io.Copy(ours, t.screen) }() // its answers to queries
	go func() { _ = cmd.Wait(); close(t.exited) }()
	r.T.Cleanup(func() {
		_ = cmd.Process.Kill() // it has usually ended
		<-t.exited
		its.Close()
		ours.Close()
		if r.T.Failed() {
			r.T.Log("\n" + t.text())
		}
	})
	return t
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.raw.Write(p)
	return t.screen.Write(p)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

func (t *terminal) sent() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

func (t *terminal) resize(width, height int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(width, height)
	testkit.Equal(t.T, "the error of a resize", pty.Setsize(t.ours, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}), nil)
}

// press types keys, and then waits for the screen to show the phrases.
func (t *terminal) press(keys string, phrases ...string) {
	t.T.Helper()
	_, err := t.ours.WriteString(keys)
	testkit.Equal(t.T, "the error of typing", err, nil)
	t.see(phrases...)
}

// see takes any run of spaces as one.
func (t *terminal) see(phrases ...string) {
	t.T.Helper()
	for _, phrase := range phrases {
		t.Await(phrase, func() bool { return strings.Contains(strings.Join(strings.Fields(t.text()), " "), phrase) })
	}
}

// ends waits for the exit, and checks that the terminal is as it was.
func (t *terminal) ends(code int, phrases ...string) {
	t.T.Helper()
	t.Await("the exit", func() bool {
		select {
		case <-t.exited:
			return true
		default:
			return false
		}
	})
	t.see(phrases...)
	testkit.Equal(t.T, "the exit code", t.cmd.ProcessState.ExitCode(), code)
	after, err := term.GetState(int(t.ours.Fd()))
	testkit.Equal(t.T, "the terminal's modes are restored", err == nil && *after == *t.before, true)
	sent := t.sent()
	testkit.Equal(t.T, "the screen is restored", strings.LastIndex(sent, "\x1b[?1049l") >= strings.LastIndex(sent, "\x1b[?1049h"), true)
	testkit.Equal(t.T, "the cursor is restored", strings.LastIndex(sent, "\x1b[?25h") >= strings.LastIndex(sent, "\x1b[?25l"), true)
}
