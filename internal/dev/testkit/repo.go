package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/proc"
)

// Repo is a user's checkout, with a home and a state folder of its own.
type Repo struct {
	T *testing.T
	// Dir is the checkout, and Home is RALPH_HOME.
	Dir, Home string
	// Scratch is a folder that workers and checks may write. They know it as $SCRATCH.
	Scratch string
	// Env is the whole environment of git and ralph.
	Env []string
}

// New returns a repository with one commit on main: a README, and the files
// given as path and content in turn.
func New(t *testing.T, files ...string) *Repo {
	t.Helper()
	r := Empty(t)
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("Start", append([]string{"README.md", "# Test\n"}, files...)...)
	return r
}

// Empty returns a Repo whose Dir is an empty folder.
func Empty(t *testing.T) *Repo {
	t.Helper()
	return EmptyIn(t, t.TempDir())
}

// EmptyIn is Empty with all the Repo's folders in an empty one that the caller removes.
func EmptyIn(t *testing.T, dir string) *Repo {
	t.Helper()
	noteSources()
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{
		T:       t,
		Dir:     filepath.Join(root, "repo"),
		Home:    filepath.Join(root, "state"),
		Scratch: filepath.Join(root, "scratch"),
	}
	user := filepath.Join(root, "home")
	r.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + user,
		"XDG_CONFIG_HOME=" + filepath.Join(user, ".config"),
		"RALPH_HOME=" + r.Home,
		"SCRATCH=" + r.Scratch,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + root,
		"LC_ALL=C",
		"GORACE=atexit_sleep_ms=0",
	}
	// A process that outlives its command, such as a build tool's daemon, would write in the
	// test's folder while that is removed. Only what this test has started has this variable.
	sweep := func() { proc.Sweep("SCRATCH=" + r.Scratch) }
	t.Cleanup(sweep)
	// A test that times out runs no cleanup, and a call of gate would go on for ever.
	if deadline, ok := t.Deadline(); ok {
		timer := time.AfterFunc(time.Until(deadline)-3*time.Second, sweep)
		t.Cleanup(func() { timer.Stop() })
	}
	for _, dir := range []string{r.Dir, r.Scratch} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	r.Write(filepath.Join(user, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	r.Write(filepath.Join(user, ".config", "ralph", "squad.toml"), fmt.Sprintf("writable = [%q]\n", r.Scratch))
	return r
}

// Path returns a path as it is if it is absolute, and else within the checkout.
func (r *Repo) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}

// Write writes files, given as path and content in turn. One that starts with
// "#!" is executable.
func (r *Repo) Write(files ...string) {
	r.T.Helper()
	for i := 0; i < len(files); i += 2 {
		path := r.Path(files[i])
		mode := os.FileMode(0o644)
		if strings.HasPrefix(files[i+1], "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			r.T.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), mode); err != nil {
			r.T.Fatal(err)
		}
	}
}

// Read returns the content of a file, or "" if there is none.
func (r *Repo) Read(path string) string {
	content, _ := os.ReadFile(r.Path(path))
	return string(content)
}

// Exists reports whether there is anything at path.
func (r *Repo) Exists(path string) bool {
	_, err := os.Lstat(r.Path(path))
	return err == nil
}

// Note returns the path of a file in Scratch.
func (r *Repo) Note(name string) string { return filepath.Join(r.Scratch, name) }

// Count returns the number of lines of a file in Scratch.
func (r *Repo) Count(name string) int { return strings.Count(r.Read(r.Note(name)), "\n") }

// Commit writes files and commits them, and no other.
func (r *Repo) Commit(message string, files ...string) {
	r.T.Helper()
	r.Write(files...)
	paths := []string{"--"}
	for i := 0; i < len(files); i += 2 {
		paths = append(paths, files[i])
	}
	r.Git(append([]string{"add", "--force"}, paths...)...)
	r.Git(append([]string{"commit", "--quiet", "--message", message}, paths...)...)
}

// Git runs git in the checkout and returns its output, trimmed.
func (r *Repo) Git(args ...string) string {
	r.T.Helper()
	return r.output("git", args...)
}

// Sh runs a script in the checkout and returns its output, trimmed.
func (r *Repo) Sh(script string) string {
	r.T.Helper()
	return r.output("/bin/sh", "-ec", script)
}

func (r *Repo) output(program string, args ...string) string {
	r.T.Helper()
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Dir = r.Dir
	cmd.Env = r.Env
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.T.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Plan writes a plan outside the checkout and returns its path, which is the
// same each time. In the text, ´ stands for a backtick.
func (r *Repo) Plan(text string) string {
	r.T.Helper()
	path := filepath.Join(filepath.Dir(r.Home), "plan.md")
	r.Write(path, strings.ReplaceAll(text, "´", "`"))
	return path
}

// Config adds top-level keys to the user's config file.
func (r *Repo) Config(keys string) {
	r.T.Helper()
	r.Write(r.configFile(), keys+"\n"+r.Read(r.configFile()))
}

// Agent defines a provider that runs a shell script with its prompt in $PROMPT.
// Keys are added to its table.
func (r *Repo) Agent(name, script string, keys ...string) {
	r.T.Helper()
	path := filepath.Join(filepath.Dir(r.Home), name+".sh")
	r.Write(path, "PROMPT=$(cat)\n"+script+"\n")
	r.Write(r.configFile(), r.Read(r.configFile())+
		fmt.Sprintf("[providers.%s]\ncommand = [\"/bin/sh\", %q]\n%s\n", name, path, strings.Join(keys, "\n")))
}

func (r *Repo) configFile() string {
	return filepath.Join(filepath.Dir(r.Home), "home", ".config", "ralph", "squad.toml")
}
