package released

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const recordedConfig = `gate = ["test -e deps/lib", "test -e .env"]
setup = ["mkdir -p deps && cp deps.txt deps/lib"]
setup_inputs = ["deps.txt"]
cache = ["deps"]
copy = [".env"]
`

// work.sh NAME notes its call, and adds a line to the file NAME: work done twice shows in both.
const workScript = `echo >>"$SCRATCH/$1.calls"
echo "$1" >>"$1"
echo "made $1"
`

// The agent makes the file that its prompt names. For a colour, it first asks which.
const agentScript = `echo 'RALPH_USAGE: {"input_tokens": 900, "output_tokens": 40, "cost_usd": 0.01}'
case "$PROMPT" in
*"Write the notes"*) sh work.sh notes; exit ;;
*"Paint the door"*) file=door ;;
*"Paint the wall"*) file=wall ;;
esac
if [ -n "$RALPH_ANSWER" ]; then echo "$RALPH_ANSWER" >>"$file"; else echo "RALPH_QUESTION: Which colour?"; fi`

var untilAllWork = strings.Join([]string{
	testkit.Until("left.calls"), testkit.Until("middle.calls"), testkit.Until("right.calls"),
}, "; ")

var recordedPlans = map[string]string{
	// Three steps wait for each other, so that the pool has an idle worktree that the killed run never takes.
	"finished": `# Finished
## All at once
- Left. ´run: sh work.sh left; ` + untilAllWork + `´ ´accept: test -e left´
- Middle. ´run: sh work.sh middle; ` + untilAllWork + `´
- Right. ´run: sh work.sh right; ` + untilAllWork + `´ ´paths: right´
## Then
- Write the notes. ´accept-file: notes´`,

	"failed": `# Failed
1. Good. ´run: sh work.sh good´ ´accept: test -e good´
2. Bad. ´run: echo bad >bad´ ´accept: test -e "$SCRATCH/mended"´
3. Later. ´run: sh work.sh later´ ´accept: test -e later´`,

	"waiting": `# Waiting
1. Paint the door. ´accept: grep blue door´
2. Sign. ´run: sh work.sh signed´ ´accept: test -e signed´ [approval]`,

	"unlanded": `# Unlanded
1. Ready. ´run: sh work.sh ready´ ´accept: test -e ready´`,

	"killed": `# Killed
1. First. ´run: sh work.sh first´ ´accept: test -e first´
2. Slow. ´run: test -e "$SCRATCH/go" || echo half >half; touch "$SCRATCH/started"; ` +
		testkit.Until("go") + `; sh work.sh slow´ ´accept: test -e slow´`,
}

func planPath(r *testkit.Repo, name string) string { return filepath.Join(root(r), name+".md") }

// prepareRecording writes the files of a fixture that are not committed.
func prepareRecording(r *testkit.Repo, agent string, plans map[string]string) {
	r.Write(".env", "MODE=test\n")
	r.Agent("agent", agent)
	r.Config(`provider = "agent"`)
	for name, text := range plans {
		r.Write(planPath(r, name), strings.ReplaceAll(text, "´", "`")+"\n")
	}
}

// TestRecord has the release write the fixture. It is not parallel, so it ends before any test reads that.
func TestRecord(t *testing.T) {
	if !recording(t) {
		t.Skip("runs only with -record")
	}
	r := testkit.New(t,
		".ralph/squad.toml", recordedConfig,
		".gitignore", "deps/\n.env\n",
		"deps.txt", "lib 1\n",
		"work.sh", workScript)
	prepareRecording(r, agentScript, recordedPlans)

	f := fixture{IDs: map[string]string{}}
	f.IDs["finished"] = ralph(r, "run", "--json", planPath(r, "finished")).Want(0).JSON().Run
	f.IDs["failed"] = ralph(r, "run", "--json", "--attempts=1", planPath(r, "failed")).Want(1).JSON().Run
	f.IDs["waiting"] = ralph(r, "run", "--json", planPath(r, "waiting")).Want(3).JSON().Run
	f.IDs["unlanded"] = ralph(r, "run", "--json", "--no-land", planPath(r, "unlanded")).Want(0).JSON().Run

	s := serve(r, "--allow-commands")
	f.IDs["task-completed"] = s.send("first", "", "Serve. `run: sh work.sh served` `accept: test -e served`").ID
	f.IDs["task-waiting"] = s.send("second", "", "Paint the wall. `accept: grep green wall`").ID
	completed := "/tasks/" + f.IDs["task-completed"]
	r.Write(r.Note("task-completed.json"), s.request(http.MethodGet, completed, ""))
	s.stop()

	killed := r.Launch(command(r, "run", "--jobs=1", planPath(r, "killed")))
	r.AwaitNote("started")
	r.Await("the first step to land", func() bool {
		return ralph(r, "status", "--json").JSON().Step("1.1").Outcome == "landed"
	})
	must(t, killed.Cmd.Process.Kill())
	killed.Wait().Want(-1)
	f.IDs["killed"] = ralph(r, "status", "--json").JSON().Run

	for _, args := range [][]string{
		{"list", "--json"},
		{"status", "--json", f.IDs["failed"]},
		{"evidence", "--json", "--run", f.IDs["finished"], "2.1"},
		{"evidence", "--json", "--run", f.IDs["failed"], "1.2"},
		{"diff", "--run", f.IDs["finished"], "1.1"},
		{"diff", "--run", f.IDs["failed"], "1.2"},
	} {
		f.Views = append(f.Views, view{Args: args, Stdout: ralph(r, args...).Want(0).Stdout})
	}
	idle, err := filepath.Glob(filepath.Join(r.Home, "worktrees", "*", "*.state"))
	must(t, err)
	testkit.Equal(t, "the pool has an idle worktree", len(idle) > 0, true)
	f.save(r, ".")
}
