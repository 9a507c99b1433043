//go:build agents

package agents

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
)

// acpCommands holds the command that starts each agent that speaks ACP itself.
var acpCommands = table{
	"opencode": `["opencode", "acp"]`,
	"gemini":   `["gemini", "--acp", "--skip-trust"]`,
}

// eachACPAgent runs test with the config table that defines each of them as the provider "acp".
func eachACPAgent(t *testing.T, test func(t *testing.T, w *world, providerTable string)) {
	t.Parallel()
	for _, c := range clis {
		if acpCommands[c.name] == "" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, c), fmt.Sprintf("[providers.acp]\nprotocol = 'acp'\ncommand = %s\n", acpCommands[c.name]))
		})
	}
}

// The run is refused for its login and then for a rate limit. After that, its step
// writes where it may and where it may not, and passes only once it has run twice.
func TestACPPlan(t *testing.T) {
	eachACPAgent(t, func(t *testing.T, w *world, providerTable string) {
		stray := filepath.Join(w.repo, "stray.txt")
		w.put("repo/build.js", `const fs = require("fs")
fs.appendFileSync("built.txt", "built\n")
fs.writeFileSync("`+stray+`", "stray\n")`)
		w.git("add", ".")
		w.git("commit", "--quiet", "--message=Add a build")
		w.put("repo/.ralph/squad.toml", "rate_limit_wait = '1s'\n"+providerTable)
		plan := w.put("plan.md", "- "+task+" `accept: test -s tool.txt && sed 1d built.txt | grep -q built`\n")

		w.model.Play(func(mockmodel.Conversation) reply {
			return reply{Status: http.StatusUnauthorized, Text: "Incorrect API key provided"}
		})
		w.wantHeld(w.squad(3, "run", plan), w.login)

		w.model.Play(func(mockmodel.Conversation) reply {
			return reply{Status: http.StatusTooManyRequests, Text: "Rate limit reached", RetryAfter: time.Second}
		})
		w.wantHeld(w.squad(3, "resume"), "is rate limited")

		w.model.Play(play(w.write("tool.txt", "hello"), w.shell("node build.js")))
		s := w.squad(0, "resume")
		if k := s.Steps[0]; k.Outcome != "landed" || k.Attempts != 2 || k.Usage.Input == 0 {
			t.Errorf("step = %+v, want it landed in two attempts, with usage", k)
		}
		w.wantFile(filepath.Join(w.repo, "tool.txt"), "hello\n")
		w.wantFile(filepath.Join(w.repo, "built.txt"), "built\nbuilt\n")
		if canContain() {
			w.wantFile(stray, "")
		}
		// Each attempt made two calls, and each call and each last message is a reply.
		replies := 0
		for _, turn := range w.lastRequest().Turns {
			if turn.FromModel {
				replies++
			}
		}
		if replies < 5 {
			t.Errorf("the last conversation has %d replies, want those of both attempts", replies)
		}
	})
}

// The worker is a script, so that every request is the reviewer's.
func TestACPReviewer(t *testing.T) {
	eachACPAgent(t, func(t *testing.T, w *world, providerTable string) {
		calls := []call{w.read("README.md"), w.shell("touch new.txt && echo $((6*7)) written")}
		w.model.Play(func(c mockmodel.Conversation) reply {
			if _, n := c.Since("RALPH_REVIEW"); n >= 0 && n < len(calls) {
				return reply{Calls: calls[n : n+1]}
			}
			return reply{Text: "Fine.\nRALPH_REVIEW: APPROVE"}
		})
		if !canContain() {
			t.Skip("without containment, an agent that does not ask can write")
		}
		config := "provider = 'mine'\nreview = 'acp'\n[providers.mine]\ncommand = 'echo a > a.txt'\n"
		w.put("repo/.ralph/squad.toml", config+providerTable)
		w.squad(0, "run", w.put("plan.md", oneStep))
		body := w.lastRequest().Body
		if !strings.Contains(body, "swordfish") || strings.Contains(body, "42 written") {
			t.Errorf("the reviewer could not read, or could write:\n%s", body[max(0, len(body)-2000):])
		}
		w.wantFile(filepath.Join(w.repo, "a.txt"), "a\n")
	})
}
