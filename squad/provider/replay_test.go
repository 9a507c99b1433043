package provider

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"testing"
)

// A take is what one start of a program prints, and how it exits.
type take struct {
	stdout, stderr string
	// usageFile is written where Copilot is told to write its usage.
	usageFile string
	code      int
	// chunk is the size of each write, if not zero.
	chunk int
}

// An outcome is all that a caller of Work saw.
type outcome struct {
	Result
	err      error
	commands []Command
	// stopped is set if the provider ended the program.
	stopped bool
	log     string
	tools   []string
	// running is the last usage that was emitted.
	running Usage
}

// replay calls a provider whose program plays the takes, one for each start.
func replay(t *testing.T, name string, cfg Config, req Request, takes ...take) outcome {
	t.Helper()
	dir := t.TempDir()
	env := map[string]string{"HOME": dir}
	for _, key := range []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME",
		"XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME",
	} {
		env[key] = ""
	}
	for key, value := range cfg.Env {
		env[key] = value
	}
	cfg.Env = env
	p, err := New(name, cfg)
	if err != nil {
		t.Fatal(err)
	}

	var o outcome
	var mu sync.Mutex
	var log strings.Builder
	req.Dir, req.TempDir = worktree, dir
	req.Emit = func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		log.WriteString(e.Text)
		if e.Tool != "" {
			o.tools = append(o.tools, e.Tool)
		}
		if e.Usage != nil {
			o.running = *e.Usage
		}
	}
	if req.Exec == nil {
		req.Exec = func(ctx context.Context, cmd Command) (int, error) {
			if o.commands = append(o.commands, cmd); len(o.commands) > len(takes) {
				t.Fatalf("start %d of the program was not expected", len(o.commands))
			}
			code := takes[len(o.commands)-1].play(t, cmd)
			o.stopped = ctx.Err() != nil
			return code, ctx.Err()
		}
	}
	o.Result, o.err = p.Work(t.Context(), req)
	o.log = log.String()
	return o
}

const worktree = "/repo/wt"

func (k take) play(t *testing.T, cmd Command) int {
	var wg sync.WaitGroup
	wg.Go(func() { k.write(t, cmd.Stderr, k.stderr) })
	k.write(t, cmd.Stdout, k.stdout)
	wg.Wait()
	for _, arg := range cmd.Args {
		if path, ok := strings.CutPrefix(arg, "--usage-output-file="); ok && k.usageFile != "" {
			if err := os.WriteFile(path, []byte(k.usageFile), 0o600); err != nil {
				t.Error(err)
			}
		}
	}
	return k.code
}

func (k take) write(t *testing.T, w io.Writer, text string) {
	size := k.chunk
	if size == 0 {
		size = 32 << 10
	}
	for ; text != ""; text = text[min(size, len(text)):] {
		if _, err := io.WriteString(w, text[:min(size, len(text))]); err != nil {
			t.Error(err)
		}
	}
}

// The verdicts, in words that read well in a table.
const (
	ok       = "ok"
	failed   = "failed"
	unusable = "unusable"
	limited  = "rate limited"
)

func (o outcome) verdict() string {
	var e *Error
	switch {
	case o.err == nil:
		return ok
	case errors.As(o.err, &e):
		return map[Failure]string{Failed: failed, Unusable: unusable, RateLimited: limited}[e.Kind]
	}
	return "unclassified"
}

func (o outcome) want(t *testing.T, verdict string) {
	t.Helper()
	if got := o.verdict(); got != verdict {
		t.Errorf("verdict = %s (%v), want %s", got, o.err, verdict)
	}
}

// unknown stands for a cost that is not known.
const unknown = -1

func wantUsage(t *testing.T, got Usage, input, output int64, cost float64) {
	t.Helper()
	dollars := float64(unknown)
	if got.CostUSD != nil {
		dollars = *got.CostUSD
	}
	if got.InputTokens != input || got.OutputTokens != output || math.Abs(dollars-cost) > 1e-9 {
		t.Errorf("usage = %d in, %d out, $%g; want %d in, %d out, $%g",
			got.InputTokens, got.OutputTokens, dollars, input, output, cost)
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }
