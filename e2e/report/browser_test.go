//go:build browser

package report

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// browse plays one scene of browser.mjs. scripts/browser sets the variables.
func browse(r *testkit.Repo, scene string) {
	r.T.Helper()
	cmd := exec.Command("node", "browser.mjs", scene, serve(r).url.String())
	cmd.Dir = os.Getenv("RALPH_BROWSER_CACHE")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.T.Fatalf("%v\n%s", err, out)
	}
	r.T.Logf("%s", out)
}

func TestBrowserSteersARun(t *testing.T) {
	r := testkit.New(t)
	r.Write(r.Note("markup"), "<img src=x onerror=alert(1)> "+markup+"\n")
	r.Agent("agent", `cat "$SCRATCH/markup"
	case $PROMPT in
		*"use blue"*) printf 'package wall\n\nconst Colour = "blue"\n' >wall.go ;;
		*"test -e wall.go"*) printf 'package wall\n\nconst Colour = "red"\n' >wall.go; cp "$SCRATCH/markup" . ;;
		*"oil it"*) echo oiled >door ;;
		*"test -e door"*) echo x >other ;;
		*"at noon"*) echo "$RALPH_ANSWER" >time ;;
		*) echo "RALPH_QUESTION: When? $(cat "$SCRATCH/markup")" ;;
	esac`)
	plan := "# House " + markup + "\n## Work\n" +
		"- Paint ´accept: test -e wall.go´ [hold]\n" +
		"- Mend ´accept: test -e door´\n" +
		"- Ask ´accept: test -e time´\n" +
		"- Demolish ´run: touch rubble´ [approval]\n" +
		"- Dry ´run: " + testkit.Until("dry") + "; touch dried´ [approval]\n"
	r.Ralph("run", "--attempts=1", "--json", r.Plan(plan)).JSON().Outcomes("waiting failed waiting waiting waiting")

	browse(r, "steer")

	// The browser has closed while the last step was at work.
	r.Write(r.Note("dry"), "")
	r.Ralph("watch").Want(1)
	r.Ralph("status", "--json").JSON().Outcomes("landed landed landed failed landed")
	testkit.Contains(t, "the files", r.Read("wall.go")+r.Read("door")+r.Read("time"), `"blue"`, "oiled", "at noon\nsharp")
}

func TestBrowserShowsALargeRun(t *testing.T) {
	r := testkit.New(t)
	r.Write(r.Note("generate"), `seq 10000 | sed 's/.*/var name& = quote("text", &) \/\/ a remark/' >big.go
		seq 5000 | sed 's/^/line /'`)
	plan := "## First\n- Generate ´run: sh $SCRATCH/generate´ [hold]\n" +
		"## Second\n" + strings.Repeat("- Left ´run: true´\n", 499) +
		"## Third\n" + strings.Repeat("- Right ´run: true´\n", 499) +
		"## Last\n- Finish ´run: true´\n"
	r.Ralph("run", r.Plan(plan)).Want(3)
	browse(r, "large")
}
