package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// sweep has six steps fail for two causes, until their agent is told what is wrong.
func sweep(t *testing.T) *testkit.Repo {
	r := testkit.New(t, "check", `grep -qs good "$1" && exit
		case $1 in a*) echo "src/$1.ts:$$:1: Cannot find name 'Buffer'." ;; *) echo "src/$1.ts:4:2: Too deep." ;; esac
		exit 1`)
	r.Agent("agent", `echo >>"$SCRATCH/calls"
		case $PROMPT in *"be good"*) echo good ;; *) echo bad ;; esac >"$RALPH_STEP"`)
	var plan strings.Builder
	for _, id := range strings.Fields("a1 a2 a3 a4 b1 b2") {
		fmt.Fprintf(&plan, "- Mend %s ´id: %[1]s´ ´accept: sh check %[1]s´\n", id)
	}
	r.Ralph("run", "--attempts=1", r.Plan(plan.String())).Want(1)
	return r
}

func TestFailuresAreSweptByCause(t *testing.T) {
	t.Parallel()
	r := sweep(t)
	causes := r.Ralph("status", "--json").JSON().Causes
	testkit.Equal(t, "the number of causes", len(causes), 2)
	testkit.Equal(t, "their steps", fmt.Sprint(causes[0].Steps, causes[1].Steps), "[a1 a2 a3 a4] [b1 b2]")
	summary := r.Ralph("status").Want(0, "4 steps failed alike", "retry --like a1 --hint", "retry b1 b2 --hint").Stdout
	testkit.Equal(t, "the errors in the summary", strings.Count(summary, "Cannot find name"), 1)
	testkit.Equal(t, "the hints in the summary", strings.Count(summary, "--hint"), 2)

	r.Ralph("retry").Want(2, "an argument is missing")
	r.Ralph("retry", "c*").Want(2, "matches no step")
	r.Ralph("retry", "[a").Want(2, "malformed")
	r.Ralph("retry", "--like", "nope").Want(2, `no failed step "nope"`)
	r.Ralph("retry", "--json", "a[12]", "--hint", "be good").Want(1).JSON().
		Outcomes("landed landed failed failed failed failed")
	r.Ralph("retry", "--like", "a4", "--hint", "be good").Want(1, "4 landed, 2 failed", "retry --failed --hint")
	r.Ralph("retry", "--failed", "a*").Want(2, "no step that has failed")
	r.Ralph("retry", "--failed", "--hint", "be good").Want(0, "6 landed")
	r.Ralph("retry", "--failed").Want(2, "no step that has failed")
	testkit.Equal(t, "agent calls", r.Count("calls"), 12)
}

func TestGlobsAndAllTakeOnlyWhatWaits(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	var plan strings.Builder
	for _, id := range strings.Fields("a1 a2 b1 b2 c1") {
		fmt.Fprintf(&plan, "- Make ´id: %s´ ´run: touch %[1]s´ [hold]\n", id)
	}
	plan.WriteString("- Deploy ´id: last´ ´after: c1´ ´run: touch last´ [approval]\n")
	summary := r.Ralph("run", r.Plan(plan.String())).Want(3, "ralph squad approve --all").Stdout
	testkit.Equal(t, "the approvals in the summary", strings.Count(summary, "ralph squad approve"), 1)

	// A glob that fits nothing must not become a cancel of the whole run.
	r.Ralph("cancel", "z*").Want(2, "matches no step")
	r.Ralph("cancel", "b*").Want(0, "2 canceled")
	r.Ralph("cancel", "b*").Want(2, "no step that has yet to end")
	r.Ralph("approve", "--json", "a?").Want(1).JSON().Outcomes("landed landed failed failed waiting pending")
	r.Ralph("approve", "--json", "--all").Want(1).JSON().Outcomes("landed landed failed failed landed waiting")
}

func TestWorkThatAddsASecretIsApprovedOnlyByItsID(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Env = append(r.Env, "MY_API_TOKEN="+token)
	r.Write(r.Note("token"), token)
	plan := r.Plan("- Leak ´id: leak´ ´run: cp $SCRATCH/token .´\n- Paint ´run: touch wall´ [hold]")
	run := r.Ralph("run", "--json", plan).Want(3).JSON().Outcomes("waiting waiting").Run
	s := serve(r)
	page := s.want(200, s.request("GET", "/runs/"+run, nil))
	testkit.Equal(t, "the steps that can be ticked", strings.Count(page, `name="pick"`), 1)
	r.Ralph("approve", "--json", "--all").Want(3, "left out leak").JSON().Outcomes("waiting landed")
	r.Ralph("approve", "l*").Want(2, "left out leak")
	r.Ralph("approve", "leak").Want(0)
}
