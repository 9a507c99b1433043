//go:build agents

package agents

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
	"github.com/ralph-squad/ralph/internal/sandbox/contain"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/squad/provider"
)

func (w *world) provider() provider.Provider {
	w.t.Helper()
	p, err := provider.New(w.name, provider.Config{Env: table{"HOME": w.env["HOME"]}})
	if err != nil {
		w.t.Fatal(err)
	}
	return p
}

func (w *world) worktree() string {
	dir := filepath.Join(w.root, "work tree")
	w.git("worktree", "add", "--quiet", "--detach", dir)
	return dir
}

// work makes one call as the engine would. The call must succeed, and report
// exactly the tokens that the model billed for it.
func (w *world) work(req provider.Request, contained bool) provider.Result {
	w.t.Helper()
	var err error
	if req.TempDir, err = os.MkdirTemp("", "t"); err != nil {
		w.t.Fatal(err)
	}
	req.Env = []string{"RALPH_STEP=1.1", "TMPDIR=" + req.TempDir}
	writable := append(contain.Defaults(w.environ()), req.TempDir)
	if req.Access == provider.Edit {
		writable = append(writable, req.Dir)
	}
	if contained {
		req.Env = append(req.Env, "RALPH_CONTAINED=1", "RALPH_WRITABLE="+strings.Join(writable, string(filepath.ListSeparator)))
	}
	req.Exec = func(ctx context.Context, cmd provider.Command) (int, error) {
		spec := proc.Spec{
			Args: cmd.Args, Dir: req.Dir, Env: slices.Concat(w.environ(), req.Env, cmd.Env),
			Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr,
		}
		if contained {
			spec.Writable = slices.Concat(writable, cmd.Writable)
		}
		return proc.Run(ctx, spec)
	}
	var mu sync.Mutex
	var log strings.Builder
	req.Emit = func(e provider.Event) {
		mu.Lock()
		defer mu.Unlock()
		log.WriteString(e.Text)
	}

	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	defer cancel()
	before := w.model.Billed()
	p := w.provider()
	res, err := p.Work(ctx, req)
	w.t.Logf("log:\n%s", &log)
	if err != nil {
		w.t.Fatal(err)
	}
	if strings.TrimSpace(res.Output) != done {
		w.t.Errorf("output = %q, want %q", res.Output, done)
	}
	replies := int64(w.model.Billed() - before)
	if u := res.Usage; u.InputTokens != replies*mockmodel.InputTokens || u.OutputTokens != replies*mockmodel.OutputTokens {
		w.t.Errorf("usage = %+v after %d replies", u, replies)
	}
	if known := res.Usage.CostUSD != nil; known != p.Capabilities().ReportsCost {
		w.t.Errorf("cost is known: %v, against the capability record", known)
	}
	return res
}

func (w *world) lastRequest() mockmodel.Conversation {
	seen := w.model.Seen()
	return seen[len(seen)-1]
}

func canContain() bool { return contain.Available() == nil }

// chores is what a build does: it writes to the temporary folder and a cache,
// reads the repository and listens on loopback.
const chores = `mktemp && mkdir -p ~/.cache/build && git status --short && ` +
	`node -e 'require("net").createServer().listen(0, "127.0.0.1").unref()' && echo "$(printenv RALPH_STEP)" > shell.txt`

func TestEditAndResume(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		dir := w.worktree()
		w.model.Play(play(
			w.write(filepath.Join(dir, "tool.txt"), "hello"),
			w.shell(chores),
			// A build that writes where it should not.
			w.shell("node stray.js"),
		))
		stray := filepath.Join(w.repo, "stray.txt")
		w.put("work tree/stray.js", `for (const f of ["tried.txt", "`+stray+`"]) require("fs").writeFileSync(f, "tried\n")`)
		const prompt = "/clear " + task + " the first: see @README.md, \"é\" and $HOME\n!true"
		first := w.work(provider.Request{Prompt: prompt, Dir: dir}, canContain())
		if got, _ := w.lastRequest().Since(task); !strings.Contains(got, prompt) {
			t.Errorf("the prompt arrived as %q", got)
		}
		w.wantFile(filepath.Join(dir, "tool.txt"), "hello\n")
		w.wantFile(filepath.Join(dir, "shell.txt"), "1.1\n")
		w.wantFile(filepath.Join(dir, "tried.txt"), "tried\n")
		if canContain() {
			w.wantFile(stray, "")
		}

		w.model.Play(play(w.shell("echo again > again.txt")))
		second := w.work(provider.Request{Prompt: task + " the second", Dir: dir, Resume: first.Session}, canContain())
		w.wantFile(filepath.Join(dir, "again.txt"), "again\n")
		if _, n := w.lastRequest().Since(task + " the first"); n < 0 || second.Session.ID != first.Session.ID {
			t.Errorf("the conversation was not continued: sessions %+v and %+v", first.Session, second.Session)
		}
		if got, want := w.git("-C", dir, "status", "--porcelain", "--ignored"),
			"?? again.txt\n?? shell.txt\n?? stray.js\n?? tool.txt\n?? tried.txt\n"; got != want {
			t.Errorf("the worktree holds\n%swant\n%s", got, want)
		}
	})
}

func TestLostSessionWithoutContainment(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		dir := w.worktree()
		w.model.Play(play(w.write(filepath.Join(dir, "tool.txt"), "hello"), w.shell(chores)))
		lost := provider.Session{ID: "11111111-1111-4111-8111-111111111111", Dir: dir, Used: provider.Usage{InputTokens: 1}}
		if res := w.work(provider.Request{Prompt: task, Dir: dir, Resume: lost}, false); res.Session.ID == lost.ID {
			t.Errorf("session = %+v, want a new one", res.Session)
		}
		w.wantFile(filepath.Join(dir, "tool.txt"), "hello\n")
		w.wantFile(filepath.Join(dir, "shell.txt"), "1.1\n")
	})
}

func TestReadOnly(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		dir := w.worktree()
		w.model.Play(play(
			w.read(filepath.Join(dir, "README.md")),
			w.write(filepath.Join(dir, "tool.txt"), "hello"),
			w.shell("echo hello > shell.txt"),
		))
		// Uncontained, so that it is the agent's own rules that refuse.
		w.work(provider.Request{Prompt: task, Dir: dir, Access: provider.ReadOnly}, false)
		if !strings.Contains(w.lastRequest().Body, "swordfish") {
			t.Error("the agent could not read a file")
		}
		if _, n := w.lastRequest().Since(task); n != 3 {
			t.Errorf("the model made %d calls, want 3", n)
		}
		if got := w.git("-C", dir, "status", "--porcelain", "--ignored"); got != "" {
			t.Errorf("the agent wrote:\n%s", got)
		}
	})
}

func TestNoTools(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		if !w.provider().Capabilities().NoTools {
			t.Skip("it has no call without tools")
		}
		w.work(provider.Request{Prompt: task, Dir: w.mkdir("empty"), Access: provider.NoTools}, canContain())
		for _, request := range w.model.Seen() {
			if len(request.Tools) > 0 {
				t.Errorf("the model was offered %v", request.Tools)
			}
		}
	})
}
