//go:build agents

package agents

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ralph-squad/ralph/squad/provider"
)

func TestClaudeRunsCommandsThoughTheUserHasItsSandboxOn(t *testing.T) {
	if !canContain() {
		t.Skip("without containment, the sandbox stays on")
	}
	claude := slices.IndexFunc(clis, func(c cli) bool { return c.name == "claude" })
	w := newWorld(t, clis[claude])
	w.put("home/.claude/settings.json", `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`)
	dir := w.worktree()
	w.model.Play(play(w.shell("echo ran > shell.txt")))
	w.work(provider.Request{Prompt: task, Dir: dir}, true)
	w.wantFile(filepath.Join(dir, "shell.txt"), "ran\n")
}
