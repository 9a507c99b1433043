package control

import (
	"cmp"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/config"
)

// conversationCommand returns a shell command that opens, in a person's folder, the
// conversation that a built-in agent had about an attempt. It is empty if there is none.
//
// Left to themselves, most agents go back to the conversation's old folder, which
// may by now be another step's worktree. opencode cannot be told otherwise.
func conversationCommand(cfg config.Config, attempt sched.Attempt, folder string) string {
	if attempt.Session.ID == "" {
		return ""
	}
	dir := text.Quote(folder)
	id := text.Quote(attempt.Session.ID)
	var open string
	switch cmp.Or(cfg.Providers[attempt.Provider].Agent, attempt.Provider) {
	case "claude":
		open = "claude --resume " + id
	case "codex":
		open = "codex --cd . resume " + id
	case "copilot":
		open = "copilot -C . --resume " + id
	case "gemini":
		// Its --resume finds only the conversations of the current folder.
		idStart := fmt.Sprintf("%.8s", attempt.Session.ID)
		open = "gemini --session-file ~/.gemini/tmp/*/chats/session-*-" + text.Quote(idStart) + ".jsonl"
	default:
		return ""
	}
	return "cd " + dir + " && " + open
}
