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

func TestCommandsKeepGitAndOurVariablesBehindAnAgentsOwnGuards(t *testing.T) {
	const work = `printenv RALPH_STEP >step && git config gc.auto >>step && git add step && git commit -qm Mine && ` +
		`test -z "$MY_SECRET_TOKEN" && touch done`
	for name, guard := range map[string]func(*world){
		"codex": func(w *world) {
			w.put("home/.codex/config.toml", "shell_environment_policy.ignore_default_excludes = false\n"+
				w.content("home/.codex/config.toml"))
		},
		"gemini": func(w *world) { w.env["GITHUB_SHA"] = "1234" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, clis[slices.IndexFunc(clis, func(c cli) bool { return c.name == name })])
			w.env["MY_SECRET_TOKEN"] = "not-for-commands"
			guard(w)
			w.model.Play(play(w.shell(work)))
			w.start("- "+task+" `id: mine` `accept: test -e done`", "contain = false\nattempts = 1", 0)
			w.wantFile(filepath.Join(w.repo, "step"), "mine\n0\n")
		})
	}
}
