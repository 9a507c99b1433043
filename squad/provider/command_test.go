package provider

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestCommandIsGivenTheRequest(t *testing.T) {
	t.Parallel()
	cfg := Config{Command: []string{"agent", "-q"}, Args: []string{"-v"}, Model: "m", Effort: "high"}
	cmd := replay(t, "mine", cfg, Request{Prompt: "/do it", Access: ReadOnly}, take{}).commands[0]
	if stdin, _ := io.ReadAll(cmd.Stdin); string(stdin) != "/do it" || !slices.Equal(cmd.Args, []string{"agent", "-q", "-v"}) {
		t.Errorf("stdin = %q, args = %q", stdin, cmd.Args)
	}
	for _, entry := range []string{"RALPH_MODEL=m", "RALPH_EFFORT=high", "RALPH_ACCESS=read"} {
		if !slices.Contains(cmd.Env, entry) {
			t.Errorf("env = %q, want %s in it", cmd.Env, entry)
		}
	}
}

func TestCommandOutputAndUsage(t *testing.T) {
	t.Parallel()
	const (
		tokens = `RALPH_USAGE: {"input_tokens": 100, "output_tokens": 20}`
		paid   = `RALPH_USAGE: {"input_tokens": 100, "output_tokens": 20, "cost_usd": 0.5}`
	)
	for _, c := range []struct {
		stdout, output string
		prices         *Prices
		replies        int64
		cost           float64
	}{
		{"é\nRALPH_US", "é\nRALPH_US", nil, 0, unknown},
		{lines("a", tokens, "b"), "a\nb\n", nil, 1, unknown},
		{paid + "\r\n" + paid, "", nil, 2, 1},
		{lines(paid, tokens), "", nil, 2, unknown},
		{lines(tokens, paid), "", nil, 2, unknown},
		{lines(paid, tokens, paid), "", nil, 3, unknown},
		{lines(tokens, paid), "", &Prices{Input: 1000}, 2, 0.6},
		{`RALPH_USAGE: {"cost_usd": 0}`, "", nil, 0, 0},
		{lines(paid, `RALPH_USAGE: {"input_tokens": -100, "cost_usd": -0.5}`), "", nil, 1, 0.5},
		{"see " + paid, "see " + paid, nil, 0, unknown},
		{lines("RALPH_USAGE: much", "RALPH_QUESTION: why?"), "RALPH_QUESTION: why?\n", nil, 0, unknown},
	} {
		for _, chunk := range []int{0, 1} {
			o := replay(t, "mine", Config{Command: []string{"agent"}, Prices: c.prices}, Request{}, take{stdout: c.stdout, chunk: chunk})
			o.want(t, ok)
			wantUsage(t, o.Usage, 100*c.replies, 20*c.replies, c.cost)
			if o.Output != c.output {
				t.Errorf("%q gave the output %q, want %q", c.stdout, o.Output, c.output)
			}
		}
	}
}

func TestCommandThatFails(t *testing.T) {
	t.Parallel()
	o := replay(t, "mine", Config{Command: []string{"agent"}}, Request{}, take{
		stdout: lines(usageMark+strings.Repeat("x", 50<<20)+"end", `RALPH_USAGE: {"cost_usd": 2}`), stderr: "429 rate limit\n", code: 3,
	})
	o.want(t, failed)
	wantUsage(t, o.Usage, 0, 0, 2)
	if fmt.Sprint(o.err) != "mine exited with code 3: 429 rate limit" || len(o.Output) != maxOutput || !strings.HasSuffix(o.Output, "xend\n") {
		t.Errorf("error = %v, with %d bytes of output", o.err, len(o.Output))
	}
}
