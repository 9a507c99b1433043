package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

const key = "sk-live-0123456789"

// withKey returns a repository whose worktrees are given a key, and in which doubts only warn.
func withKey(t *testing.T, files ...string) *testkit.Repo {
	r := testkit.New(t, append(files, ".gitignore", ".env\n")...)
	r.Write(".env", "API_KEY="+key+"\n")
	r.Config(`copy = [".env"]` + "\n" + `on_doubt = "warn"`)
	return r
}

func keyIsOnMain(r *testkit.Repo) bool {
	return strings.Contains(r.Git("log", "-p", "-m", "main"), key)
}

func TestAnAgentGetsOneChanceToTakeASecretOut(t *testing.T) {
	t.Parallel()
	r := withKey(t)
	r.Agent("mine", keepPrompt+`{ echo "# Copy this"; cat .env; } >example-$RALPH_STEP
		[ $RALPH_STEP.$RALPH_ATTEMPT != 1.1.2 ] || echo API_KEY= >example-1.1; echo done`)
	run := r.Ralph("run", "--json", "--attempts=1", r.Plan("- Learns\n- Insists\n")).Want(3).JSON().Outcomes("landed waiting")

	testkit.Contains(t, "the prompt", r.Read(r.Note("1.1.2")), "a value of .env in example-1.1:2")
	testkit.Equal(t, "attempts", run.Step("1.2").Attempts, 2)
	testkit.Equal(t, "the doubt", run.Step("1.2").Doubts[0],
		squad.Doubt{Kind: squad.DoubtSecret, Text: "it adds a value of .env in example-1.2"})
	for _, view := range []string{"status", "evidence 1.2", "report", "report --html", "report --junit"} {
		shown := r.Ralph(strings.Fields(view)...)
		testkit.Contains(t, view, shown.Stdout, "secret", "it adds a value of .env")
		testkit.Equal(t, view+" shows the key", strings.Contains(shown.Stdout, key), false)
	}
	testkit.Equal(t, "the key is on main", keyIsOnMain(r), false)
	r.Ralph("approve", "1.2").Want(0)
	testkit.Equal(t, "the approved key is on main", keyIsOnMain(r), true)
}

func TestASecretLandsOnlyAfterApproval(t *testing.T) {
	t.Parallel()
	const paste = "sed s/API_// .env >pasted"
	for name, c := range map[string]struct {
		step  string
		start func(r *testkit.Repo) testkit.Result
	}{
		"a command": {"1.1", func(r *testkit.Repo) testkit.Result {
			return r.Ralph("run", r.Plan("- Paste ´run: "+paste+"´\n"))
		}},
		"a section": {"together", func(r *testkit.Repo) testkit.Result {
			return r.Ralph("run", r.Plan("## Both [together]\n- Paste ´run: "+paste+"´\n- Other ´run: touch b´\n"))
		}},
		"a branch": {"feat", func(r *testkit.Repo) testkit.Result {
			r.Sh("git switch -qc feat; " + paste + "; git add .; git commit -qm Paste; git switch -q main")
			return r.Ralph("gate", "--gate=true", "feat")
		}},
		"a branch's history": {"feat", func(r *testkit.Repo) testkit.Result {
			r.Sh("git switch -qc feat; " + paste + "; git add .; git commit -qm Paste; echo >pasted; git commit -qam Hide")
			r.Git("switch", "--quiet", "main")
			return r.Ralph("gate", "--gate=true", "feat")
		}},
		"a person": {"1.1", func(r *testkit.Repo) testkit.Result {
			r.Ralph("run", "--attempts=1", r.Plan("- Fail ´run: false´\n")).Want(1)
			r.Sh("cd " + take(r, "1.1") + "; " + paste)
			return r.Ralph("submit", "1.1")
		}},
		"a regenerated file": {"feat", func(r *testkit.Repo) testkit.Result {
			r.Config(`regenerate = [{ paths = ["index"], run = "{ ls parts; cat .env; } >index" }]`)
			r.Commit("Index", "index", "")
			r.Git("switch", "--quiet", "--create", "feat")
			r.Commit("Add a", "parts/a", "", "index", "a\n")
			r.Git("switch", "--quiet", "--create", "first", "main")
			r.Commit("Add b", "parts/b", "", "index", "b\n")
			r.Git("switch", "--quiet", "main")
			return r.Ralph("gate", "--gate=true", "first", "feat")
		}},
		"a value that became a secret while it was held": {"1.1", func(r *testkit.Repo) testkit.Result {
			r.Write(".env", "")
			r.Ralph("run", "--hold", r.Plan("- Write ´run: printf 'sk-live-%s' 0123456789 >pasted´\n")).Want(3)
			r.Write(".env", "API_KEY="+key+"\n")
			return r.Ralph("approve", "1.1")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withKey(t)
			c.start(r).Want(3, "in doubt (secret)")
			r.Ralph("land")
			testkit.Equal(t, "the key is on main", keyIsOnMain(r), false)
			r.Ralph("approve", c.step).Want(0)
			testkit.Equal(t, "the approved key is on main", keyIsOnMain(r), true)
		})
	}
}

func TestAValueThatTheBaseHoldsIsNoSecret(t *testing.T) {
	t.Parallel()
	r := withKey(t, "docs/demo", "The demo's key is "+key+".\n")
	r.Ralph("run", r.Plan("- Paste ´run: sed s/API_// .env >pasted´\n")).Want(0)
}
