package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestAnAnswerReachesALiveRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("mine", keepPrompt+`
case $RALPH_STEP.$RALPH_ATTEMPT in
1.1.1) touch half; echo "RALPH_QUESTION: Which name?" ;;
1.1.2) cp half "$RALPH_ANSWER"; touch "$SCRATCH/answered"; echo done ;;
*) touch "$SCRATCH/free"; `+testkit.Until("answered")+`; echo "RALPH_NO_CHANGE: it only waits" ;;
esac`)
	run := r.Start("run", "--json", "--jobs", "2", r.Plan("- Asks ´accept-file: $(whole)´\n- Waits\n"))
	r.Await("the question", func() bool { return strings.Contains(run.Output(), "Which name?") })
	r.Ralph("status").Want(0, "is running", "ralph squad answer 1.1")
	r.Ralph("answer", "1.1", "$(whole)").Want(0)
	run.Wait().Want(0).JSON().Outcomes("landed unchanged")
	testkit.Contains(t, "prompt", r.Read(r.Note("1.1.2")), "Question: Which name?", "Answer: $(whole)")
}

func TestDecide(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`on_question = "decide"`)
	r.Agent("mine", keepPrompt+`[ $RALPH_STEP.$RALPH_ATTEMPT = 1.1.2 ] && touch a || echo "RALPH_QUESTION: Which?"`)
	r.Ralph("run", "--json", "--attempts", "1", r.Plan("- Learns ´accept-file: a´\n- Never learns\n")).Want(1).JSON().Outcomes("landed failed")
	testkit.Contains(t, "prompt", r.Read(r.Note("1.1.1")), "take the most reasonable option and record it")
}

func TestTheNextProviderTakesOver(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`provider = ["absent", "weak", "strong"]` + "\n" + `providers.absent.command = ["no-such-agent"]`)
	r.Agent("weak", "echo weak >>who; echo done")
	r.Agent("strong", "echo strong >>who; echo done")
	run := r.Ralph("run", "--json", "--attempts", "2", r.Plan("- Work ´accept: grep strong who´")).Want(0).JSON()
	testkit.Equal(t, "who worked", r.Read("who"), "weak\nstrong\n")
	if run.CostUSD != nil {
		t.Errorf("an unknown cost shows as %v", *run.CostUSD)
	}
	r.Ralph("status").Want(0, "cost unknown")
	r.Ralph("run", "--provider", "absent", r.Plan("- Other")).Want(2, "no-such-agent")
}

func TestAStalledAgentIsEnded(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`stall_timeout = "300ms"`)
	r.Agent("mine", "touch a; echo working; sleep 600")
	run := r.Ralph("run", "--json", "--attempts", "2", r.Plan("- Work ´accept-file: a´")).Want(1).JSON()
	testkit.Contains(t, "reason", run.Step("1.1").Reason, "stalled")
	testkit.Equal(t, "attempts", run.Step("1.1").Attempts, 2)
}

func TestTheReviewer(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`provider = "mine"` + "\n" + `review = "critic"`)
	r.Agent("mine", keepPrompt+`echo "$RALPH_STEP try $RALPH_ATTEMPT" >$RALPH_STEP; echo done`)
	r.Agent("critic", `echo $RALPH_STEP >>"$SCRATCH/reviews"; touch planted 2>/dev/null
echo 'RALPH_USAGE: {"cost_usd": 0.5}'
case $PROMPT in
*"+weak try 1"*) echo "The tests were weakened."; echo "RALPH_REVIEW: REJECT" ;;
*"+vague try"*) [ -e "$SCRATCH/sure" ] && echo APPROVE || echo "Hard to say." ;;
*) echo "RALPH_REVIEW: APPROVE" ;;
esac`)
	run := r.Ralph("run", "--json", "--attempts", "2", r.Plan(
		"- Weak ´id: weak´ ´accept: true´\n- Red ´id: red´ ´accept: false´\n- Vague ´id: vague´ ´accept: true´\n")).
		Want(1).JSON().Outcomes("landed failed waiting")
	testkit.Contains(t, "prompt", r.Read(r.Note("weak.2")), "The tests were weakened.")
	testkit.Contains(t, "reason", run.Step("vague").Reason, "no verdict")
	testkit.Equal(t, "reviews", r.Sh(`sort "$SCRATCH/reviews" | tr '\n' ' '`), "vague vague weak weak")
	testkit.Equal(t, "the reviews' cost", run.KnownCostUSD, 2)
	r.Write(r.Note("sure"), "")
	testkit.Equal(t, "attempts", r.Ralph("resume", "--json").Want(1).JSON().Outcomes("landed failed landed").Step("vague").Attempts, 1)
	testkit.Equal(t, "files", r.Git("ls-files"), "README.md\nvague\nweak")
}

func TestTheLongestChainGoesFirst(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	const note = "´run: echo $RALPH_STEP >>$SCRATCH/order´"
	r.Ralph("run", "--jobs", "1", r.Plan("- Leaf ´id: leaf´ "+note+"\n- Root ´id: root´ "+note+"\n- Next ´after: root´ "+note+"\n")).Want(0)
	testkit.Equal(t, "first", strings.Fields(r.Read(r.Note("order")))[0], "root")
}

func TestCheckingHoldsNoWorkersSlot(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("run", "--jobs", "1", "--check-jobs", "1", r.Plan("- A ´run: touch a´ ´accept: "+testkit.Until("c")+"´\n"+
		"- B ´run: touch b´ ´accept: true´\n- C ´run: touch c $SCRATCH/c´\n")).Want(0, "3 landed")
}

func TestABudgetThatCannotCountSaysSo(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", "touch a; echo done")
	r.Ralph("run", "--budget=1", r.Plan("- Work")).Want(0, "agent reports no cost")
}

func TestAStepThatWaitsForReviewHoldsNoJob(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config(`review = "mute"`)
	r.Agent("mute", "true")
	r.Ralph("run", "--json", "--jobs=1", r.Plan("- A ´run: touch a´\n- B ´run: true´ ´after: 1.1´\n- C ´run: touch c´")).
		Want(3).JSON().Outcomes("waiting pending waiting")
}
