package released

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// The gate's last command waits in the clean room while the note "stall" is there.
const configOf0ad050b = `gate = ["test -e deps/lib", "test -e .env"]
merge_gate = ['if [ -e "$SCRATCH/stall" ] && [ -e merging ]; then touch "$SCRATCH/stalled"; sleep 600; fi']
setup = ["mkdir -p deps && cp deps.txt deps/lib"]
setup_inputs = ["deps.txt"]
cache = ["deps"]
copy = [".env"]
`

// The agent makes the file that its prompt names. It passes the last step by weakening a test.
const agentOf0ad050b = `case "$PROMPT" in
*"Write the draft"*) sh work.sh draft ;;
*"Pass the test"*) sh work.sh weakened; echo true >tests/hard.sh ;;
esac`

var plansOf0ad050b = map[string]string{
	"held": `# Held
1. Write the draft. ´accept-file: draft´ [hold]
2. Print it. ´run: sh work.sh printed´ ´accept: test -e draft´`,

	"doubted": `# Doubted
1. Pass the test. ´accept: sh tests/hard.sh´`,

	"taken": `# Taken
1. By hand. ´run: echo begun >by-hand´ ´accept: grep finished by-hand´
2. After it. ´run: sh work.sh after´`,

	"undone": `# Undone
- Keep. ´run: sh work.sh kept´ ´accept: test -e kept´
- Regret. ´run: sh work.sh regretted´ ´accept: test -e regretted´`,

	"flagged": `# Flagged
1. Flagged. ´run: sh work.sh flagged´ [hold]`,

	"merging": `# Merging
1. Merge. ´run: sh work.sh merging´ ´accept: test -e merging´`,

	"landing": `# Landing
1. Land. ´run: sh work.sh landing´ ´accept: test -e landing´
2. Go on. ´run: sh work.sh onward´`,

	"killed": recordedPlans["killed"],
}

// TestRecord0ad050b is TestRecord for the later release.
func TestRecord0ad050b(t *testing.T) {
	if !recording(t) {
		t.Skip("runs only with -record")
	}
	r := testkit.New(t,
		".ralph/squad.toml", configOf0ad050b,
		".gitignore", "deps/\n.env\n",
		"deps.txt", "lib 1\n",
		"tests/hard.sh", "false\n",
		"work.sh", workScript)
	prepareRecording(r, agentOf0ad050b, plansOf0ad050b)
	f := fixture{IDs: map[string]string{}}
	run := func(name string, exit int, flags ...string) {
		args := append([]string{"run", "--json", planPath(r, name)}, flags...)
		f.IDs[name] = ralph(r, args...).Want(exit).JSON().Run
	}

	run("held", 3)
	run("doubted", 3, "--on-doubt=ask")
	run("flagged", 3, "--gate=test -e README.md")
	run("taken", 1, "--attempts=1")
	folder := strings.TrimSpace(ralph(r, "take", "1.1").Want(0).Stdout)
	r.Write(filepath.Join(folder, "by-hand"), "finished\n")
	run("undone", 0)
	ralph(r, "undo", "1.2").Want(0)

	kill := func(name string, cmd *exec.Cmd, when func()) {
		process := r.Launch(cmd)
		when()
		must(t, process.Cmd.Process.Kill())
		process.Wait().Want(-1)
		f.IDs[name] = ralph(r, "status", "--json").JSON().Run
	}
	r.Write(r.Note("stall"), "")
	kill("merging", command(r, "run", planPath(r, "merging")), func() { r.AwaitNote("stalled") })
	must(t, os.Remove(r.Note("stall")))

	landing := command(r, "run", planPath(r, "landing"))
	landing.Env = slices.Concat(r.Env, []string{"PATH=" + gitThatStallsAfterLanding(r) + ":" + os.Getenv("PATH")})
	kill("landing", landing, func() { r.AwaitNote("landed") })
	r.Write(r.Note("killed"), "")

	kill("killed", command(r, "run", "--jobs=1", planPath(r, "killed")), func() {
		r.AwaitNote("started")
		r.Await("the first step to land", func() bool {
			return ralph(r, "status", "--json").JSON().Step("1.1").Outcome == "landed"
		})
	})

	for _, args := range [][]string{
		{"status", "--json", f.IDs["held"]},
		{"status", "--json", f.IDs["doubted"]},
		{"status", "--json", f.IDs["taken"]},
		{"status", "--json", f.IDs["undone"]},
		{"evidence", "--json", "--run", f.IDs["doubted"], "1.1"},
		{"diff", "--run", f.IDs["held"], "1.1"},
	} {
		f.Views = append(f.Views, view{Args: args, Stdout: ralph(r, args...).Want(0).Stdout})
	}
	f.save(r, "0ad050b")
}

// gitThatStallsAfterLanding returns a folder for PATH. Its git moves the checkout,
// and then does not tell its caller until the note "killed" is there.
func gitThatStallsAfterLanding(r *testkit.Repo) string {
	git, err := exec.LookPath("git")
	must(r.T, err)
	folder := r.T.TempDir()
	r.Write(filepath.Join(folder, "git"), fmt.Sprintf(`#!/bin/sh
case "$*" in
*--ff-only*) %[1]q "$@"; touch "$SCRATCH/landed"; %[2]s ;;
*) exec %[1]q "$@" ;;
esac
`, git, testkit.Until("killed")))
	return folder
}
