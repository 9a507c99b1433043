package faults

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const steeredPlan = `# Steered
- Approve me. ´id: a´ [hold]
- Reject me. ´id: b´ [hold]
- Hint at me. ´id: c´ ´accept: grep -q better c´
- Take me. ´id: d´ ´accept: grep -q mine d´
- Follow. ´id: e´ ´after: d´ ´run: echo e >>e´
`

const steeredAgent = `case $PROMPT in *"do better"*) echo better ;; *) echo plain ;; esac >$RALPH_STEP; echo done`

// steering is a command, and how to tell that it has had its effect.
type steering struct {
	args []string
	done func(r *testkit.Repo, run testkit.Run) bool
}

func isComplete(id string) func(*testkit.Repo, testkit.Run) bool {
	return func(_ *testkit.Repo, run testkit.Run) bool { return run.Step(id).State == "completed" }
}

var steerings = []steering{
	{[]string{"approve", "a"}, isComplete("a")},
	{[]string{"reject", "b", "do better"}, func(_ *testkit.Repo, run testkit.Run) bool { return run.Step("b").Attempts > 1 }},
	{[]string{"approve", "b"}, isComplete("b")},
	{[]string{"retry", "c", "--hint", "do better"}, isComplete("c")},
	{[]string{"take", "d"}, func(*testkit.Repo, testkit.Run) bool { return false }}, // it is safe to repeat
	{[]string{"submit", "d"}, isComplete("d")},
	{[]string{"undo", "a"}, func(r *testkit.Repo, _ testkit.Run) bool { return !r.Exists("a") }},
}

// TestKillWhileSteering kills each steering command at a failpoint. The person
// then resumes the run, and types the command again if it has had no effect.
func TestKillWhileSteering(t *testing.T) {
	t.Parallel()
	stride := setting(t, "RALPH_SOAK_STRIDE", 40)
	var kills atomic.Int64
	t.Cleanup(func() { t.Logf("figures: %d steering commands killed at failpoints", kills.Load()) })
	for from := 1; from <= 40; from += stride {
		t.Run(strconv.Itoa(from), func(t *testing.T) {
			t.Parallel()
			rng := seeded(t, from)
			r := testkit.New(t)
			r.Agent("agent", steeredAgent)
			run := r.Ralph("run", "--json", "--attempts=1", r.Plan(steeredPlan)).Want(1).JSON()
			for _, s := range steerings {
				cmd := r.Command(s.args...)
				cmd.Env = append(slices.Clone(cmd.Env), fmt.Sprint("RALPH_FAILPOINT=", from+rng.IntN((stride+1)/2)))
				if r.Launch(cmd).Wait().Exit == -1 {
					kills.Add(1)
					if !s.done(r, r.Ralph("resume", "--json").JSON()) {
						t.Log(r.Ralph(s.args...).Stderr)
					}
				}
				if s.args[0] == "take" {
					r.Write(filepath.Join(r.Home, "taken", run.Run, "d", "d"), "mine\n")
				}
			}
			r.Ralph("status", "--json").JSON().Outcomes("skipped landed landed landed landed landed")
			testkit.Equal(t, "the files", r.Sh("git ls-files; cat b c d e; git status --porcelain"), "README.md\nb\nc\nd\ne\nbetter\nbetter\nmine\ne")
			landed := strings.Fields(r.Git("log", "--reverse", "--format=%(trailers:key=Ralph-Step,valueonly)"))
			testkit.Equal(t, "the landed steps", strings.Join(landed, " "), "a b c d e undo")
			r.Ralph("clean", "--force").Want(0)
			testkit.Equal(t, "what is left", r.Sh("git fsck --strict --no-dangling 2>&1; git worktree list | sed 1d"), "")
		})
	}
}
