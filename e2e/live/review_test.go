package live

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestKeysReviewHeldWorkAndGiveAHint(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", `case $PROMPT in
		*"use blue"*) echo blue >wall ;;
		*"oil it"*) echo oiled >door ;;
		*"test -e door"*) echo x >other ;;
		*) echo red >wall ;;
	esac`)
	plan := r.Plan("- Paint ´accept: test -e wall´ [hold]\n- Mend ´accept: test -e door´\n- Wait " + waits)
	term := open(r, r.Command("run", "--attempts=1", "--jobs=4", plan))
	term.see("1.1 Paint held", "1.2 Mend failed")
	r.Await("a notification and a bell", func() bool {
		return strings.Contains(term.sent(), "\x1b]9;Ralph: step 1.") && strings.Contains(term.sent(), "\a\a")
	})
	term.press("ga", "diff of 1.1", "+red", "a approve s send back")
	term.press("s", "What should its worker change?")
	term.press("use blue\r", "1.1 Paint held", "try 2")
	r.Await("the mended work", func() bool {
		step := r.Ralph("status", "--json").JSON().Step("1.1")
		return step.Held && r.Git("show", step.Snapshot+":wall") == "blue"
	})
	// The diff that was read is not this one, so the key shows it again.
	term.see("1.1 Paint held", "a approve s send back")
	term.press("a", "diff of 1.1", "+blue")
	term.press("a", "1.1 Paint landed")
	term.press("jh", "Retry 1.2 with this hint")
	term.press("oil it\r", "1.2 Mend landed")
	r.Write(r.Note("go"), "")
	term.ends(0, "2 landed")
	testkit.Equal(t, "the files", r.Read("wall")+r.Read("door"), "blue\noiled\n")
}

func TestTheBellRingsWhenARunStopsToWait(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	term := open(r, r.Command("run", r.Plan("- Paint ´run: touch wall´ [hold]")))
	term.ends(3, "waits for you")
	testkit.Equal(t, "alerts", strings.Count(term.sent(), "\x1b]9;Ralph: step 1.1 is held for your review\a\a"), 1)
}

func TestAKeyHasAStoppedRunGoOn(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--no-land", r.Plan("- Paint ´run: touch wall´")).Want(0)
	term := open(r, r.Command("watch"))
	term.see("1.1 Paint ready", "Next: R land")
	term.press("R")
	term.ends(0, "1 landed")
}
