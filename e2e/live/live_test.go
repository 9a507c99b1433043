package live

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

var (
	waits  = "´run: echo patience; " + testkit.Until("go") + "´"
	colour = regexp.MustCompile(`\x1b\[(\d+;)*[349]\d(;\d+)*m`)
)

func TestRunShowsTheViewAndKeysSteer(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`progress.interval = "200ms"`)
	r.Agent("agent", `echo 'RALPH_USAGE: {"cost_usd": 0.25}'; [ -n "$RALPH_ANSWER" ] && echo "$RALPH_ANSWER" >colour || echo "RALPH_QUESTION: Which colour?"`)
	term := open(r, r.Command("run", "--attempts=1", "--jobs=8", r.Plan("# Paint\n## First coat\n- Wait "+waits+"\n- Ask ´accept-file: colour´\n"+
		"- Fail ´run: echo wet >wall´ ´accept: echo smudged; test -e $SCRATCH/dry´\n- Hold ´run: touch held´ [approval]\n- Drop "+waits)))
	term.see("Paint → main", "First coat", "1.1 Wait working", "Still working on it.", "Which colour?", "$0.25", "1.3 Fail failed", "0/5", "Merge queue")
	testkit.Equal(t, "there are colours", colour.MatchString(term.sent()), true)
	term.press("gl", "log of 1.1", "patience")
	term.press("qja", "1.2 asks: Which colour?")
	term.press("grün, qx\x7f\r", "1.2 Ask landed", "try 2")
	term.press("jd", "diff of 1.3", "+wet")
	term.press("c", "exited 1", "| smudged")
	r.Write(r.Note("dry"), "")
	term.press("qr", "1.3 Fail landed")
	term.press("r", "has not failed")
	term.press("jx", "Cancel step 1.4")
	term.press("na", "1.4 Hold landed")
	term.press("Gxy", "1.5 Drop canceled")
	r.Write(r.Note("go"), "")
	term.ends(1, "3 landed, 1 unchanged, 1 canceled")
	testkit.Equal(t, "the answer", r.Read("colour"), "grün, q\n")
}

func TestLeavingTheView(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		leave func(*terminal)
		exit  int
		says  string
	}{
		"Ctrl-C":  {func(t *terminal) { t.press("\x03") }, 130, "was interrupted"},
		"SIGTERM": {func(t *terminal) { _ = t.cmd.Process.Signal(syscall.SIGTERM) }, 130, "was interrupted"},
		"q": {func(t *terminal) {
			t.press("q")
			t.Await("the main screen", func() bool { return strings.Contains(t.sent(), "\x1b[?1049l") })
			t.Repo.Write(t.Note("go"), "")
		}, 0, "[1.1] complete"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			term := open(r, r.Command("run", r.Plan("- Wait "+waits)))
			term.see("1.1 Wait working")
			c.leave(term)
			term.ends(c.exit, c.says)
		})
	}
}

func TestWatchAThousandSteps(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := "1. Wait \x1b]0;pwned\a 日本語 " + strings.Repeat("long ", 12) + "tail " + waits + "\n" + strings.Repeat("1. Next ´run: true´\n", 998) + "1. Last ´run: true´"
	run := r.Start("run", r.Plan(plan))
	r.Await("the start", func() bool { return strings.Contains(run.Output(), "started") })
	term := open(r, r.Command("watch"), "NO_COLOR=1")
	term.see("0/1000", "日本語", "… working", "1.2 Next pending", "q quit")
	term.resize(140, 40)
	term.see("tail working", "1.30 Next")
	term.resize(20, 5)
	term.press("G", "› · 1.10…")
	term.resize(80, 24)
	term.see("› · 1.1000 Last pending")
	term.press("q")
	term.ends(0, "is running")
	if sent := term.sent(); colour.MatchString(sent) || strings.Contains(sent, "\x1b]0;pwned") {
		t.Errorf("a colour or a control sequence got through: %q", sent)
	}
	r.Ralph("cancel").Want(0)
	run.Wait().Want(130)
}

func TestWatchGoesOnWithAStoppedRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", r.Plan("- Hold ´run: touch held´ [approval]")).Want(3)
	term := open(r, r.Command("watch"))
	term.see("waits for you", "it needs approval")
	term.press("a")
	term.ends(0, "finished: 1 landed")
}

func TestWhereThereIsNoView(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"plain":         `"$0" squad run "$1" --plain`,
		"piped":         `"$0" squad run "$1" | cat`,
		"dumb":          `TERM=dumb "$0" squad run "$1"`,
		"in background": `set -m; "$0" squad run "$1" & wait $!`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			term := open(r, exec.Command("/bin/sh", "-c", script, testkit.Binary(), r.Plan("- Work ´run: touch a´")))
			term.ends(0, "[1.1] started", "finished: 1 landed")
			testkit.Equal(t, "a control sequence was sent", strings.Contains(term.sent(), "\x1b"), false)
		})
	}
}

func TestWatchStreamsEvents(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`progress.interval = "50ms"`)
	run := r.Start("run", r.Plan("- Wait "+waits))
	r.Await("the start", func() bool { return strings.Contains(run.Output(), "started") })
	events, lines := r.Start("watch", "--json"), r.Start("watch")
	r.Await("two updates", func() bool { return strings.Count(events.Output(), `"update"`) >= 2 })
	r.Write(r.Note("go"), "")
	lines.Wait().Want(0, "[1.1] started", "[1.1] Still working", "finished")
	var kinds []string
	for line := range strings.Lines(events.Wait().Want(0, "every 50ms").Stdout) {
		var e squad.Event
		if testkit.Equal(t, "the error of "+line, json.Unmarshal([]byte(line), &e), nil); e.Step != "" {
			kinds = append(kinds, e.Kind)
		}
	}
	if got := strings.Join(kinds, " "); !regexp.MustCompile(`^started receipt (update ){2,}evidence verified completed$`).MatchString(got) {
		t.Errorf("the step's events: %s", got)
	}
}
