package provider

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// recordings holds the output of the real CLIs, and is not part of the project.
const recordings = "../../../shared/streams"

func recorded(t *testing.T, agent, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(recordings, agent, file))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRecordings(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(recordings); err != nil {
		t.Skipf("no recordings of the real CLIs: %v", err)
	}
	// Each reply of the model is 100 tokens in and 20 out. For "resume", two
	// replies came before the recording and two are in it.
	for _, c := range []struct {
		agent, name, verdict string
		replies              int64
		cost                 float64
		denied               bool
	}{
		{"claude", "success", ok, 4, 0.0032, false},
		{"claude", "denied", ok, 4, 0.0032, true},
		{"claude", "worktree_under_dot_git", ok, 4, 0.0032, true},
		{"claude", "resume", ok, 2, 0.0016, false},
		{"claude", "subagents_foreground", ok, 10, 0.008, false},
		{"claude", "subagents_background", ok, 12, 0.0096, false},
		{"claude", "sigint", failed, 1, 0.0008, false},
		{"claude", "max_turns", failed, 2, 0.0016, false},
		{"claude", "max_budget", failed, 3, 0.0024, false},
		{"claude", "resume_unknown", failed, 0, 0, false},
		{"claude", "error_401", unusable, 0, 0, false},
		{"claude", "error_429", limited, 0, 0, false},
		{"claude", "error_500", failed, 0, 0, false},

		{"codex", "success", ok, 4, unknown, false},
		{"codex", "denied", ok, 4, unknown, true},
		{"codex", "command_failed", ok, 2, unknown, false},
		{"codex", "unknown_model_warning", ok, 1, unknown, false},
		{"codex", "resume", ok, 2, unknown, false},
		{"codex", "server_down", failed, 0, unknown, false},
		{"codex", "error_401", unusable, 0, 0, false},
		{"codex", "error_429", limited, 0, 0, false},
		{"codex", "error_500", failed, 0, 0, false},

		{"opencode", "success", ok, 4, 0.0024, false},
		{"opencode", "denied_by_rule", ok, 3, 0.0018, true},
		{"opencode", "denied_stops_early", failed, 1, 0.0006, true},
		{"opencode", "resume", ok, 2, 0.0012, false},
		{"opencode", "error_401", unusable, 0, 0, false},
		{"opencode", "error_429", limited, 0, 0, false},
		{"opencode", "error_500", failed, 0, 0, false},

		{"gemini", "success", ok, 4, unknown, false},
		{"gemini", "denied", ok, 4, unknown, true},
		{"gemini", "resume", ok, 2, unknown, false},
		{"gemini", "loop_detected", failed, 4, unknown, false},
		{"gemini", "max_turns", failed, 2, unknown, false},
		{"gemini", "error_401", unusable, 0, 0, false},
		{"gemini", "error_429", limited, 0, 0, false},
		{"gemini", "error_500", failed, 0, 0, false},

		// Its tokens are in a file, which was recorded for "success" alone.
		{"copilot", "success", ok, 4, unknown, false},
		{"copilot", "denied", ok, 0, unknown, true},
		{"copilot", "subagents", ok, 0, unknown, false},
		{"copilot", "error_401", unusable, 0, 0, false},
		{"copilot", "error_429", limited, 0, 0, false},
		{"copilot", "error_500", failed, 0, 0, false},
	} {
		t.Run(c.agent+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			var codes map[string]int
			if err := json.Unmarshal([]byte(recorded(t, c.agent, "exit_codes.json")), &codes); err != nil {
				t.Fatal(err)
			}
			k := take{stdout: recorded(t, c.agent, c.name+".jsonl"), code: codes[c.name]}
			if c.agent == "copilot" && c.name == "success" {
				k.usageFile = recorded(t, c.agent, "usage_file.json")
			}
			var req Request
			if c.name == "resume" {
				req.Resume = Session{ID: "earlier", Dir: worktree, Used: Usage{InputTokens: 200, OutputTokens: 40, CostUSD: new(0.0016)}}
			}
			o := replay(t, c.agent, Config{}, req, k)
			o.want(t, c.verdict)
			wantUsage(t, o.Usage, 100*c.replies, 20*c.replies, c.cost)
			if (len(o.Denied) > 0) != c.denied {
				t.Errorf("denied = %q", o.Denied)
			}
			if c.verdict == ok && (o.Output == "" || o.Session.ID == "") {
				t.Errorf("output = %q, session = %+v", o.Output, o.Session)
			}
			if c.name == "success" && (o.Output != "All done." || len(o.tools) != 3) {
				t.Errorf("output = %q, tools = %q", o.Output, o.tools)
			}
		})
	}
}
