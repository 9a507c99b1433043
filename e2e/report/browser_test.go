//go:build browser

package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// browse plays one scene of browser.mjs. scripts/browser sets the variables.
func browse(r *testkit.Repo, scene string) {
	r.T.Helper()
	browseAt(r, scene, serve(r).url.String())
}

func browseAt(r *testkit.Repo, scene, address string) {
	r.T.Helper()
	world, err := json.Marshal(map[string]any{"dir": r.Dir, "env": r.Env, "ralph": r.Command().Path})
	testkit.Equal(r.T, "the error of encoding", err, nil)
	cmd := exec.Command("node", "browser.mjs", scene, address)
	cmd.Dir = os.Getenv("RALPH_BROWSER_CACHE")
	cmd.Stdin = bytes.NewReader(world)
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
	plan := "## First\n- Generate ´run: sh $SCRATCH/generate´ [hold]\n" + strings.Repeat("- Trip ´run: false´\n", 3) +
		"## Second\n" + strings.Repeat("- Left ´run: true´\n", 496) +
		"## Third\n" + strings.Repeat("- Right ´run: true´\n", 499) +
		"## Last\n- Finish ´run: true´\n"
	r.Ralph("run", "--attempts=1", r.Plan(plan)).Want(1)
	browse(r, "large")
}

func TestBrowserShowsAFailureWithItsStep(t *testing.T) {
	r, _, _ := failsMerged(t)
	browse(r, "failure")
}

func TestBrowserHasAWayOnForEveryStoppedRun(t *testing.T) {
	r := testkit.New(t, "wall", "bare\n")
	r.Agent("agent", `echo 'RALPH_USAGE: {"cost_usd": 1}'; touch "$RALPH_STEP"`)
	r.Write(r.Note("absent"), "#!/bin/sh\ntouch late\n")
	testkit.Equal(t, "the error of chmod", os.Chmod(r.Note("absent"), 0o755), nil)
	r.Config(fmt.Sprintf("providers.absent.command = [%q]", r.Note("absent")))
	run := func(name, plan string, flags ...string) *testkit.Process {
		r.Write(r.Note(name+".md"), strings.ReplaceAll("# "+name+"\n"+plan, "´", "`"))
		return r.Start(append([]string{"run", r.Note(name + ".md")}, flags...)...)
	}

	run("Obstructed", "- Paint ´run: echo red >wall´ [hold]").Wait().Want(3)
	run("Spent", "1. One ´id: one´ ´accept-file: one´\n2. Two ´id: two´ ´accept-file: two´",
		"--provider=agent", "--budget=0.5").Wait().Want(3)
	run("Absent", "1. Hide ´run: mv $SCRATCH/absent $SCRATCH/hidden´\n2. Late ´accept-file: late´",
		"--provider=absent").Wait().Want(3)
	waits := "´run: touch $SCRATCH/$RALPH_STEP; " + testkit.Until("go") + "; touch $RALPH_STEP´"
	killed := run("Killed", "- Left ´id: left´ "+waits+"\n- Right ´id: right´ "+waits, "--jobs=2")
	r.AwaitNote("left")
	r.AwaitNote("right")
	testkit.Equal(t, "the error of the kill", killed.Cmd.Process.Kill(), nil)
	killed.Wait()
	lacks(t, "the status", r.Ralph("status").Want(0, "2 interrupted", "ralph squad resume").Stdout, "working")
	browse(r, "stopped")
}

func TestBrowserShowsARefusedRun(t *testing.T) {
	r := testkit.New(t)
	r.Config(`setup = ["false"]`)
	r.Ralph("run", "--allow-red-base", "--gate=true", r.Plan("- Paint ´run: true´")).Want(2)
	id := regexp.MustCompile(`Run (\S+) was refused`).FindStringSubmatch(r.Ralph("status").Want(2, "was refused").Stderr)[1]
	address := serve(r).url
	address.Path = "/runs/" + id
	browseAt(r, "refused", address.String())
}

func TestBrowserSaysWhatHappenedMeanwhile(t *testing.T) {
	r := testkit.New(t, "gate", `[ ! -e slow ] || { touch "$SCRATCH/merging"; `+testkit.Until("merge")+`; }`)
	r.Agent("agent", `case $RALPH_STEP/$RALPH_ANSWER in
		ask/) echo "RALPH_QUESTION: Which colour?" ;;
		ask/*) echo "RALPH_QUESTION: May I delete it all?" ;;
		*) echo "$RALPH_STEP" >wall ;;
	esac`)
	r.Git("switch", "-qc", "door")
	r.Commit("Add a door", "door", "")
	r.Git("switch", "-q", "-")
	r.Ralph("gate", "--hold", "--gate=true", "door").Want(3)
	plan := "# Changes\n- Ask ´id: ask´ ´accept-file: asked´\n" +
		"- Red ´id: red´ ´accept: test -e wall´ [hold]\n- Blue ´id: blue´ ´accept: test -e wall´ [hold]\n" +
		"- Talk ´id: talk´ ´run: seq 1500; " + testkit.Until("more") + "; seq 1501 1700; " + testkit.Until("end") +
		"; touch slow´ [approval]\n"
	r.Ralph("run", "--gate=sh gate", r.Plan(plan)).Want(3)
	browse(r, "meanwhile")
}

func TestBrowserSweepsBehindAProxy(t *testing.T) {
	r := testkit.New(t)
	var plan strings.Builder
	plan.WriteString("# Sweep\n")
	for i := range 20 {
		fmt.Fprintf(&plan, "- Make ´id: m%d´ ´run: echo %[1]d >m%[1]d´ [hold]\n", i)
	}
	for id, cause := range map[string]string{"x1": "disk", "x2": "disk", "y": "network"} {
		fmt.Fprintf(&plan, "- Try ´id: %s´ ´run: touch %[1]s; test -e $SCRATCH/%s || ! echo error: no %[2]s´\n", id, cause)
	}
	plan.WriteString("- Fill ´id: fill´ ´run: seq 30 >a; head -c 3000000 /dev/zero | tr '\\0' x >long; seq 7 >z´ [hold]\n")
	r.Ralph("run", "--attempts=1", r.Plan(plan.String())).Want(1)

	proxy := httptest.NewUnstartedServer(nil)
	public := "https://" + proxy.Listener.Addr().String()
	s := serve(r, "--url", public)
	proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(&url.URL{Scheme: "http", Host: s.url.Host})
	}}
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0) // the browser frowns at the certificate
	proxy.StartTLS()
	defer proxy.Close()
	browseAt(r, "sweep", public+s.url.RequestURI())
}

func TestBrowserDrawsNoLineThroughABox(t *testing.T) {
	r := testkit.New(t)
	var plan strings.Builder
	for _, step := range []string{"a´ [approval]", "b´ ´after: a´", "c´ ´after: b´", "d´ [approval]", "e´ ´after: d´", "f´ ´after: d, b´"} {
		plan.WriteString("- Step ´run: true´ ´id: " + step + "\n")
	}
	r.Ralph("run", r.Plan(plan.String())).Want(3)
	browse(r, "graph")
}
