//go:build fleet

package fleet

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// site is a repository whose runs use one executor or the other.
type site struct {
	*testkit.Repo
	// server is nil for the local executor.
	server *testkit.Server
	fleet  *testkit.Fleet
}

// start starts a command that begins a run, and first two workers if it needs them.
func (s *site) start(args ...string) *testkit.Process {
	args = append(args, "--json")
	if s.server == nil {
		return s.Start(args...)
	}
	if s.fleet == nil {
		s.fleet = s.Fleet(s.server)
		s.fleet.Worker("one")
		s.fleet.Worker("two")
	}
	return s.Start(append(args, "--fleet")...)
}

func (s *site) run(args ...string) testkit.Result { return s.start(args...).Wait() }

// fakeClaude uses a tool, and waits. Asked for an update, it says whether it has heard of the tool.
const fakeClaude = `#!/bin/sh
prompt=$(cat)
result() { echo '{"type": "result", "subtype": "success", "result": "'"$1"'", "total_cost_usd": '$2'}'; }
case $prompt in
*"<recent_tools>grep<"*) result "Looking through the files." 0.25 ;;
*"<recent_tools>"*) result "Getting started." 0.25 ;;
*)
	echo '{"type": "assistant", "message": {"id": "1", "content": [{"type": "tool_use", "name": "Grep"}]}}'
	until [ -e "$SCRATCH/go" ]; do sleep 0.2; done
	touch a
	result "Made it." 1
esac`

var onBoth = map[string]func(t *testing.T, s *site){
	"each worker and suite has its services": func(t *testing.T, s *site) {
		count := testkit.Counter("count")
		s.Config(fmt.Sprintf("services = [%q]", testkit.Counter("serve")))
		step := "- Work ´run: " + count + " >$RALPH_STEP´ ´accept: test $(" + count + ") = 1´\n"
		s.run("run", "--attempts=1", s.Plan(step+step)).Want(0).JSON().Outcomes("landed landed")
		testkit.Equal(t, "the counts", s.Read("1.1")+s.Read("1.2"), "1\n1\n")
	},
	"a section lands as one commit": func(t *testing.T, s *site) {
		s.Agent("agent", "cp b c; echo repaired")
		plan := s.Plan("## All [together]\n1. A ´run: echo new >a´\n2. B ´run: cp a b´ ´accept: cmp a b´\n")
		s.run("run", plan, "--provider", "agent", "--gate", "test ! -e a || cmp a c").Want(0).JSON().Outcomes("landed landed landed")
		testkit.Equal(t, "the commits", s.Git("log", "--format=%s"), "All\nStart")
	},
	"steps land in order, with their cost and log": func(t *testing.T, s *site) {
		s.Agent("agent", `echo 'RALPH_USAGE: {"cost_usd": 0.25}'; ls > "$RALPH_STEP"; echo "I am $RALPH_STEP"`)
		plan := s.Plan("## A\n- One ´id: a´ ´accept: test -e a && echo checked-a´\n- Two ´id: b´ ´accept-file: b´\n" +
			"## B\n- Three ´id: c´ ´accept: grep -qx a c && grep -qx b c´")
		run := s.run("run", plan, "--gate", "test -e README.md").Want(0).JSON().Outcomes("landed landed landed")
		testkit.Equal(t, "the cost", run.KnownCostUSD, 0.75)
		log := s.Ralph("logs", "a").Want(0, "checked-a").Stdout
		testkit.Equal(t, "the times that the log has the agent's words", strings.Count(log, "I am a"), 1)
		testkit.Equal(t, "the packs that the run has left", s.Sh("ls .git/objects/pack"), "")
		testkit.Equal(t, "whether a worker is named", run.Step("a").Worker != "", s.server != nil)
	},
	"a retry goes on from the work, on the same machine": func(t *testing.T, s *site) {
		s.Agent("agent", `echo "on $MACHINE" >> tries; echo Done.`)
		plan := s.Plan(`- One ´id: a´ ´accept: test "$(wc -l < tries)" = 3´`)
		run := s.run("run", plan).Want(0).JSON()
		testkit.Equal(t, "the attempts", run.Step("a").Attempts, 3)
		testkit.Equal(t, "the machines", s.Sh("sort -u tries"), strings.TrimSpace("on "+run.Step("a").Worker))
	},
	"a failure holds back only what depends on it": func(_ *testing.T, s *site) {
		plan := s.Plan("- One ´id: a´ ´run: touch a´ ´accept: echo the-cause; false´\n- Two ´id: b´ ´run: touch b´\n" +
			"- Three ´id: c´ ´run: touch c´ ´after: a´\n- Four ´id: d´ ´run: touch stray´ ´paths: d´")
		s.run("run", plan, "--attempts=1").Want(1, "the-cause", "outside its paths").
			JSON().Outcomes("failed landed skipped failed")
	},
	"a long log arrives whole": func(t *testing.T, s *site) {
		s.run("run", s.Plan("- One ´id: a´ ´run: touch a´ ´accept: seq 100000´")).Want(0)
		testkit.Contains(t, "the log", s.Ralph("logs", "a").Stdout, "\n50000\n", "\n100000\n")
	},
	"a conflict goes back to its agent": func(t *testing.T, s *site) {
		s.Agent("agent", `touch "$SCRATCH/$RALPH_STEP"; `+testkit.Until("a")+"; "+testkit.Until("b")+`
			if [ -e list ]; then printf 'a\nb\n' > list; else echo "$RALPH_STEP" > list; fi; echo Done.`)
		plan := s.Plan("- One ´id: a´ ´accept: grep -qx a list´\n- Two ´id: b´ ´accept: grep -qx b list´")
		s.run("run", plan).Want(0).JSON().Outcomes("landed landed")
		testkit.Equal(t, "the list", s.Read("list"), "a\nb\n")
	},
	"a question waits for its answer": func(t *testing.T, s *site) {
		s.Agent("agent", `[ "$RALPH_ANSWER" ] || { echo "RALPH_QUESTION: Which?"; exit; }; echo "$RALPH_ANSWER" > a`)
		s.run("run", s.Plan("- One ´id: a´ ´accept-file: a´")).Want(3, "Which?")
		s.Ralph("answer", "a", "Blue").Want(0)
		testkit.Equal(t, "the answer", s.Read("a"), "Blue\n")
	},
	"the budget stops new work": func(_ *testing.T, s *site) {
		s.Agent("agent", `echo 'RALPH_USAGE: {"cost_usd": 2}'; touch "$RALPH_STEP"; echo Done.`)
		plan := s.Plan("1. One ´id: a´ ´accept-file: a´\n2. Two ´id: b´ ´accept-file: b´")
		s.run("run", plan, "--budget=1").Want(3).JSON().Outcomes("landed waiting")
		s.Ralph("resume", "--budget=0", "--json").Want(0).JSON().Outcomes("landed landed")
	},
	"a running step shows its log and cost, and a cancel saves its work": func(t *testing.T, s *site) {
		s.Agent("agent", `echo half > a; echo 'RALPH_USAGE: {"cost_usd": 1}'; seq 100; touch "$SCRATCH/begun"; sleep 600`)
		driver := s.start("run", s.Plan("- One ´id: a´ ´accept-file: a´"))
		s.AwaitNote("begun")
		awaitSlowly(s.Repo, "the log", func() bool { return strings.Contains(s.Ralph("logs", "a").Stdout, "\n42\n") })
		awaitSlowly(s.Repo, "the cost", func() bool { return s.Ralph("status", "--json").JSON().KnownCostUSD == 1 })
		s.Ralph("cancel", "a").Want(0)
		step := driver.Wait().JSON().Step("a")
		testkit.Equal(t, "the state", step.State, squad.StateCanceled)
		testkit.Equal(t, "the saved work", s.Git("show", step.Branch+":a"), "half")
	},
	"an interrupted run is resumed": func(t *testing.T, s *site) {
		s.Agent("agent", `touch a; [ -e "$SCRATCH/begun" ] || { touch "$SCRATCH/begun"; sleep 600; }; echo Done.`)
		driver := s.start("run", s.Plan("- One ´id: a´ ´accept-file: a´"), "--attempts=1")
		s.AwaitNote("begun")
		signal(t, driver, syscall.SIGINT)
		driver.Wait().Want(130)
		s.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed")
	},
	"a reviewer may refuse": func(_ *testing.T, s *site) {
		s.Agent("critic", `cat a; echo "RALPH_REVIEW: REJECT"`)
		s.Config(`review = "critic"`)
		s.run("run", s.Plan("- One ´id: a´ ´run: echo ugly > a´"), "--attempts=1").Want(1, "critic refused it", "ugly")
	},
	"an agent's update is written by a model, and paid for": func(t *testing.T, s *site) {
		s.Write(s.Note("claude"), fakeClaude)
		s.Env = append(s.Env, "PATH="+s.Scratch+":"+os.Getenv("PATH"))
		s.Config("progress.interval = \"1s\"\nproviders.claude.env = {ANTHROPIC_API_KEY = \"dummy\"}")
		driver := s.start("run", s.Plan("- One ´id: a´ ´accept-file: a´"), "--provider=claude")
		awaitOutput(s.Repo, driver, "Looking through the files.")
		s.Write(s.Note("go"), "")
		run := driver.Wait().Want(0).JSON().Outcomes("landed")
		testkit.Equal(t, "whether the cost has the update's", run.KnownCostUSD > 1, true)
	},
	"proof and doubts": func(t *testing.T, s *site) {
		s.Commit("Add a check", ".gitignore", "build/\n", "check.sh", "test -f feature\n")
		s.Agent("agent", `echo 'exit 0' > check.sh; mkdir -p src/build; echo 'export {}' > src/build/a.ts; echo Done.`)
		run := s.run("run", "--on-doubt=warn", s.Plan("- One ´id: a´ ´accept: sh check.sh´")).Want(0, "edited-checks", "left-out").JSON()
		testkit.Equal(t, "the proof", run.Step("a").Proof, "fixed")
		saved := "ralph/" + run.Run + "/a-try-1-left-out"
		testkit.Equal(t, "the saved files", s.Git("ls-tree", "-r", "--name-only", saved), "src/build/a.ts")
	},
	"a step that merges alone leaves the gate to the clean room": func(t *testing.T, s *site) {
		const gate = `echo "${MACHINE:-driver}" >> "$SCRATCH/gates"; test ! -e bad`
		plan := s.Plan("1. One ´id: a´ ´run: touch a´\n2. Two ´id: b´ ´run: touch bad´")
		s.run("run", plan, "--attempts=1", "--check-retries=0", "--gate", gate).Want(1, "goes to the gate").
			JSON().Outcomes("landed failed")
		testkit.Equal(t, "where the gate ran", s.Sh(`sort -u "$SCRATCH/gates"`), "driver")
	},
	"each and gate": func(_ *testing.T, s *site) {
		s.Commit("Add two", "x.txt", "x\n", "y.txt", "y\n")
		s.run("each", "*.txt", "--run", "echo more >> {}", "--accept", "grep -q more {}").Want(0).
			JSON().Outcomes("landed landed")
		for _, name := range []string{"good", "bad"} {
			s.Sh(fmt.Sprintf("git switch -qc %[1]s; touch %[1]s; git add .; git commit -qm %[1]s; git switch -q main", name))
		}
		s.run("gate", "good", "bad", "--gate", "test ! -e bad").Want(1).JSON().Outcomes("landed failed")
	},
}

func TestOnBothExecutors(t *testing.T) {
	t.Parallel()
	for executor, server := range map[string]*testkit.Server{"local": nil, "fleet": testkit.NewServer(t).Start()} {
		for name, test := range onBoth {
			t.Run(executor+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t, &site{Repo: testkit.New(t), server: server})
			})
		}
	}
}

func signal(t *testing.T, p *testkit.Process, sig syscall.Signal) {
	t.Helper()
	if err := p.Cmd.Process.Signal(sig); err != nil {
		t.Fatal(err)
	}
}
