package core

import (
	"regexp"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestWhatARetryIsTold(t *testing.T) {
	t.Parallel()
	const noisy = `test -f last && exit; seq 100; echo "E   NameError: name 'x' is not defined"
seq -f "FAILED tests/test_many.py::test_that_has_a_long_name[%g]" 2000; exit 1`
	r := testkit.New(t, "noisy.sh", noisy, "shared", "start\n")
	r.Agent("mine", keepPrompt+`case $RALPH_STEP.$RALPH_ATTEMPT in
1.?.1) echo $RALPH_STEP >shared ;;
1.?.2) cp shared $SCRATCH/markers; echo "$PROMPT" >$SCRATCH/conflict; echo both >shared ;;
2.1.1) touch almost ;;
*) touch last ;;
esac; echo "Account of $RALPH_STEP"`)
	r.Ralph("run", r.Plan("# The title\n## A\n- Left\n  Text of a side.\n- Right\n  Text of a side.\n## B\n- Last ´accept: sh noisy.sh´\n")).Want(0)
	testkit.Contains(t, "the first prompt", r.Read(r.Note("1.1.1")), "The title", "attempt 1", "- 1.2: Right")
	testkit.Contains(t, "the markers", r.Read(r.Note("markers")), "<<<<<<< already landed\n", ">>>>>>> this step (1.")
	testkit.Contains(t, "the prompt for a conflict", r.Read(r.Note("conflict")), "> Text of a side.")
	retry := r.Read(r.Note("2.1.2"))
	testkit.Contains(t, "the retry's prompt", retry, "attempt 2", "NameError", "[2000]", "Account of 1.1", "Account of 1.2")
	log := regexp.MustCompile(`in the log (.*)`).FindStringSubmatch(retry)
	testkit.Contains(t, "the whole log", r.Read(log[1]), "[1000]")
}

func TestAStrongerModelTakesOver(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Write(r.Note("claude"), `#!/bin/sh
case $(cat)$* in
"# Step ask"*) said="Which database?" cost=0 ;;
*opus*) touch hard; said=done cost=2 ;;
*) touch $RALPH_STEP.tried; said=done cost=0.25 ;;
esac
echo '{"type":"result","subtype":"success","result":"'$said'","total_cost_usd":'$cost',"session_id":"s"}'
`)
	r.Config(`provider = ["cheap", "strong"]
fanout = "workers"
providers.cheap = {agent = "claude", model = "haiku", command = "$SCRATCH/claude"}
providers.strong = {agent = "claude", model = "opus", command = "$SCRATCH/claude"}`)
	plan := r.Plan("- Easy ´accept-file: 1.1.tried´\n- Hard ´accept-file: hard´\n- Ask ´id: ask´ ´accept: true´\n")
	run := r.Ralph("run", "--json", plan).Want(3).JSON().Outcomes("landed landed waiting")
	testkit.Equal(t, "question", run.Step("ask").Question, "Which database?")
	r.Ralph("status").Want(0, "cheap finished 1 step, cost $0.50; strong finished 1 step, cost $2.00")
	r.Ralph("report").Want(0, "strong finished 1 step")
}

func TestTryingChecksBeforeAnyWork(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- A ´accept: test -f a´\n- B ´accept: test -f README.md´\n- C\n- D ´accept-file: d´ ´run: touch $SCRATCH/ran´\n")
	r.Ralph("plan", "--try", "--gate", "false", plan).Want(0, "1.1  fails: the check `test -f a` exited 1",
		"1.2  passes already", "2 steps would turn a check green, and 1 would only keep it green", "the gate is red")
	testkit.Equal(t, "a worker ran", r.Exists(r.Note("ran")), false)

	r.Write(r.Note("1"), "- Add a. `accept: true`\n", r.Note("2"), "- Add a. `accept: test -f a`\n")
	r.Agent("mine", `echo "$PROMPT" >$SCRATCH/prompt; cat $SCRATCH/$RALPH_ATTEMPT`)
	r.Ralph("draft", "--try", "-o", "-", "Add a").Want(0, "test -f a")
	testkit.Contains(t, "prompt", r.Read(r.Note("prompt")), "the checks of 1.1 pass before any work is done")
	r.Write(r.Note("2"), "- No check\n")
	r.Config("try_drafts = true")
	r.Ralph("draft", "--attempts=2", "-o", "-", "Add a").Want(0, "`accept: true`", "1.1 pass already")
	r.Write(r.Note("1"), "- Add a. `accept: touch $SCRATCH/ran`\n")
	r.Ralph("draft", "--try=false", "-o", "-", "Add a").Want(0)
	testkit.Equal(t, "a check ran", r.Exists(r.Note("ran")), false)
}
