package core

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestRefusals(t *testing.T) {
	t.Parallel()
	const good = "- Work ´run: touch $SCRATCH/ran´\n"
	for name, c := range map[string]struct {
		plan, setup string
		args, want  []string
	}{
		"near miss":      {plan: "# T\n\n- Work ´acept: true´\n", want: []string{"plan.md:3", "accept"}},
		"cycle":          {plan: "- A ´id: a´ ´after: b´\n- B ´id: b´ ´after: a´\n", want: []string{"plan.md:", "cycle"}},
		"no steps":       {plan: "# Only a title\n", want: []string{"plan.md", "no steps"}},
		"config key":     {setup: "mkdir .ralph; printf '\ngaet = []\n' >.ralph/squad.toml", want: []string{"squad.toml:2", "gate"}},
		"no repository":  {setup: "rm -rf .git", want: []string{"not a git repository", "git init"}},
		"no commit":      {setup: "rm -rf .git; git init -q", want: []string{"no commit yet", "git commit"}},
		"unknown branch": {args: []string{"--into", "mian"}, want: []string{`no local branch "mian"`, `"main"`}},
		"detached":       {setup: "git checkout -q --detach", want: []string{"detached", "--into"}},
		"branch ralph":   {setup: "git branch ralph", want: []string{"git branch -m ralph"}},
		"old git": {setup: `mkdir "$SCRATCH/bin"; printf '#!/bin/sh\necho git version 2.20.1\n' >"$SCRATCH/bin/git"; chmod +x "$SCRATCH/bin/git"`,
			want: []string{"2.20.1", "too old", "upgrade"}},
		"set-up":           {setup: `mkdir .ralph; echo 'setup = ["echo no network; false"]' >.ralph/squad.toml`, want: []string{"set-up", "no network"}},
		"template":         {setup: `mkdir .ralph; echo 'commit_template = "{{.Nope}}"' >.ralph/squad.toml`, want: []string{"Nope"}},
		"unknown provider": {plan: "- Work\n", args: []string{"--provider", "nobody"}, want: []string{`"nobody"`, "[providers.nobody]"}},
		"jobs":             {args: []string{"--jobs", "0"}, want: []string{"jobs must be"}},
		"empty gate":       {args: []string{"--gate", ""}, want: []string{"gate command is empty"}},
		"flag":             {args: []string{"--nope"}, want: []string{"--nope", "--help"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Sh(c.setup)
			r.Env[0] = "PATH=" + r.Note("bin") + ":" + strings.TrimPrefix(r.Env[0], "PATH=")
			if c.plan == "" {
				c.plan = good
			}
			res := r.Ralph(append([]string{"run", "--json", r.Plan(c.plan)}, c.args...)...).Want(2, c.want...)
			var answer struct{ Error string }
			if err := json.Unmarshal([]byte(res.Stdout), &answer); err != nil || answer.Error == "" {
				t.Errorf("stdout: %v\n%s", err, res.Stdout)
			}
			testkit.Equal(t, "something ran", r.Exists(r.Note("ran")), false)
		})
	}
}

func TestPlanShowsAndRunsNothing(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	plan := r.Plan("# T\n## G\n1. A ´run: touch $SCRATCH/ran´ ´accept: true´\n2. B ´accept-file: b´ [approval]\n")
	r.Ralph("plan", plan).Want(0, "2 steps, in the format ralph", "run: touch", "after: 1.1", "needs approval")
	var shown struct {
		Format string
		Steps  []map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(r.Ralph("plan", plan, "--json").Want(0).Stdout), &shown); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{"id": `"1.1"`, "title": `"A"`, "after": "[]", "accept_files": "[]", "done": "false"} {
		testkit.Equal(t, key, string(shown.Steps[0][key]), want)
	}
	r.Ralph("plan", plan, "--graph").Want(0, "flowchart")
	r.Write("printed.md", r.Ralph("plan", plan, "--print").Want(0).Stdout)
	testkit.Equal(t, "the printed plan", r.Ralph("plan", "printed.md").Stdout, r.Ralph("plan", plan).Stdout)
	r.Ralph("plan", r.Plan("- A ´paths: a/**´\n- B ´paths: a/b´\n")).Want(0, "nothing will be verified", "overlap")
	r.Ralph("plan", "missing.md").Want(2, "no plan file missing.md")
	testkit.Equal(t, "something ran", r.Exists(r.Note("ran")) || r.Exists(r.Home), false)
}

func TestStdinAndDirectory(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "sub/file", "")
	cmd := r.Command("-C", r.Dir, "-C", "sub", "run", "-")
	cmd.Dir, cmd.Stdin = r.Scratch, strings.NewReader("- Work `run: touch top`\n")
	r.Launch(cmd).Wait().Want(0)
	testkit.Equal(t, "the step ran at the top", r.Exists("top"), true)
}

func TestAReaderThatGoesAway(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Sh(testkit.Binary() + " squad run " + r.Plan("- Work ´run: "+testkit.Until("gone")+"; touch work´") + ` | { head -n 1; exec <&-; touch "$SCRATCH/gone"; }`)
	testkit.Equal(t, "landed", r.Exists("work"), true)
}

func TestDemoHelpAndVersion(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	r.Env = append(r.Env, "HOME="+r.Scratch) // git knows no user
	r.Ralph("demo").Want(0, "2 landed, 1 failed", "held back")
	r.Ralph("run", "--help").Want(0, "Examples:", "--check-timeout D")
	r.Ralph("stauts").Want(2, "ralph squad status")
	for args, want := range map[string]string{"--version": "ralph version", "completion bash": "__ralph"} {
		cmd := exec.Command(testkit.Binary(), strings.Fields(args)...)
		r.Launch(cmd).Wait().Want(0, want)
	}
}
