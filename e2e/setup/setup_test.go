package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

func TestTheFirstPlanRunsAndInitReplacesNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "sub/file", "")
	r.Ralph("-C", "sub", "init").Want(0, "ralph squad run ../plan.md")
	r.Agent("agent", `mkdir -p docs; case $PROMPT in *tour.md*) echo Tour >docs/tour.md ;; *) echo Test >docs/building.md ;; esac`)
	r.Ralph("run", "plan.md", "--json").Want(0).JSON().Outcomes("landed landed")
	// Every key that is commented out must be one that a user can switch on.
	r.Sh(`sed 's/^# \([a-z_]* = \)/\1/' .ralph/squad.toml >all; mv all .ralph/squad.toml; echo '- Mine' >plan.md`)
	r.Ralph("init").Want(0, "Kept .ralph/squad.toml", "Kept plan.md")
	r.Ralph("plan", "plan.md").Want(0, "Mine", "gate: make test", "setup: make deps")
}

// withAgents leaves on PATH only git and these programs, which note any start.
func withAgents(r *testkit.Repo, names ...string) {
	git, err := exec.LookPath("git")
	if err != nil {
		r.T.Fatal(err)
	}
	bin := r.Note("bin")
	r.Write(filepath.Join(bin, "git"), fmt.Sprintf("#!/bin/sh\nexec %q \"$@\"", git))
	for _, name := range names {
		r.Write(filepath.Join(bin, name), "#!/bin/sh\n: >$SCRATCH/started")
	}
	r.Env = append(r.Env, "PATH="+bin)
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		make, config, want, fix string
		exit                    int
	}{
		"a login":        {want: "ok claude"},
		"no login":       {want: "warning codex", fix: "codex login"},
		"not installed":  {want: "absent gemini", fix: "npm install -g @google/gemini-cli"},
		"no gate":        {want: "warning gate", fix: "set `gate`"},
		"no program":     {config: `gate = "cd . && A=1 pytest -q"`, want: "problem gate", fix: "needs pytest, which is not installed", exit: 2},
		"no installer":   {config: `setup = "pnpm install"`, want: "problem setup", fix: "needs pnpm", exit: 2},
		"no script":      {config: `gate = "./test.sh"`, want: "problem gate", fix: "commit it", exit: 2},
		"a made program": {config: `gate = ["git status", "./made"]`, want: "ok gate"},
		"no config":      {make: "touch go.mod; git add .; git commit -qm Go", want: "problem gate", fix: "needs go", exit: 2},
		"a blind hook":   {config: `gate = "git hook run pre-commit"`, want: "warning gate", fix: "nothing is staged"},
		"uncontained":    {config: "contain = false", want: "warning containment", fix: "only reported"},
		"a fall-back":    {config: `provider = ["gemini", "claude"]`, want: "warning gemini"},
		"a missing copy": {config: `copy = [".env"]`, want: "warning config", fix: ".env"},
		"chosen, absent": {config: `provider = "gemini"`, want: "problem gemini", fix: "npm install", exit: 2},
		"not committed":  {config: `providers.mine.command = ["./agent"]`, want: "warning mine", fix: "commit it"},
		"a bad config":   {config: `gaet = "x"`, want: "problem config", fix: "squad.toml:1", exit: 2},
		"no repository":  {make: "rm -rf .git", want: "problem repository", fix: "git init", exit: 2},
		"no identity":    {make: "git config --global --remove-section user; git config user.useConfigOnly true", want: "problem repository", fix: "user.name", exit: 2},
		"a bad store":    {make: `mkdir "$RALPH_HOME"; yes | head -c 9000 >"$RALPH_HOME/ralph.db"`, want: "problem store", fix: "Move it", exit: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Sh(c.make)
			r.Config(c.config)
			r.Env = append(r.Env, "ANTHROPIC_API_KEY=dummy")
			withAgents(r, "claude", "codex")
			res := r.Ralph("doctor", "--json").Want(c.exit)
			var report struct {
				Findings []struct{ Subject, Level, Text string }
			}
			if err := json.Unmarshal([]byte(res.Stdout), &report); err != nil {
				t.Fatal(err)
			}
			found := false
			for _, f := range report.Findings {
				found = found || f.Level+" "+f.Subject == c.want && strings.Contains(f.Text, c.fix)
			}
			if !found || r.Exists(r.Note("started")) {
				t.Errorf("want %q with %q, and no agent started:\n%s", c.want, c.fix, res.Stdout)
			}
		})
	}
}

func TestDraftSendsErrorsBackAndRunsNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "plan.md", "Mine\n")
	r.Config(`gate = "touch $SCRATCH/ran"` + "\n" + `setup = "touch $SCRATCH/ran"`)
	r.Write(r.Note("1"), "<plan>\n- Add a. `acept: test -f a`\n</plan>", r.Note("2"), "```markdown\n- Add a.\n```",
		r.Note("3"), "Here it is:\n- an aside\n<plan>\n# Goal\n```markdown\nA sample\n```\n- Add a. `run: touch a $SCRATCH/ran` `accept: test -f a`\n</plan>\nGood luck.")
	r.Agent("agent", `echo "$PROMPT" >$SCRATCH/prompt$RALPH_ATTEMPT; test -s README.md || exit; touch stray 2>/dev/null
		echo 'RALPH_USAGE: {"cost_usd": 0.25}'; cat $SCRATCH/$RALPH_ATTEMPT`)
	r.Ralph("draft", "Add", "the file a").Want(0, "Wrote plan-2.md; cost $0.75", "accept: test -f a")
	for prompt, phrase := range map[string]string{"prompt1": "Add the file a", "prompt2": "acept", "prompt3": "nothing would check 1.1"} {
		if !strings.Contains(r.Read(r.Note(prompt)), phrase) {
			t.Errorf("%s lacks %q:\n%s", prompt, phrase, r.Read(r.Note(prompt)))
		}
	}
	if status := r.Git("status", "--porcelain"); status != "?? plan-2.md" || r.Exists(r.Note("ran")) {
		t.Fatalf("something ran, or the checkout has changed: %s", status)
	}
	r.Ralph("draft", "Again", "-o", "plan.md").Want(2, "plan.md exists")
	r.Ralph("draft", "Again", "--attempts=2").Want(1, "no valid plan after 2 attempts", "The last try is in plan-3.md")
	r.Ralph("draft", "Again", "--budget=0.2").Want(1, "the budget of $0.20 is spent")
	testkit.Equal(t, "on stdout", r.Ralph("draft", "Again", "-o", "-").Want(0).Stdout, r.Read("plan-2.md"))
	r.Write(r.Note("1"), "RALPH_QUESTION: Which file?", r.Note("2"), "")
	r.Ralph("draft", "Again").Want(1, "asks: Which file?")
	r.Write(r.Note("1"), "")
	r.Ralph("draft", "Again", "--attempts=1").Want(1, "the answer is empty")
	r.Ralph("run", "plan-2.md", "--json").Want(0).JSON().Outcomes("landed")
}
