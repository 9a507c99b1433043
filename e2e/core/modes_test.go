package core

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// fanningAgent defines an agent that runs a script for each of its steps, in
// that step's folder, with the step in $ID. Each step costs $0.25 and 100 tokens.
func fanningAgent(r *testkit.Repo, script string) {
	r.Agent("mine", `
step() (
	ID=$1; cd "$2"; echo "$ID" >>"$SCRATCH/steps"
	echo 'RALPH_USAGE: {"input_tokens": 100, "output_tokens": 10, "cost_usd": 0.25}'
	`+script+`
)
if [ -z "$RALPH_FANOUT" ]; then echo 1 >>"$SCRATCH/calls"; echo done; step "$RALPH_STEP" .; exit; fi
grep -o '"id":"[^"]*","dir":"[^"]*"' "$RALPH_FANOUT" | cut -d'"' -f4,8 | tr '"' ' ' >"$TMPDIR/list"
wc -l <"$TMPDIR/list" | tr -d ' ' >>"$SCRATCH/calls"
while read -r id dir; do step "$id" "$dir" || exit; done <"$TMPDIR/list" >"$TMPDIR/out"
echo done; grep -v RALPH_QUESTION "$TMPDIR/out"; grep RALPH_QUESTION "$TMPDIR/out"; true`, "native_fanout = true")
}

const threeSteps = "- A ´id: a´ ´accept-file: a´\n- B ´id: b´ ´accept: grep -q ok b´ ´paths: b´\n- C ´id: c´ ´accept-file: c´"

// TestBothModes holds workers and native fan-out to the same rules.
func TestBothModes(t *testing.T) {
	t.Parallel()
	type run func(args ...string) testkit.Result
	for name, c := range map[string]struct {
		agent, plan string
		test        func(t *testing.T, r *testkit.Repo, run run, native bool)
	}{
		"all land": {agent: `echo ok >$ID`, test: func(t *testing.T, r *testkit.Repo, run run, native bool) {
			got := run().Want(0).JSON().Outcomes("landed landed landed")
			testkit.Equal(t, "calls", r.Read(r.Note("calls")), map[bool]string{true: "3\n", false: "1\n1\n1\n"}[native])
			testkit.Equal(t, "cost", *got.CostUSD, 0.75)
			testkit.Equal(t, "a step's cost", *got.Step("b").CostUSD, 0.25)
			testkit.Equal(t, "tokens", got.Usage.Input, 300)
			testkit.Equal(t, "files", fmt.Sprint(got.Step("b").FilesChanged), "[b]")
		}},
		"a failed check is retried alone": {agent: `if [ -e $ID ] || [ $ID != b ]; then echo ok; else echo bad; fi >new; mv new $ID`,
			test: func(t *testing.T, r *testkit.Repo, run run, _ bool) {
				got := run().Want(0).JSON()
				testkit.Equal(t, "attempts", got.Step("b").Attempts, 2)
				testkit.Equal(t, "cost, with the failed attempt", *got.Step("b").CostUSD, 0.5)
				testkit.Equal(t, "the retry was alone", strings.HasSuffix(r.Read(r.Note("calls")), "\n1\n"), true)
			}},
		"scope": {agent: `echo ok >$ID; touch extra-$ID`, test: func(t *testing.T, _ *testkit.Repo, run run, _ bool) {
			testkit.Contains(t, "reason", run("--attempts", "1").Want(1).JSON().Outcomes("landed failed landed").Step("b").Reason, "extra-b")
		}},
		"a crash": {agent: `echo ok >$ID; [ $ID != b ] || exit 9`, test: func(_ *testing.T, _ *testkit.Repo, run run, _ bool) {
			run("--attempts", "1").Want(1).JSON().Outcomes("landed failed landed")
		}},
		"a timeout": {agent: `echo ok >$ID; sleep 600`, test: func(t *testing.T, _ *testkit.Repo, run run, _ bool) {
			testkit.Contains(t, "reason", run("--attempts", "1", "--timeout", "300ms").Want(1).JSON().Outcomes("failed failed failed").Step("a").Reason, "timed out")
		}},
		"a skipped step": {agent: `[ -n "$RALPH_FANOUT" ] && [ $ID = b ] || echo ok >$ID`, test: func(_ *testing.T, _ *testkit.Repo, run run, _ bool) {
			run("--attempts", "1").Want(0).JSON().Outcomes("landed landed landed")
		}},
		"approval": {agent: `echo ok >$ID`, plan: " [approval]", test: func(t *testing.T, r *testkit.Repo, run run, _ bool) {
			testkit.Equal(t, "state", run().Want(3).JSON().Outcomes("landed landed waiting").Step("c").State, "input-required")
			testkit.Equal(t, "steps dispatched", r.Count("steps"), 2)
			r.Ralph("status").Want(0, "ralph squad approve c")
			r.Ralph("approve", "a").Want(2, "does not wait for approval")
			r.Ralph("approve", "c", "--json").Want(0).JSON().Outcomes("landed landed landed")
		}},
		"a question": {agent: `case $ID$PROMPT in b*Answer:\ blue*|[ac]*) echo ok >$ID ;; *) echo "RALPH_QUESTION: ${RALPH_FANOUT:+[b] }Which colour?" ;; esac`,
			test: func(t *testing.T, r *testkit.Repo, run run, _ bool) {
				testkit.Equal(t, "question", run("--attempts", "1").Want(3).JSON().Outcomes("landed waiting landed").Step("b").Question, "Which colour?")
				r.Ralph("answer", "a", "x").Want(2, "has no open question")
				r.Ralph("answer", "b", "blue", "--json").Want(0).JSON().Outcomes("landed landed landed")
			}},
		"budget": {agent: `echo ok >$ID`, plan: "\n\n## Later\n- D ´id: d´ ´accept-file: d´\n", test: func(t *testing.T, r *testkit.Repo, run run, _ bool) {
			testkit.Contains(t, "reason", run("--budget", "0.6").Want(3).JSON().Outcomes("landed landed landed waiting").Step("d").Reason, "budget", "resume --budget")
			r.Ralph("resume").Want(3)
			testkit.Equal(t, "cost", *r.Ralph("resume", "--budget", "2", "--json").Want(0).JSON().CostUSD, 1)
		}},
	} {
		for _, mode := range []string{"workers", "native"} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				r := testkit.New(t)
				fanningAgent(r, c.agent)
				c.test(t, r, func(args ...string) testkit.Result {
					return r.Ralph(append([]string{"run", "--json", "--fanout", mode, r.Plan(threeSteps + c.plan)}, args...)...)
				}, mode == "native")
			})
		}
	}
}

func TestFanoutLimits(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	fanningAgent(r, `touch $ID`)
	r.Agent("plain", "")
	r.Config("fanout_size = 2")
	plan := r.Plan("- A\n- B\n- C\n- D\n- E\n- F ´run: touch f´\n")
	r.Ralph("run", "--provider", "plain", "--fanout", "native", plan).Want(2, "no native fan-out")
	r.Ralph("run", "--provider", "mine", plan).Want(0, "6 landed")
	testkit.Equal(t, "calls", r.Sh(`sort "$SCRATCH/calls"`), "1\n2\n2")
}
