//go:build agents

package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
)

// The JSON of a run, as the manual promises it.
type (
	spending struct {
		Cost  *float64 `json:"cost_usd"`
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		} `json:"usage"`
	}
	step struct {
		spending
		ID       string `json:"id"`
		Outcome  string `json:"outcome"`
		Attempts int    `json:"attempts"`
		Reason   string `json:"reason"`
	}
	status struct {
		spending
		Steps []step `json:"steps"`
	}
)

// start runs a plan with the world's agent and the given settings.
func (w *world) start(plan, config string, wantExit int) status {
	w.t.Helper()
	w.put("repo/.ralph/squad.toml", fmt.Sprintf("provider = %q\n%s\n", w.name, config))
	return w.squad(wantExit, "run", w.put("plan.md", plan))
}

func (w *world) squad(wantExit int, args ...string) (s status) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, ralph, slices.Concat([]string{"squad"}, args, []string{"--json"})...)
	cmd.Dir, cmd.Env = w.repo, append(w.environ(), "RALPH_HOME="+filepath.Join(w.root, "state"))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	w.t.Logf("ralph squad %s:\n%s%s", args[0], &stderr, &stdout)
	if cmd.ProcessState.ExitCode() != wantExit {
		w.t.Fatalf("ralph squad %s: %v, want exit %d", args[0], err, wantExit)
	}
	if err := json.Unmarshal(stdout.Bytes(), &s); err != nil || len(s.Steps) == 0 {
		w.t.Fatalf("no steps in its output: %v", err)
	}
	return s
}

// wantLanded checks the steps' attempts, and that the run and its steps account
// for exactly the tokens that the model billed.
func (w *world) wantLanded(s status, attempts ...int) {
	w.t.Helper()
	var got []int
	var input int
	for _, k := range s.Steps {
		got, input = append(got, k.Attempts), input+k.Usage.Input
		if k.Outcome != "landed" || k.Usage.Input == 0 {
			w.t.Errorf("step = %+v, want it landed, with usage", k)
		}
	}
	if !slices.Equal(got, attempts) {
		w.t.Errorf("attempts = %v, want %v", got, attempts)
	}
	replies := w.model.Billed()
	if u := s.Usage; u.Input != replies*mockmodel.InputTokens || u.Output != replies*mockmodel.OutputTokens || input != u.Input {
		w.t.Errorf("usage = %+v, with %d input tokens in the steps, after %d replies", u, input, replies)
	}
	if known := s.Cost != nil && *s.Cost > 0; known != w.provider().Capabilities().ReportsCost || !known && s.Cost != nil {
		w.t.Errorf("cost = %v, against the capability record", s.Cost)
	}
}

// A step tells the model what to run: "SCRIPTED-TASK run (COMMAND)".
var order = regexp.MustCompile(`# Step \S+ ` + task + ` run \((.*?)\)`)

func item(command, accept string) string {
	return fmt.Sprintf("- %s run (%s) `accept: %s`\n", task, command, accept)
}

// obey runs the command that a step's prompt names.
func (w *world) obey(c mockmodel.Conversation) reply {
	prompt, n := c.Since(task)
	if m := order.FindStringSubmatch(prompt); m != nil && n == 0 {
		return reply{Calls: []call{w.shell(m[1])}}
	}
	return reply{Text: done}
}

// The last step passes only once it has run twice.
func TestThreeStepPlan(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		w.model.Play(w.obey)
		s := w.start("# Plan\n\n## Parts\n"+item("echo a > a.txt", "test -s a.txt")+item("echo b > b.txt", "test -s b.txt")+
			"\n## Whole\n"+item("cat a.txt b.txt >> c.txt", "sed 1,2d c.txt | grep -q b"), `fanout = "workers"`, 0)
		w.wantLanded(s, 1, 1, 2)
		w.wantFile(filepath.Join(w.repo, "c.txt"), "a\nb\na\nb\n")
		if got := w.git("ls-tree", "--name-only", "main"); got != "README.md\na.txt\nb.txt\nc.txt\n" {
			t.Errorf("main holds\n%s", got)
		}
		prompts := 0
		for _, turn := range w.lastRequest().Turns {
			if !turn.FromModel {
				prompts += strings.Count(turn.Text, "# Step 2.1")
			}
		}
		if prompts != 2 {
			t.Errorf("the last conversation has %d prompts, want that of each attempt", prompts)
		}
	})
}

var oneStep = "# Plan\n\n" + item("echo a > a.txt", "test -s a.txt")

func (w *world) wantHeld(s status, reason string) {
	w.t.Helper()
	if k := s.Steps[0]; k.Attempts != 0 || !strings.Contains(k.Reason, reason) {
		w.t.Errorf("step = %+v, want no attempt used and %q in the reason", k, reason)
	}
}

func TestRefusalsUseNoAttempt(t *testing.T) {
	eachCLI(t, func(_ *testing.T, w *world) {
		w.model.Play(func(mockmodel.Conversation) reply { return reply{Status: http.StatusUnauthorized} })
		w.wantHeld(w.start(oneStep, `rate_limit_wait = "1s"`, 3), w.login)

		w.model.Play(func(mockmodel.Conversation) reply {
			return reply{Status: http.StatusTooManyRequests, RetryAfter: time.Second}
		})
		w.wantHeld(w.squad(3, "resume"), "rate limit")

		w.model.Play(w.obey)
		w.wantLanded(w.squad(0, "resume"), 1)
		w.wantFile(filepath.Join(w.repo, "a.txt"), "a\n")
	})
}

func TestClaudeTellsItsCostAtARateLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, clis[0])
	w.env["CLAUDE_CODE_MAX_RETRIES"] = "3"
	w.model.Play(func(c mockmodel.Conversation) reply {
		if _, n := c.Since(task); n > 0 {
			return reply{Status: http.StatusTooManyRequests}
		}
		return w.obey(c)
	})
	w.wantHeld(w.start(oneStep, `rate_limit_wait = "1s"`, 3), "rate limit")
	w.model.Play(w.obey)
	w.wantLanded(w.squad(0, "resume"), 1)
}

func TestNoCredentials(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		if w.key == "" {
			t.Skip("without credentials it would turn to its maker's service")
		}
		delete(w.env, w.key)
		w.wantHeld(w.start(oneStep, "", 3), w.login)
	})
}

// The worker is a script, so that every request is the reviewer's.
func TestReviewer(t *testing.T) {
	eachCLI(t, func(t *testing.T, w *world) {
		w.model.Play(func(c mockmodel.Conversation) reply {
			if _, n := c.Since("RALPH_REVIEW"); n == 0 {
				return reply{Calls: []call{w.shell("cat README.md; touch a.txt.new || echo $((6*7)) refused")}}
			}
			return reply{Text: "Fine.\nRALPH_REVIEW: APPROVE"}
		})
		w.put("repo/.ralph/squad.toml", fmt.Sprintf("provider = 'mine'\nreview = %q\nproviders.mine.command = 'echo a > a.txt'\n", w.name))
		s := w.squad(0, "run", w.put("plan.md", oneStep))
		if s.Usage.Input != 2*mockmodel.InputTokens {
			t.Errorf("usage = %+v, want that of the reviewer's two replies", s.Usage)
		}
		// Codex reads through its shell. The other reviewers have none.
		body := w.lastRequest().Body
		if ran := strings.Contains(body, "swordfish"); ran != (w.name == "codex") || ran != strings.Contains(body, "42 refused") {
			t.Errorf("the reviewer's command ran: %v; want it refused, or unable to write", ran)
		}
		w.wantFile(filepath.Join(w.repo, "a.txt"), "a\n")
	})
}

var fanoutStep = regexp.MustCompile(`(?s)<step id="(.*?)" folder="(.*?)">`)

func TestClaudeFansOutToSubagents(t *testing.T) {
	t.Parallel()
	const subtask = "SUBAGENT-WRITES "
	w := newWorld(t, clis[0])
	w.model.Play(func(c mockmodel.Conversation) reply {
		if prompt, n := c.Since(subtask); n == 0 {
			_, path, _ := strings.Cut(prompt, subtask)
			path, _, _ = strings.Cut(path, "\n")
			return reply{Calls: []call{w.write(path, "by the tool"), w.shell("echo by the shell > '" + path + ".sh'")}}
		}
		var spawn []call
		if prompt, n := c.Since("<step id="); n == 0 {
			for _, m := range fanoutStep.FindAllStringSubmatch(prompt, -1) {
				spawn = append(spawn, call{Name: "Agent", Args: table{
					"description": "step " + m[1], "subagent_type": "general-purpose", "prompt": subtask + filepath.Join(m[2], m[1]),
				}})
			}
		}
		return reply{Calls: spawn, Text: done}
	})
	ids := []string{"1.1", "1.2", "1.3"}
	plan := "# Plan\n\n"
	for _, id := range ids {
		plan += fmt.Sprintf("- Write %s. `accept-file: %[1]s`\n", id)
	}
	w.wantLanded(w.start(plan, "", 0), 1, 1, 1)
	for _, id := range ids {
		w.wantFile(filepath.Join(w.repo, id), "by the tool\n")
		w.wantFile(filepath.Join(w.repo, id+".sh"), "by the shell\n")
	}
	if got, want := w.model.Billed(), 2+2*len(ids); got != want {
		t.Errorf("%d replies, want %d: two for the one invocation and two for each subagent", got, want)
	}
}
