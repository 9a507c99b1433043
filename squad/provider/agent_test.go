package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func commandLine(cmd Command) string { return strings.Join(slices.Concat(cmd.Env, cmd.Args), " ") }

func TestSettingsReachTheCommandLine(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		cfg := Config{
			Command: []string{"npx", "agent"}, Model: "configured", Effort: "utmost",
			Args: []string{"--mine"}, Env: map[string]string{"MINE": "1"},
		}
		extra := t.TempDir()
		req := Request{Prompt: "/clear --the prompt", Model: "chosen", ExtraDirs: []string{extra}}
		cmd := replay(t, name, cfg, req, d.exchange()).commands[0]
		line := commandLine(cmd)
		for word, want := range map[string]bool{
			" npx agent ": true, "--model=chosen": true, "--mine": true, "MINE=1": true, extra: true,
			"utmost": name != "gemini", "configured": false, "the prompt": false,
		} {
			if strings.Contains(line, word) != want {
				t.Errorf("%q in %s: want %v", word, line, want)
			}
		}
		if stdin, _ := io.ReadAll(cmd.Stdin); string(stdin) != "Task: /clear --the prompt" {
			t.Errorf("stdin = %q", stdin)
		}
		if len(cmd.Writable) == 0 || slices.ContainsFunc(cmd.Writable, func(dir string) bool { return !isDir(dir) }) {
			t.Errorf("writable = %q, want folders that exist", cmd.Writable)
		}

		cfg.Args = []string{"--model", "in-args"}
		if line := commandLine(replay(t, name, cfg, Request{}, d.exchange()).commands[0]); strings.Count(line, "--model") != 1 {
			t.Errorf("--model comes twice: %s", line)
		}
	})
}

func TestWiderPrivilegesAreForWorkersAlone(t *testing.T) {
	wide := map[string][]string{
		"claude": {"--permission-mode", "bypassPermissions"}, "codex": {"-s", "danger-full-access"},
		"opencode": {"--auto"}, "gemini": {"--approval-mode=yolo"}, "copilot": {"--allow-all-tools"},
	}
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		has := func(cfg Config, access Access) bool {
			args := replay(t, name, cfg, Request{Access: access}, d.exchange()).commands[0].Args
			return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, wide[name][len(wide[name])-1]) })
		}
		cfg := Config{Args: wide[name]}
		if byDefault, worker, reviewer := has(Config{}, Edit), has(cfg, Edit), has(cfg, ReadOnly); byDefault || !worker || reviewer {
			t.Errorf("wide by default: %v, as a worker: %v, as a reviewer: %v", byDefault, worker, reviewer)
		}
	})
}

func TestCodexSandboxIsOffOnlyWhereContainmentReplacesIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		access          Access
		env, wantedMode string
	}{
		{Edit, "", "workspace-write"},
		{ReadOnly, "", "read-only"},
		{Edit, "RALPH_CONTAINED=1 RALPH_WRITABLE=" + worktree, "danger-full-access"},
		{ReadOnly, "RALPH_CONTAINED=1 RALPH_WRITABLE=/cache", "danger-full-access"},
		{ReadOnly, "RALPH_CONTAINED=1 RALPH_WRITABLE=/cache:" + worktree, "read-only"},
	} {
		args := replay(t, "codex", Config{}, Request{Access: c.access, Env: strings.Fields(c.env)}, take{}).commands[0].Args
		if !slices.Contains(args, "--sandbox="+c.wantedMode) {
			t.Errorf("%+v: args = %q", c, args)
		}
	}
}

func TestAgentsAreToldOfWritableFolders(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	req := Request{Env: []string{"RALPH_WRITABLE=/dev/null:/dev/shm:/no/such/folder:" + cache}}
	for _, name := range []string{"claude", "codex", "opencode", "copilot"} {
		line := commandLine(replay(t, name, Config{}, req, take{}).commands[0])
		if !strings.Contains(line, cache) || strings.Contains(line, "/dev/null") ||
			strings.Contains(line, "=/dev/shm ") || strings.Contains(line, "/no/such") {
			t.Errorf("want only %s in %s", cache, line)
		}
	}
}

func TestResume(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		resumes := func(o outcome, start int) bool { return strings.Contains(commandLine(o.commands[start]), "earlier") }
		earlier := Session{ID: "earlier", Dir: worktree, Used: Usage{InputTokens: 50, OutputTokens: 10}}
		if !resumes(replay(t, name, Config{}, Request{Resume: earlier}, d.exchange()), 0) {
			t.Error("the session was not continued")
		}
		for _, req := range []Request{
			{Resume: Session{ID: "earlier", Dir: "/another/worktree"}},
			{Resume: Session{ID: "--earlier", Dir: worktree}},
			{Resume: earlier, Access: ReadOnly},
		} {
			if resumes(replay(t, name, Config{}, req, d.exchange()), 0) {
				t.Errorf("%+v was continued", req.Resume)
			}
		}

		o := replay(t, name, Config{}, Request{Resume: earlier}, take{stderr: "no such session", code: 1}, d.exchange())
		o.want(t, ok)
		wantUsage(t, o.Usage, 100, 20, unknown)
		if resumes(o, 1) || o.Session.ID != "s1" {
			t.Errorf("a lost session was not replaced: %+v", o.Session)
		}
		// Work that was begun and then failed is not quietly done twice.
		replay(t, name, Config{}, Request{Resume: earlier}, take{stdout: lines(d.begin), code: 1}).want(t, failed)
	})
}

func TestProgramsThatDoNotStart(t *testing.T) {
	t.Parallel()
	mine := Config{Command: []string{"./agent"}}
	for _, c := range []struct {
		name          string
		cfg           Config
		cause         error
		verdict, hint string
	}{
		{"codex", Config{}, &exec.Error{Name: "codex", Err: exec.ErrNotFound}, unusable, "npm install -g @openai/codex"},
		{"codex", Config{}, &exec.Error{Name: "codex", Err: fs.ErrPermission}, unusable, "chmod +x"},
		{"mine", mine, exec.ErrNotFound, unusable, "[providers.mine]"},
		{"mine", mine, &exec.Error{Name: "./agent", Err: fs.ErrPermission}, unusable, "chmod +x"},
		{"codex", Config{}, context.DeadlineExceeded, "unclassified", "deadline"},
		{"mine", mine, context.DeadlineExceeded, "unclassified", "deadline"},
	} {
		o := replay(t, c.name, c.cfg, Request{Exec: func(context.Context, Command) (int, error) { return -1, c.cause }})
		if o.want(t, c.verdict); !strings.Contains(fmt.Sprint(o.err), c.hint) {
			t.Errorf("error = %v, want %q in it", o.err, c.hint)
		}
	}
}

func TestNoToolsIsRefusedWhereItIsNotDeclared(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"codex", "mine"} {
		replay(t, name, Config{Command: []string{"agent"}}, Request{Access: NoTools}).want(t, failed)
	}
}

func TestNew(t *testing.T) {
	t.Parallel()
	for want, cfg := range map[string]Config{
		"unknown provider": {},
		"command must":     {Command: []string{""}},
		`"A=B"`:            {Env: map[string]string{"A=B": ""}},
		"zero or more":     {Prices: &Prices{Cached: new(-1.0)}},
		"must be dollars":  {Prices: &Prices{Output: math.NaN()}},
	} {
		if _, err := New("mine", cfg); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
	p, err := New("codex", Config{Command: []string{"my-codex"}, NativeFanout: new(true), Prices: &Prices{}})
	want := Capabilities{Name: "codex", Binary: "my-codex", NativeFanout: true, Resume: true, ReportsCost: true}
	if err != nil || p.Capabilities() != want {
		t.Errorf("New gave %+v, %v", p, err)
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	for program, found := range map[string]bool{"sh": true, "./in-the-worktree": true, "no-such-agent": false, "/no/such/agent": false} {
		var e *Error
		err := Check("mine", Config{Command: []string{program}})
		if found != (err == nil) || !found && (!errors.As(err, &e) || e.Kind != Unusable) {
			t.Errorf("Check of %s = %v", program, err)
		}
	}
}

func TestLoginHint(t *testing.T) {
	t.Parallel()
	env := map[string]string{"CODEX_HOME": t.TempDir(), "CODEX_API_KEY": ""}
	if found, fix := LoginHint("codex", Config{Env: env}); found || !strings.Contains(fix, "codex login") {
		t.Errorf("with no credentials: %v, %q", found, fix)
	}
	if found, _ := LoginHint("codex", Config{Env: map[string]string{"CODEX_API_KEY": "dummy"}}); !found {
		t.Error("a key was missed")
	}
	if err := os.WriteFile(filepath.Join(env["CODEX_HOME"], "auth.json"), []byte(`{"access_token":"dummy"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if found, _ := LoginHint("codex", Config{Env: env}); !found {
		t.Error("a stored login was missed")
	}
}
