//go:build agents

package agents

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// unattended holds what follows each agent's name to have it do one task with no terminal.
var unattended = map[string]struct{ before, after string }{
	"claude":  {after: "--allowedTools=Bash -p"},
	"codex":   {before: "exec --sandbox danger-full-access"},
	"gemini":  {after: "--skip-trust --yolo -p"},
	"copilot": {after: "--allow-all-tools -p"},
}

func TestTheConversationOfATakenStepGoesOnInItsFolder(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		flags, hasCommand := unattended[w.name]
		if !hasCommand {
			t.Skip("it stays in the conversation's old folder, so take offers no command")
		}
		w.model.Play(w.obey)
		w.put("repo/.ralph/squad.toml", "provider = 'strong'\nproviders.strong.agent = '"+w.name+"'\n")
		w.squad(1, "run", "--attempts=1", w.put("plan.md", item("touch first", "false")))

		take := exec.CommandContext(t.Context(), ralph, "squad", "take", "1.1", "--json")
		take.Dir = w.repo
		take.Env = append(w.environ(), "RALPH_HOME="+filepath.Join(w.root, "state"))
		out, err := take.Output()
		var taken struct{ Dir, Conversation string }
		if err != nil || json.Unmarshal(out, &taken) != nil {
			t.Fatalf("take: %v\n%s", err, out)
		}

		w.model.Play(play(w.shell("echo mine > mine.txt")))
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		command := strings.Replace(taken.Conversation, "&& "+w.name, "&& exec "+w.name+" "+flags.before, 1)
		command += " " + flags.after + " '" + task + " more'"
		open := exec.CommandContext(ctx, "sh", "-c", command)
		open.Env = w.environ()
		out, err = open.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		w.wantFile(filepath.Join(taken.Dir, "mine.txt"), "mine\n")
		request := w.lastRequest().Body
		if !strings.Contains(request, task+" more") || !strings.Contains(request, "touch first") {
			t.Errorf("%s did not go on with the conversation", command)
		}
	})
}
