package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A dialect is the least of an agent's protocol. In say, %s is a JSON string.
// A whole exchange costs 100 tokens in, 40 of them cached, and 20 out.
type dialect struct {
	begin, tool, say, end, usageFile string
	// refusal ends a conversation with an HTTP status.
	refusal func(status int) take
	// totals is set if the agent counts from the start of the conversation.
	totals bool
}

func refusalLine(format string) func(int) take {
	return func(status int) take { return take{stdout: lines(fmt.Sprintf(format, status)), code: 1} }
}

var dialects = map[string]dialect{
	"claude": {
		begin:   `{"type":"system","subtype":"init","session_id":"s1"}`,
		tool:    `{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","name":"Bash","input":{"command":"make"}}]}}`,
		say:     `{"type":"assistant","message":{"id":"m2","content":[{"type":"text","text":%s}]}}`,
		end:     `{"type":"result","subtype":"success","modelUsage":{"m":{"inputTokens":60,"cacheReadInputTokens":40,"outputTokens":20}}}`,
		refusal: refusalLine(`{"type":"result","subtype":"success","is_error":true,"api_error_status":%d,"result":"no"}`),
		totals:  true,
	},
	"codex": {
		begin:   `{"type":"thread.started","thread_id":"s1"}`,
		tool:    `{"type":"item.started","item":{"type":"command_execution","command":"make"}}`,
		say:     `{"type":"item.completed","item":{"type":"agent_message","text":%s}}`,
		end:     `{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":40,"output_tokens":20}}`,
		refusal: refusalLine(`{"type":"turn.failed","error":{"message":"unexpected status %d: no"}}`),
		totals:  true,
	},
	"opencode": {
		begin:   `{"type":"step_start","sessionID":"s1"}`,
		tool:    `{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"make"}}}}`,
		say:     `{"type":"text","part":{"text":%s}}`,
		end:     `{"type":"step_finish","part":{"reason":"stop","cost":0,"tokens":{"input":60,"output":15,"reasoning":5,"cache":{"read":40}}}}`,
		refusal: refusalLine(`{"type":"error","error":{"name":"APIError","data":{"statusCode":%d,"message":"no"}}}`),
	},
	"gemini": {
		begin: `{"type":"init","session_id":"s1"}`,
		tool:  `{"type":"tool_use","tool_name":"run_shell_command","parameters":{"command":"make"}}`,
		say:   `{"type":"message","role":"assistant","content":%s}`,
		end:   `{"type":"result","status":"success","stats":{"total_tokens":120,"input_tokens":100,"cached":40,"output_tokens":15}}`,
		refusal: func(status int) take {
			return take{stdout: lines(`{"type":"result","status":"error","error":{"message":"no"}}`), code: status % 256}
		},
	},
	"copilot": {
		begin:     `{"type":"user.message"}`,
		tool:      `{"type":"tool.execution_start","data":{"toolName":"bash","arguments":{"command":"make"}}}`,
		say:       `{"type":"assistant.message","data":{"content":%s}}`,
		end:       `{"type":"result","sessionId":"s1","exitCode":0}`,
		usageFile: `{"modelMetrics":{"m":{"usage":{"inputTokens":100,"cacheReadTokens":40,"outputTokens":20}}}}`,
		refusal:   refusalLine(`{"type":"session.error","data":{"statusCode":%d,"message":"no"}}`),
		totals:    true,
	},
}

func (d dialect) says(text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(d.say, quoted)
}

// exchange is a conversation that ends well, with the given lines inside it.
func (d dialect) exchange(inside ...string) take {
	return take{stdout: lines(slices.Concat([]string{d.begin, d.tool}, inside, []string{d.end})...), usageFile: d.usageFile}
}

func eachAgent(t *testing.T, test func(t *testing.T, name string, d dialect)) {
	t.Parallel()
	for _, name := range Builtin() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name, dialects[name])
		})
	}
}

func TestSuccessNeedsTheProtocolAndTheExitCode(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		whole := d.exchange(d.says("Fertig ✓"))
		whole.chunk, whole.stdout = 1, strings.TrimSuffix(whole.stdout, "\n")
		o := replay(t, name, Config{}, Request{}, whole)
		o.want(t, ok)
		wantUsage(t, o.Usage, 100, 20, unknown)
		wantUsage(t, o.running, 100, 20, unknown)
		if o.Output != "Fertig ✓" || o.Session.ID != "s1" || o.Session.Dir != worktree || len(o.tools) != 1 {
			t.Errorf("result = %+v, tools = %q", o.Result, o.tools)
		}
		if !strings.HasSuffix(o.log, " make\nFertig ✓\n") {
			t.Errorf("log = %q", o.log)
		}

		whole.code, whole.stderr = 137, "out of memory\n"
		o = replay(t, name, Config{}, Request{}, whole)
		o.want(t, failed)
		wantUsage(t, o.Usage, 100, 20, unknown)
		if want := name + " exited with code 137: out of memory"; fmt.Sprint(o.err) != want {
			t.Errorf("error = %v, want %s", o.err, want)
		}

		for _, stdout := range []string{"", "All done.\n", lines(d.begin, d.says("All done.")), lines(d.begin) + d.end[:len(d.end)-1]} {
			replay(t, name, Config{}, Request{}, take{stdout: stdout}).want(t, failed)
		}
	})
}

func TestRefusals(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		for status, verdict := range map[int]string{401: unusable, 429: limited, 503: limited, 529: limited, 400: failed, 500: failed} {
			k := d.refusal(status)
			k.stdout = lines(d.begin) + k.stdout
			o := replay(t, name, Config{}, Request{}, k)
			o.want(t, verdict)
			if hinted := strings.Contains(fmt.Sprint(o.err), builtin(name).login); hinted != (verdict == unusable) {
				t.Errorf("after %d the error is %v", status, o.err)
			}
			k.code = 0
			if replay(t, name, Config{}, Request{}, k).err == nil {
				t.Errorf("exit 0 hid a refusal with %d", status)
			}
		}
	})
}

func TestOrdinaryTextIsNeverARefusal(t *testing.T) {
	const talk = "unexpected status 429 Too Many Requests, rate limit exceeded, 401 Unauthorized, overloaded; try again in 5m"
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		quoted := d.says(talk + "\n" + d.refusal(429).stdout + d.refusal(401).stdout)
		k := d.exchange(quoted, talk)
		k.stderr = talk
		replay(t, name, Config{}, Request{}, k).want(t, ok)
		replay(t, name, Config{}, Request{}, take{stdout: lines(d.begin, quoted, talk), stderr: talk, code: 1}).want(t, failed)
	})
}

func TestFutileRetriesAreCutShort(t *testing.T) {
	t.Parallel()
	claudeRetry := func(status int, delay time.Duration) string {
		return fmt.Sprintf(`{"type":"system","subtype":"api_retry","error_status":%d,"retry_delay_ms":%d}`, status, delay.Milliseconds())
	}
	for name, retry := range map[string]func(int) string{
		"claude": func(status int) string { return claudeRetry(status, time.Second) },
		"codex": func(status int) string {
			return fmt.Sprintf(`{"type":"error","message":"Reconnecting... 1/5 (unexpected status %d)"}`, status)
		},
		"copilot": func(status int) string {
			return fmt.Sprintf(`{"type":"model.call_failure","data":{"statusCode":%d}}`, status)
		},
	} {
		d := dialects[name]
		for _, c := range []struct {
			why, verdict string
			events       []string
		}{
			{"a bad key", unusable, []string{retry(401), retry(401), retry(401)}},
			{"a token that is renewed before the first reply", ok, []string{retry(401), d.tool}},
			{"a token that another copy was renewing", ok, []string{retry(401), retry(401), d.tool}},
			{"no credits", unusable, []string{retry(402), retry(402), retry(402)}},
			{"a token being renewed", ok, []string{d.tool, retry(401), d.tool}},
			{"a token that was not renewed", unusable, []string{d.tool, retry(401), retry(401), retry(401)}},
			{"short limits", ok, []string{retry(429), retry(429), d.tool, retry(429), retry(429)}},
			{"a lasting limit", limited, []string{retry(429), retry(429), retry(429)}},
			{"server errors", ok, []string{retry(500), retry(500), retry(500), retry(500)}},
		} {
			t.Run(name+"/"+c.why, func(t *testing.T) {
				o := replay(t, name, Config{}, Request{}, take{stdout: lines(d.begin) + lines(c.events...) + lines(d.end)})
				if o.want(t, c.verdict); o.stopped != (c.verdict != ok) {
					t.Errorf("stopped = %v", o.stopped)
				}
			})
		}
	}
	o := replay(t, "claude", Config{}, Request{}, take{stdout: lines(claudeRetry(429, time.Hour))})
	if o.want(t, limited); !o.stopped {
		t.Error("claude was left to wait for an hour")
	}
	d := dialects["claude"]
	atWork := lines(d.tool) + strings.Repeat(lines(claudeRetry(429, 38*time.Second)), 10) + d.refusal(429).stdout
	o = replay(t, "claude", Config{}, Request{}, take{stdout: atWork, code: 1})
	if o.want(t, limited); o.stopped {
		t.Error("claude was ended before it could tell its cost")
	}
}

func TestResetTimesReachTheError(t *testing.T) {
	t.Parallel()
	start := time.Now()
	for _, c := range [][2]string{
		{"claude", lines(
			fmt.Sprintf(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`, start.Add(time.Hour).Unix()+1),
			`{"type":"assistant","error":"rate_limit"}`, `{"type":"result","is_error":true}`)},
		{"codex", `{"type":"turn.failed","error":{"message":"You've hit your usage limit. Try again in 1 hour."}}`},
		{"opencode", `{"type":"error","error":{"data":{"statusCode":429,"responseHeaders":{"retry-after":"3600"}}}}`},
		{"gemini", `{"type":"result","error":{"type":"TerminalQuotaError","message":"Your quota will reset after 0h59m60s."}}`},
		{"copilot", `{"type":"session.error","data":{"errorType":"rate_limit","message":"Please try again in 60 minutes."}}`},
	} {
		var e *Error
		o := replay(t, c[0], Config{}, Request{}, take{stdout: c[1], code: 1})
		if !errors.As(o.err, &e) || e.Kind != RateLimited ||
			e.RetryAt.Before(start.Add(time.Hour)) || e.RetryAt.After(time.Now().Add(time.Hour+time.Second)) {
			t.Errorf("%s: error = %+v, want a limit that ends in an hour", c[0], e)
		}
	}
}

func TestRetryAt(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for message, want := range map[string]time.Duration{
		"Please retry in 1.5s.":                1500 * time.Millisecond,
		"try again in 250ms":                   250 * time.Millisecond,
		"Try again in 2 days 3 hours 1 minute": 51*time.Hour + time.Minute,
		"try again at 3:04 PM.":                5*time.Hour + 5*time.Minute,
		"try again at Mar 2nd, 2026 9:59 AM":   24 * time.Hour,
		"try again later":                      0,
		"try again in 0s":                      0,
		"try again at 99:99 PM":                0,
		"try again in 99999999999999 hours":    0,
	} {
		if got := retryAt(message, now); !got.Equal(after(want, now)) {
			t.Errorf("retryAt(%q) = %v, want %v from now", message, got, want)
		}
	}
	if got := retryAfter("Sun, 01 Mar 2026 11:00:00 GMT", now); !got.Equal(now.Add(time.Hour)) {
		t.Errorf("a Retry-After date gave %v", got)
	}
}

func TestNoiseDoesNoHarm(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		o := replay(t, name, Config{}, Request{}, d.exchange(
			`{"type":"from.the.future","result":{"a":[1]},"error":7,"usage":"much"}`, `{"type":7}`, `{}`, `null`, `[1]`,
			"npm notice: an \"update", `{"type":"cut sh`, "", "\r", "\x00\xff\x1b[31m",
			`{"a":`+strings.Repeat("[", 20000), d.says("All done.")+"\r",
		))
		o.want(t, ok)
		wantUsage(t, o.Usage, 100, 20, unknown)
		if o.Output != "All done." || !strings.Contains(o.log, "npm notice") {
			t.Errorf("output = %q, log = %.300q", o.Output, o.log)
		}
	})
}

func TestHugeLines(t *testing.T) {
	const piece, ending = `é\"\\\n\u00e9 and so on`, "RALPH_QUESTION: which?"
	huge := strings.Repeat(piece, 50<<20/len(piece))
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		// The agents share the splitter, so one of them gets the full 50 MB.
		text := huge[:(maxLine/len(piece)+1)*len(piece)]
		if name == "claude" {
			text = huge
		}
		o := replay(t, name, Config{}, Request{}, d.exchange(
			strings.Repeat("x", maxLine+1), fmt.Sprintf(d.say, `"`+text+ending+`"`),
		))
		o.want(t, ok)
		wantUsage(t, o.Usage, 100, 20, unknown)
		if !strings.HasSuffix(o.Output, "é\"\\\né and so on"+ending) || len(o.Output) > maxOutput || len(o.log) > 1<<20 {
			t.Errorf("%d bytes of output and %d of log", len(o.Output), len(o.log))
		}
	})
}

func TestResumedUsageIsCountedOnce(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		first := replay(t, name, Config{}, Request{}, d.exchange())
		next := d.exchange()
		if d.totals {
			double := strings.NewReplacer(":100", ":200", ":60", ":120", ":40", ":80", ":20", ":40")
			next.stdout, next.usageFile = double.Replace(next.stdout), double.Replace(next.usageFile)
		}
		// A refused call in between must not lose the count.
		k := d.refusal(429)
		k.stdout = lines(d.begin) + k.stdout
		refused := replay(t, name, Config{}, Request{Resume: first.Session}, k)
		second := replay(t, name, Config{}, Request{Resume: refused.Session}, next)
		wantUsage(t, second.Usage, 100, 20, unknown)
		if refused.Usage.hasTokens() || second.Usage.CachedTokens != 40 {
			t.Errorf("usage = %+v, then %+v", refused.Usage, second.Usage)
		}
	})
}

func TestUsageOfAClaudeThatIsKilled(t *testing.T) {
	t.Parallel()
	block := `{"type":"assistant","parent_tool_use_id":%q,"message":{"id":%q,"usage":{"input_tokens":100,"output_tokens":20}}}`
	o := replay(t, "claude", Config{}, Request{}, take{code: 137, stdout: lines(
		fmt.Sprintf(block, "", "a"), fmt.Sprintf(block, "sub", "b"), fmt.Sprintf(block, "", "a"), fmt.Sprintf(block, "", "c"),
	)})
	wantUsage(t, o.Usage, 300, 60, unknown)
}

func TestPrices(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, d dialect) {
		for cost, prices := range map[float64]*Prices{
			(100*2 + 20*10) / 1e6:         {Input: 2, Output: 10},
			(60*2 + 40*0.5 + 20*10) / 1e6: {Input: 2, Cached: new(0.5), Output: 10},
			0:                             {},
		} {
			wantUsage(t, replay(t, name, Config{Prices: prices}, Request{}, d.exchange()).Usage, 100, 20, cost)
		}
	})
	own := take{stdout: strings.Replace(dialects["opencode"].end, `"cost":0`, `"cost":0.25`, 1)}
	wantUsage(t, replay(t, "opencode", Config{Prices: &Prices{Input: 2}}, Request{}, own).Usage, 100, 20, 0.25)
}
