package faults

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// views returns all that the commands show of the latest run's steps.
func views(r *testkit.Repo, steps ...string) string {
	commands := [][]string{{"status"}, {"status", "--json"}, {"list"}, {"list", "--json"}, {"report"}, {"watch"}}
	for _, step := range steps {
		commands = append(commands, []string{"logs", step}, []string{"evidence", step}, []string{"evidence", "--json", step})
	}
	var all strings.Builder
	for _, args := range commands {
		res := r.Ralph(args...)
		all.WriteString(res.Stdout + res.Stderr)
	}
	return all.String()
}

func TestStateIsPrivate(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Sh(`mkdir -m 755 "$RALPH_HOME"`)
	r.Ralph("run", r.Plan("- Work ´run: touch a´")).Want(0)
	testkit.Equal(t, "the folder's mode", r.Sh(`ls -ld "$RALPH_HOME"`)[:10], "drwx------")
	testkit.Equal(t, "what others could read", r.Sh(`find "$RALPH_HOME/runs" "$RALPH_HOME"/ralph.db* -perm -040 -o -perm -004`), "")
}

func TestSecretsAreMasked(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", ".env\n")
	r.Write(".env", "DB=hush-from-a-file\n")
	r.Env = append(r.Env, "API_TOKEN=hush-from-the-shell")
	const tell = `cat .env; env; env >&2; printf hush-from; sleep 0.05; echo -the-shell; `
	r.Write(r.Note("tell"), "#!/bin/sh\n"+tell)
	r.Config(`copy = [".env"]` + "\n" + `setup = ["$SCRATCH/tell"]`)
	r.Agent("agent", tell+`case $RALPH_STEP in 1.1) echo "$API_TOKEN" >leak ;; 1.2) echo "RALPH_QUESTION: is $API_TOKEN right?" ;; *) exit 1 ;; esac`)
	res := r.Ralph("run", "--attempts=2", "--gate=$SCRATCH/tell",
		r.Plan("- A ´accept: $SCRATCH/tell; false´\n- B\n- C\n- D ´run: $SCRATCH/tell; false´")).Want(1)
	shown := res.Stdout + res.Stderr + views(r, "1.1", "1.2", "1.3", "1.4")
	testkit.Contains(t, "the output", shown, "API_TOKEN=")
	for line := range strings.Lines(shown) {
		if strings.Contains(line, "hush-") {
			t.Errorf("a secret is shown: %.300s", line)
		}
	}
	testkit.Equal(t, "the files with a secret", r.Sh(`grep -rl hush- "$RALPH_HOME/runs" "$RALPH_HOME"/ralph.db* || true`), "")
}

func TestACopiedFileNeverLands(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"edited":    `echo more >>conf/.env`,
		"committed": `git add -f conf/.env; git commit -qm Mine`,
		"unignored": `rm .gitignore`,
		"renamed":   `mv conf/.env env.txt`,
		"rewritten": `rm -r .gitignore conf; mkdir conf; echo DB=hush-from-a-file again >conf/.env`,
		"killed":    `[ $RALPH_ATTEMPT = 2 ] || { rm .gitignore; echo >>conf/.env; touch "$SCRATCH/started"; sleep 1000; }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, ".gitignore", ".env\n")
			r.Write("conf/.env", "DB=hush-from-a-file\n")
			r.Config(`copy = ["conf/.env"]`)
			r.Agent("agent", script+"\ntouch work")
			p := r.Start("run", r.Plan("- Work ´accept: grep -x DB=.*file conf/.env´"))
			if name == "killed" {
				r.AwaitNote("started")
				_ = p.Cmd.Process.Kill()
				p.Wait()
				p = r.Start("resume")
			}
			p.Wait().Want(0)
			testkit.Equal(t, "commits with the secret", r.Git("log", "-Shush", "--stat", "--exclude=*-commits", "--branches"), "")
			testkit.Equal(t, "the user's file", r.Read("conf/.env"), "DB=hush-from-a-file\n")
		})
	}
}

func TestControlSequencesNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const noise = "\x1b]0;title\a\x1b[2J\u009b31m\b\u202e"
	r := testkit.New(t)
	r.Env = append(r.Env, "NOISE="+noise)
	r.Agent("agent", `echo "$NOISE"; printf '\233\r' >&2; touch "$RALPH_STEP$NOISE"
		case $RALPH_STEP in 1.3) echo "RALPH_QUESTION: $NOISE?" ;; 1.4) exit 1 ;; esac`)
	plan := r.Plan(strings.ReplaceAll("# T%\n## G%\n- A% ´accept: true '%'´\n- B% ´accept: echo '%'; false´\n- C%\n- D%\n- E% ´paths: none´", "%", noise))
	res, read := r.Ralph("run", "--attempts=1", plan).Want(1), r.Ralph("plan", plan).Want(0)
	shown := res.Stdout + res.Stderr + read.Stdout + read.Stderr + views(r, "1.1", "1.2", "1.3", "1.4", "1.5") +
		r.Ralph("retry", noise).Want(2).Stderr + r.Git("log", "--all") + r.Ralph("clean").Stdout
	for line := range strings.Lines(shown) {
		if strings.ContainsAny(line, "\x1b\a\u009b\b\r\u202e") || strings.Contains(line, "\x9b\r") {
			t.Errorf("raw: %q", line)
		}
	}
}
