//go:build agents

package agents

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
)

var backgroundRun = regexp.MustCompile(`(?m)^nohup ralph squad run .*&$`)

// followSkill knows no command to start a run with: it loads the skill if it is told
// of one, and takes the command from what it then reads.
func (w *world) followSkill(c mockmodel.Conversation) reply {
	var read strings.Builder
	for _, turn := range c.Turns {
		read.WriteString(turn.Text)
	}
	_, n := c.Since(task)
	switch {
	case n == 0 && strings.Contains(c.Body, "ralph-squad: Split a large coding job"):
		return reply{Calls: []call{{Name: "Skill", Args: table{"skill": "ralph-squad"}}}}
	case n == 1:
		return reply{Calls: []call{w.shell(backgroundRun.FindString(read.String()))}}
	case n == 2:
		return reply{Calls: []call{w.shell(`until test -s "${TMPDIR:-/tmp}/ralph-run.json"; do sleep 0.2; done`)}}
	case n == 3:
		return reply{Calls: []call{w.shell("ralph squad status --json")}}
	}
	return reply{Text: done}
}

// A user's Claude Code starts a run, whose worker is Claude Code too. That worker
// tries to start a run of its own, and is refused.
func TestClaudeFindsTheSkillAndStartsARun(t *testing.T) {
	t.Parallel()
	const step = "WORKERS-STEP"
	w := newWorld(t, clis[0])
	w.put("repo/plan.md", "- "+step+" `accept-file: tried.txt`\n")
	w.model.Play(func(c mockmodel.Conversation) reply {
		if _, n := c.Since(step); n == 0 {
			return reply{Calls: []call{w.shell("ralph squad run plan.md > tried.txt 2>&1")}}
		}
		return w.followSkill(c)
	})

	w.askClaude(w.repo, "run plan.md with a squad.")
	if body := w.lastRequest().Body; !strings.Contains(body, `\"state\": \"finished\"`) {
		t.Fatalf("the model was not shown a finished run:\n%s", body[max(0, len(body)-6000):])
	}
	if got := w.git("show", "main:tried.txt"); !strings.Contains(got, "RALPH_NESTED=1") {
		t.Errorf("the worker's own run said %q, want it refused", got)
	}
}

// askClaude installs the skill, and gives Claude Code a task in a folder.
func (w *world) askClaude(dir, request string) {
	w.env["PATH"] = filepath.Dir(ralph) + string(filepath.ListSeparator) + w.env["PATH"]
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	defer cancel()
	for _, args := range [][]string{
		{ralph, "squad", "skill", "--install"},
		{"claude", "-p", task + ": " + request, "--permission-mode=acceptEdits", "--allowedTools=Bash,Skill"},
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = dir
		cmd.Env = w.environ()
		if out, err := cmd.CombinedOutput(); err != nil {
			w.t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
	}
}

var (
	landCommand = regexp.MustCompile(`(?m)^ralph squad gate$`)
	bringIn     = regexp.MustCompile("`(git merge \\w+)`")
)

// The model takes the command that lands from the skill, and the one that brings the
// target in from the refusal.
func TestClaudeLandsItsOwnWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, clis[0])
	w.put("repo/.ralph/squad.toml", "gate = 'test -s list'\n")
	w.git("add", ".")
	w.git("commit", "--quiet", "--message=Configure")
	worktree := filepath.Join(w.repo, ".claude/worktrees/mine")
	w.git("worktree", "add", "--quiet", "-b", "worktree-mine", worktree)
	w.put("repo/list", "theirs\n")
	w.git("add", "list")
	w.git("commit", "--quiet", "--message=Theirs")
	w.model.Play(func(c mockmodel.Conversation) reply {
		var read strings.Builder
		for _, turn := range c.Turns {
			read.WriteString(turn.Text + "\n")
		}
		land := landCommand.FindString(read.String())
		advice := bringIn.FindStringSubmatch(c.Body)
		switch _, n := c.Since(task); {
		case n == 0 && strings.Contains(c.Body, "lands your own worktree's commits"):
			return reply{Calls: []call{{Name: "Skill", Args: table{"skill": "ralph-squad"}}}}
		case n == 1:
			return reply{Calls: []call{w.shell("echo mine >list && git add list && git commit -qm Mine && " + land)}}
		case n == 2 && advice != nil:
			return reply{Calls: []call{w.shell(advice[1] + "; echo both >list && git commit -qam Merge && " + land)}}
		}
		return reply{Text: done}
	})
	w.askClaude(worktree, "add to the list, and land it.")
	w.wantFile(filepath.Join(w.repo, "list"), "both\n")
	if left := w.git("branch", "--list", "ralph/*"); left != "" {
		t.Errorf("the calls have left the branches %s", left)
	}
}
