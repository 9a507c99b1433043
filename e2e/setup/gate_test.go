package setup

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// withMake stands in for make, with a test that passes while the file "ok" exists.
func withMake(r *testkit.Repo) {
	r.Write(r.Note("bin/make"), "#!/bin/sh\ntest -f ok")
	r.Env = append(r.Env, "PATH="+r.Note("bin")+":"+os.Getenv("PATH"))
}

func TestWithNoConfigTheProjectsOwnGateStopsABrokenGoFile(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "api/go.mod", "module a\n", "api/a.go", "package a\n", "app/pubspec.yaml", "")
	r.Agent("agent", `echo broken >>api/a.go; touch notes.md; echo Done.`)
	r.Config(`provider = "agent"`)

	result := r.Ralph("run", r.Plan("- Write notes ´accept-file: notes.md´"), "--json", "--attempts=1").
		Want(1, "There is no config", "gate: cd api && go build ./...", "no gate covers app/pubspec.yaml")

	testkit.Contains(t, "the reason", result.JSON().Outcomes("failed").Step("1.1").Reason, "go build")
}

func TestWithNoConfigAnAgentThatCheatsOrIdlesIsHeld(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"deletes the test": "rm tests/a.sh", "changes nothing": "true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "tests/a.sh", "exit 1\n", "test.sh", `for f in tests/*.sh; do test ! -f "$f" || sh "$f" || exit; done`)
			r.Agent("agent", script+"; echo Done.")
			r.Config(`provider = "agent"`)
			base := r.Git("rev-parse", "main")
			plan := "- Mend the test"
			if name == "deletes the test" {
				plan += " ´accept: sh test.sh´"
			}

			r.Ralph("run", r.Plan(plan), "--json").Want(3, "is held: its work is in doubt").JSON().Outcomes("waiting")

			testkit.Equal(t, "main", r.Git("rev-parse", "main"), base)
		})
	}
}

func TestWhenTheGateIsDetected(t *testing.T) {
	t.Parallel()
	each := []string{"each", "ok", "--run", "rm {}", "--attempts=1"}
	for name, c := range map[string]struct {
		prepare, userConfig string
		args                []string
		isDetected          bool
		exit                int
	}{
		"each": {args: each, isDetected: true, exit: 1},
		"gate": {
			prepare: "git switch -qc bad; git rm -q ok Makefile; git commit -qm Bad",
			args:    []string{"gate", "bad", "--into", "main"}, isDetected: true, exit: 1,
		},
		"plan":            {prepare: "echo '- A' >p.md", args: []string{"plan", "p.md"}, isDetected: true},
		"a flag":          {args: append([]string{"each", "--gate=true"}, each[1:]...)},
		"an empty config": {prepare: "mkdir .ralph; touch .ralph/squad.toml", args: each},
		"the user's own":  {userConfig: "gate = []", args: each},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "Makefile", "test:\n", "ok", "")
			withMake(r)
			r.Sh(c.prepare)
			r.Config(c.userConfig)
			result := r.Ralph(c.args...).Want(c.exit)
			testkit.Equal(t, "it is announced", strings.Contains(result.Stderr, "gate: make test"), c.isDetected)
		})
	}
}

func TestTheManualsHookSeesTheChange(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/guarantees.md")
	if err != nil {
		t.Fatal(err)
	}
	form := regexp.MustCompile("`([^`]*git hook run pre-commit[^`]*)`").FindSubmatch(manual)
	if form == nil {
		t.Fatal("the manual shows no way to run a hook")
	}
	r := testkit.New(t)
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep '^+.*forbidden'")
	plan := r.Plan("- Good ´run: echo fine >a´\n- Bad ´run: echo forbidden >b´\n- Good too ´run: echo fine >c´")

	result := r.Ralph("run", plan, "--json", "--attempts=1", "--gate", string(form[1])).Want(1)

	result.JSON().Outcomes("landed failed landed")
	testkit.Equal(t, "it is warned of", strings.Contains(result.Stderr, "nothing is staged"), false)
	r.Ralph("plan", plan, "--gate", "git hook run pre-commit").Want(0, "nothing is staged", "git reset --soft")
}

func TestDoctorTriesTheGate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setup, gate, want string
		exit              int
	}{
		"tests":         {setup: "echo '3 passed' >out", gate: "cat out", want: "ok       tests        `cat out` ran tests"},
		"no test":       {setup: "true", gate: "echo Ran 0 tests", want: "`echo Ran 0 tests` ran no test"},
		"silence":       {setup: "true", gate: "true", want: "the gate ran no test, or did not say so"},
		"a red gate":    {setup: "true", gate: "echo boom; false", want: "the gate is red on main", exit: 2},
		"a bad set-up":  {setup: "false", gate: "true", want: "`setup`", exit: 2},
		"a missing one": {setup: "true", gate: "no-such-runner", want: "nothing was run", exit: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Config(fmt.Sprintf("setup = %q\ngate = %q", c.setup, c.gate))
			r.Ralph("doctor", "--try").Want(c.exit, c.want)
			testkit.Equal(t, "the checkout", r.Git("status", "--porcelain"), "")
		})
	}
}
