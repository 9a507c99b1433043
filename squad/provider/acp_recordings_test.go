package provider

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// recordedACP returns a script that answers each method as a real agent last did in one
// case of its recording, and the session of that case's prompt.
func recordedACP(t *testing.T, agent, name string) (script acpScript, session string) {
	t.Helper()
	script = acpScript{}
	method := ""
	for line := range strings.Lines(recorded(t, "acp", agent+".jsonl")) {
		var entry struct {
			Case, Dir string
			Msg       json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		if entry.Dir == "note" || entry.Case != name && entry.Case != "START" {
			continue
		}
		var message struct {
			ID, Result, Error json.RawMessage
			Method            string
			Params            struct{ SessionID string }
		}
		if err := json.Unmarshal(entry.Msg, &message); err != nil {
			t.Fatal(err)
		}
		switch {
		case entry.Dir == "out" && message.ID != nil && message.Method != "":
			method = message.Method
			script[method] = nil
			session = cmp.Or(message.Params.SessionID, session)
		case entry.Dir == "out":
		case message.Method != "":
			script[method] = append(script[method], string(entry.Msg))
		case message.Error != nil:
			script[method] = append(script[method], acpError(string(message.Error)))
		default:
			script[method] = append(script[method], acpResult(string(message.Result)))
		}
	}
	return script, session
}

func TestACPRecordings(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(recordings); err != nil {
		t.Skipf("no recordings of the real agents: %v", err)
	}
	for _, c := range []struct {
		agent, name, verdict string
		replies              int64
		cost                 float64
		denied               bool
	}{
		{"claude-auto", "WRITE", ok, 4, 0.004, false},
		{"claude-auto", "RESUME", ok, 2, 0.0032, false},
		{"claude-auto", "401", unusable, 0, 0, false},
		{"claude-auto", "429", limited, 0, 0, false},
		{"claude-default-mode", "WRITE", ok, 4, 0.004, false},
		{"claude-default-mode", "DENY", ok, 2, 0.0016, true},
		{"claude-default-mode", "MCP", ok, 2, 0.0016, true},

		{"codex", "WRITE", ok, 4, unknown, false},
		{"codex", "RESUME", ok, 2, unknown, false},
		{"codex", "HANG", failed, 0, unknown, false},
		{"codex", "401", unusable, 0, 0, false},
		{"codex", "429", limited, 0, 0, false},

		{"gemini", "WRITE", ok, 4, unknown, false},
		{"gemini", "RESUME", ok, 2, unknown, false},
		{"gemini", "HANG", failed, 0, unknown, false},
		{"gemini", "401", unusable, 0, 0, false},
		{"gemini", "429", limited, 0, 0, false},

		// It counts only the last request of a turn.
		{"opencode", "WRITE", ok, 1, unknown, false},
		{"opencode", "RESUME", ok, 1, unknown, false},
		{"opencode", "DENY", failed, 1, unknown, true},
		{"opencode", "401", unusable, 0, 0, false},
		{"opencode", "429", limited, 0, 0, false},
	} {
		t.Run(c.agent+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			script, session := recordedACP(t, c.agent, c.name)
			var req Request
			if c.name == "RESUME" {
				req.Resume = Session{ID: session, Dir: worktree, Used: Usage{CostUSD: new(0.0064)}}
			}
			o := playACP(t, Config{}, req, script)
			o.want(t, c.verdict)
			wantUsage(t, o.Usage, 100*c.replies, 20*c.replies, c.cost)
			if (len(o.Denied) > 0) != c.denied || o.Session.ID != session {
				t.Errorf("denied = %q, session = %+v", o.Denied, o.Session)
			}
			if c.verdict == ok && o.Output != "All done." {
				t.Errorf("output = %q", o.Output)
			}
			if want := map[string]int{"WRITE": 3, "RESUME": 1}[c.name]; want > 0 && len(o.tools) != want {
				t.Errorf("tools = %q, want %d", o.tools, want)
			}
		})
	}
}
