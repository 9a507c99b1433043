package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
)

const acpToolCall = `{"sessionUpdate":"tool_call","toolCallId":"t1","kind":"execute","title":"make secret"}`

func turn(lines ...string) acpScript { return acpScript{"session/prompt": lines} }

func acpCost(amount float64, currency string) string {
	return acpUpdate(fmt.Sprintf(`{"sessionUpdate":"usage_update","used":9,"size":99,"cost":{"amount":%g,"currency":%q}}`, amount, currency))
}

func TestACPTurn(t *testing.T) {
	t.Parallel()
	o := playACP(t, Config{}, Request{Prompt: "/do it"}, turn(
		"npm notice", `{"cut sh`, acpUpdate(`{"sessionUpdate":"from_the_future"}`), `{"jsonrpc":"2.0","method":"_own/news"}`,
		acpSays("First I build."), acpUpdate(acpToolCall), acpSays("All "), acpSays("done."),
		strings.Replace(acpSays("A subagent speaks."), "s1", "s2", 1),
		acpCost(0.25, "USD"),
		acpResult(`{"stopReason":"end_turn","usage":{"inputTokens":100,"outputTokens":20,"totalTokens":120}}`),
	))
	o.want(t, ok)
	wantUsage(t, o.Usage, 100, 20, 0.25)
	o.wantHeard(t, `"Task: /do it"`, `"cwd":"/repo/wt"`, `"mcpServers":[]`)
	if o.Output != "All done." || o.Session.ID != "s1" || !slices.Equal(o.tools, []string{"execute"}) {
		t.Errorf("result = %+v, tools = %q", o.Result, o.tools)
	}
	if !strings.Contains(o.log, "npm notice\n") || !strings.HasSuffix(o.log, "> execute make secret\nAll done.\n") {
		t.Errorf("log = %q", o.log)
	}
}

func TestACPServesNoFilesAndNoTerminals(t *testing.T) {
	t.Parallel()
	o := playACP(t, Config{}, Request{}, turn(
		acpAsks("fs/write_text_file", `{"sessionId":"s1","path":"/repo/wt/a","content":""}`),
		acpAsks("fs/read_text_file", `{"sessionId":"s1","path":"/repo/wt/a"}`),
		acpAsks("terminal/create", `{"sessionId":"s1","command":"true"}`),
		acpAsks("cursor/ask_question", `{}`),
		acpSays("Done."), acpEndTurn,
	))
	o.want(t, ok)
	greeting, _, _ := strings.Cut(o.heard, "\n")
	if strings.Contains(greeting, "true") || strings.Count(o.heard, "-32601") != 4 {
		t.Errorf("the agent heard\n%s", o.heard)
	}
}

func acpAsksPermission(tool string, kinds ...string) string {
	var options []string
	for _, kind := range kinds {
		options = append(options, fmt.Sprintf(`{"optionId":"id-%s","name":"Allow","kind":%[1]q}`, kind))
	}
	params := fmt.Sprintf(`{"sessionId":"s1","toolCall":{"toolCallId":"t1"%s},"options":[%s]}`, tool, strings.Join(options, ","))
	return acpAsks("session/request_permission", params)
}

func TestACPPermissions(t *testing.T) {
	t.Parallel()
	at := func(kind, path string) string { return fmt.Sprintf(`,"kind":%q,"locations":[{"path":%q}]`, kind, path) }
	contained := Request{Env: []string{"RALPH_CONTAINED=1", "RALPH_WRITABLE=/repo/wt"}}
	review := Request{Access: ReadOnly}
	for _, c := range []struct {
		tool    string
		req     Request
		allowed bool
	}{
		{`,"kind":"execute"`, Request{}, true},
		{at("edit", "/repo/wt/a"), Request{}, true},
		{at("delete", "a/b"), Request{}, true},
		{at("edit", "/repo/wt2/a"), Request{}, false},
		{at("edit", "/repo/wt2/a"), contained, false},
		{at("edit", "/repo/wt2/a"), Request{ExtraDirs: []string{"/repo/wt2"}}, true},
		{at("move", "../a"), Request{}, false},
		{at("read", "/repo/wt2/a"), Request{}, true},
		{at("other", "/repo/wt2/a"), Request{}, false},
		{at("other", "/repo/wt2/a"), contained, true},
		{`,"kind":"other"`, contained, false},
		{`,"kind":"fetch"`, Request{}, false},
		{`,"kind":"switch_mode"`, Request{}, false},
		{"", Request{}, true},
		{`,"kind":"search"`, review, true},
		{`,"kind":"execute"`, review, false},
		{at("edit", "/repo/wt/a"), review, false},
		{"", review, false},
	} {
		ask := acpAsksPermission(c.tool, "reject_always", "allow_always", "reject_once", "allow_once")
		o := playACP(t, Config{}, c.req, turn(ask, acpSays("Done."), acpEndTurn))
		o.want(t, ok)
		want := map[bool]string{true: "id-allow_once", false: "id-reject_once"}[c.allowed]
		if !strings.Contains(o.heard, want) || (len(o.Denied) == 0) != c.allowed {
			t.Errorf("%s with %+v: want %s, denied %q, heard\n%s", c.tool, c.req, want, o.Denied, o.heard)
		}
	}

	announced := acpUpdate(`{"sessionUpdate":"tool_call","toolCallId":"t1","kind":"fetch","title":"a page"}`)
	o := playACP(t, Config{}, Request{}, turn(announced, acpAsksPermission("", "allow_once"), acpEndTurn))
	o.wantHeard(t, `"outcome":"cancelled"`)
	o.wantError(t, failed, "not allowed")
	if !slices.Equal(o.Denied, []string{"fetch: a page"}) {
		t.Errorf("denied = %q", o.Denied)
	}
}

func TestACPEndTurnAloneIsNoSuccess(t *testing.T) {
	t.Parallel()
	playACP(t, Config{}, Request{}, turn(acpEndTurn)).wantError(t, failed, "no message")
	playACP(t, Config{}, Request{}, turn(acpUpdate(acpToolCall), acpEndTurn)).want(t, ok)
	for _, reason := range []string{"max_tokens", "max_turn_requests", "refusal", "cancelled", "new_reason"} {
		o := playACP(t, Config{}, Request{}, turn(acpSays("Done."), acpResult(`{"stopReason":"`+reason+`"}`)))
		o.wantError(t, failed, reason)
	}
}

func TestACPErrorThatComesAsAMessage(t *testing.T) {
	t.Parallel()
	withUsage := acpResult(`{"stopReason":"end_turn","usage":{"inputTokens":100,"outputTokens":20,"totalTokens":120}}`)
	for message, verdict := range map[string]string{
		"Error: Authentication failed (HTTP 401).":        unusable,
		"Error: retried 5 times. Last error: 429 go away": limited,
		"Error: 400 a bad request":                        failed,
	} {
		playACP(t, Config{}, Request{}, turn(acpSays("Info: Retrying..."), acpSays(message), acpEndTurn)).want(t, verdict)
		playACP(t, Config{}, Request{}, turn(acpSays(message), acpUpdate(acpToolCall), acpEndTurn)).want(t, ok)

		afterWork := turn(acpUpdate(acpToolCall), acpSays(message), withUsage)
		playACP(t, Config{}, Request{}, afterWork).want(t, ok)
		afterWork["initialize"] = []string{acpResult(`{"protocolVersion":1,"agentInfo":{"name":"Copilot","version":"1"}}`)}
		playACP(t, Config{}, Request{}, afterWork).want(t, verdict)
	}
	stopped := turn(acpAsksPermission(`,"kind":"fetch"`, "reject_once"), acpSays("Info: Operation cancelled by user"), withUsage)
	playACP(t, Config{}, Request{}, stopped).wantError(t, failed, "not allowed")
}

func TestACPErrors(t *testing.T) {
	t.Parallel()
	for err, want := range map[string][2]string{
		`{"code":-32000,"message":"Authentication required"}`:                       {unusable, saysLogin},
		`{"code":-32603,"message":"Internal error: Incorrect API key provided"}`:    {unusable, saysLogin},
		`{"code":402,"message":"no"}`:                                               {unusable, saysFunds},
		`{"code":-32603,"message":"no","data":{"errorKind":"account_on_hold"}}`:     {unusable, saysAccess},
		`{"code":-32603,"message":"Internal error","data":"Rate limit reached"}`:    {limited, "Rate limit reached"},
		`{"code":-32603,"message":"Internal error","data":{"details":"HTTP 529"}}`:  {limited, "529"},
		`{"code":-32603,"message":"a syntax error on line 429","data":{"error":7}}`: {failed, "line 429"},
	} {
		playACP(t, Config{}, Request{}, turn(acpError(err))).wantError(t, want[0], want[1])
	}
	playACP(t, Config{}, Request{}, turn(acpSays("I fixed error 429, the rate limit."), acpEndTurn)).want(t, ok)

	o := playACP(t, Config{}, Request{}, acpScript{
		"initialize":  {acpResult(`{"protocolVersion":1,"authMethods":[{"id":"a","name":"A","description":"Run agent login"}]}`)},
		"session/new": {acpError(`{"code":-32000,"message":"Authentication required"}`)},
	})
	o.wantError(t, unusable, saysLogin, "Run agent login")
	wantUsage(t, o.Usage, 0, 0, 0)

	newer := acpScript{"initialize": {acpResult(`{"protocolVersion":2}`)}}
	playACP(t, Config{}, Request{}, newer).wantError(t, unusable, "version 2")
}

func TestACPProgramThatEnds(t *testing.T) {
	t.Parallel()
	t.Run("in its turn", func(t *testing.T) {
		t.Parallel()
		o := playACP(t, Config{}, Request{}, turn(acpSays("Half"), acpCost(0.5, "USD"), exitNow))
		o.wantError(t, failed, "code 9", "out of memory")
		wantUsage(t, o.Usage, 0, 0, 0.5)
		if o.Session.ID != "s1" || o.ExitCode != 9 {
			t.Errorf("result = %+v", o.Result)
		}
	})
	t.Run("at once", func(t *testing.T) {
		t.Parallel()
		playACP(t, Config{}, Request{}, acpScript{"initialize": {exitNow}}).wantError(t, failed, "ACP mode", "out of memory")
	})
	t.Run("right after its answer", func(t *testing.T) {
		t.Parallel()
		for range 20 {
			playACP(t, Config{}, Request{}, turn(acpSays("Done."), acpEndTurn, exitNow)).want(t, ok)
		}
	})
	t.Run("never", func(t *testing.T) {
		t.Parallel()
		lingers := func(ctx context.Context, cmd Command) (int, error) {
			new(acpOutcome).serve(turn(acpSays("Done."), acpEndTurn), cmd)
			<-ctx.Done()
			return 143, context.Cause(ctx)
		}
		o := replay(t, "mine", acpConfig(Config{}), Request{Exec: lingers})
		if o.err != nil || o.ExitCode != 0 {
			t.Errorf("result = %+v, %v", o.Result, o.err)
		}
	})
	t.Run("because it is missing", func(t *testing.T) {
		t.Parallel()
		missing := func(context.Context, Command) (int, error) { return -1, exec.ErrNotFound }
		replay(t, "mine", acpConfig(Config{}), Request{Exec: missing}).wantError(t, unusable, "cannot find the program")
	})
	t.Run("because the call is ended", func(t *testing.T) {
		t.Parallel()
		timedOut := errors.New("timed out")
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		silent := func(ctx context.Context, cmd Command) (int, error) {
			_, _ = io.CopyN(io.Discard, cmd.Stdin, 1)
			cancel(timedOut)
			<-ctx.Done()
			return 143, context.Cause(ctx)
		}
		_, err := newACPAgent("mine", acpConfig(Config{})).Work(ctx, Request{Exec: silent})
		if !errors.Is(err, timedOut) {
			t.Errorf("error = %v", err)
		}
	})
}

func TestACPResume(t *testing.T) {
	t.Parallel()
	const (
		loads   = `{"loadSession":true}`
		resumes = `{"loadSession":true,"sessionCapabilities":{"resume":{}}}`
	)
	// More updates than the library's queue holds.
	history := append(slices.Repeat([]string{acpSays("Old."), acpUpdate(acpToolCall)}, 600), acpResult("null"))
	lost := []string{acpError(`{"code":-32002,"message":"Resource not found"}`)}
	for _, c := range []struct {
		can, dir string
		answer   []string
		methods  string
		cost     float64
	}{
		{resumes, worktree, []string{acpResult("{}")}, "session/resume", 0.25},
		{loads, worktree, history, "session/load", 0.25},
		{resumes, worktree, lost, "session/resume initialize session/new", 1},
		{resumes, "/repo/other", nil, "session/new", 1},
		{`{}`, worktree, nil, "session/new", 1},
	} {
		earlier := Session{ID: "s1", Dir: c.dir, Used: Usage{CostUSD: new(0.75)}}
		o := playACP(t, Config{}, Request{Resume: earlier}, acpScript{
			"initialize":     {acpResult(`{"protocolVersion":1,"agentCapabilities":` + c.can + `}`)},
			"session/resume": c.answer,
			"session/load":   c.answer,
			"session/prompt": {acpSays("New."), acpCost(1, "USD"), acpEndTurn},
		})
		o.want(t, ok)
		wantUsage(t, o.Usage, 0, 0, c.cost)
		wantUsage(t, o.Session.Used, 0, 0, 1)
		if got := strings.Join(o.methods, " "); got != "initialize "+c.methods+" session/prompt" {
			t.Errorf("methods = %s, want %s", got, c.methods)
		}
		if o.Output != "New." || len(o.tools) > 0 {
			t.Errorf("output = %q, tools = %d", o.Output, len(o.tools))
		}
	}
}

func TestACPSettings(t *testing.T) {
	t.Parallel()
	agent := func(session string) acpScript {
		return acpScript{
			"session/new":               {acpResult(`{"sessionId":"s1",` + session + `}`)},
			"session/set_mode":          {acpResult("{}")},
			"session/set_config_option": {acpResult(`{"configOptions":[]}`)},
			"session/prompt":            {acpSays("Done."), acpEndTurn},
		}
	}
	option := func(category, a, b string) string {
		return fmt.Sprintf(`{"id":"the-%s","name":"N","category":%[1]q,"type":"select","currentValue":%[2]q,`+
			`"options":[{"value":%[2]q,"name":"A"},{"value":%[3]q,"name":"B"}]}`, category, a, b)
	}
	withModes := agent(`"modes":{"currentModeId":"auto","availableModes":[{"id":"yolo","name":"Y"},{"id":"default","name":"D"}]}`)
	withOptions := agent(`"configOptions":[` + option("mode", "build", "plan") + "," + option("model", "small", "large") + "," +
		option("thought_level", "low", "high") + "]")

	playACP(t, Config{Mode: "yolo"}, Request{}, withModes).wantHeard(t, `"modeId":"yolo"`)
	playACP(t, Config{Mode: "yolo"}, Request{Access: ReadOnly}, withModes).wantHeard(t, `"modeId":"default"`)
	playACP(t, Config{}, Request{Access: ReadOnly}, withOptions).wantHeard(t, `"value":"plan"`)
	playACP(t, Config{Mode: "yoloo"}, Request{}, withModes).wantError(t, unusable, `no mode "yoloo"`, "yolo", "default")
	playACP(t, Config{Effort: "max"}, Request{}, withOptions).wantError(t, unusable, `no effort "max"`, "high")
	playACP(t, Config{Mode: "build", Model: "small", Effort: "high"}, Request{Model: "large"}, withOptions).
		wantHeard(t, `"value":"build"`, `"value":"large"`, `"value":"high"`)
	playACP(t, Config{Model: "large"}, Request{}, withModes).wantError(t, unusable, saysModel)
	playACP(t, Config{}, Request{Model: "large"}, withModes).wantError(t, failed, `"large"`)

	withModes["session/set_mode"] = []string{acpError(`{"code":-32603,"message":"not in an untrusted folder"}`)}
	playACP(t, Config{Mode: "yolo"}, Request{}, withModes).wantError(t, unusable, `refuses the mode "yolo"`, "untrusted")

	for _, cfg := range []Config{{Protocol: "acp"}, {Protocol: "mcp", Command: []string{"a"}}, {Mode: "yolo"}} {
		if _, err := New("gemini", cfg); err == nil {
			t.Errorf("%+v was accepted", cfg)
		}
	}
}

func TestACPUsage(t *testing.T) {
	t.Parallel()
	for _, reported := range []acp.Usage{
		{InputTokens: 100, OutputTokens: 20, TotalTokens: 120},
		{InputTokens: 50, OutputTokens: 20, TotalTokens: 120, CachedWriteTokens: new(int64(10))},
		{InputTokens: 60, OutputTokens: 20, TotalTokens: 120, ThoughtTokens: new(int64(5))},
		{InputTokens: 100, OutputTokens: 15, TotalTokens: 120, ThoughtTokens: new(int64(5))},
		{InputTokens: 60, OutputTokens: 15, TotalTokens: 120, ThoughtTokens: new(int64(5))},
	} {
		reported.CachedReadTokens = new(int64(40))
		if got := acpTokens(reported); got != (Usage{InputTokens: 100, CachedTokens: 40, OutputTokens: 20}) {
			t.Errorf("%+v gave %+v", reported, got)
		}
	}
	inCredits := turn(acpSays("Done."), acpCost(3, "credits"),
		acpResult(`{"stopReason":"end_turn","usage":{"inputTokens":100,"outputTokens":20,"totalTokens":120}}`))
	wantUsage(t, playACP(t, Config{}, Request{}, inCredits).Usage, 100, 20, unknown)
	wantUsage(t, playACP(t, Config{Prices: &Prices{Input: 1000}}, Request{}, inCredits).Usage, 100, 20, 0.1)
}

func TestACPAgentMayWriteItsOwnFolder(t *testing.T) {
	t.Parallel()
	for command, folder := range map[string]string{
		"/usr/bin/droid exec --output-format acp": "/.factory",
		"npx -y @qwen-code/qwen-code@1.2 --acp":   "/.qwen",
		"gemini --acp":                            "/.gemini",
	} {
		o := playACP(t, Config{Command: strings.Fields(command)}, Request{}, turn(acpSays("Done."), acpEndTurn))
		if got := o.commands[0].Writable; len(got) != 1 || !strings.HasSuffix(got[0], folder) {
			t.Errorf("%s may write %q, want %s", command, got, folder)
		}
	}
}
