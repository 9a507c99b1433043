package refactor

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func fiveFiles(t *testing.T) *testkit.Repo {
	t.Parallel()
	return testkit.New(t, "f/a", "", "f/b", "", "f/c", "", "f/d", "", "f/e", "")
}

func TestTheCanariesTellWhatTheRestWillCost(t *testing.T) {
	r := fiveFiles(t)
	r.Agent("mine", `echo new >$RALPH_STEP; echo 'RALPH_USAGE: {"cost_usd": 0.25}'; echo done`)
	each := []string{"each", "f/*", "--prompt", "Mend {}", "--canary", "2"}
	r.Ralph(append(each, "--hold")...).Want(3, "Going by 2 canary steps, the 3 steps left will take about ", "$0.75.")
	rest := r.Ralph("status", "--json").JSON().Forecast
	testkit.Equal(t, "the cost", *rest.CostUSD, 0.75)
	testkit.Equal(t, "there is a time", rest.Seconds > 0, true)

	res := r.Ralph(append(each, "--again", "--order", "serial", "--json")...).Want(0, "the 3 steps left", "$0.75.")
	testkit.Equal(t, "forecasts", strings.Count(res.Stderr, "Going by"), 1)
	testkit.Equal(t, "a forecast at the end", res.JSON().Forecast, nil)
}

func TestANewPromptForAnUnfinishedSweepIsRefused(t *testing.T) {
	r := fiveFiles(t)
	r.Agent("mine", `echo >>"$SCRATCH/calls"; case "$RALPH_STEP $PROMPT" in f/e*Try*) ;; *) echo new >>$RALPH_STEP ;; esac; echo done`)
	each := func(prompt string, more ...string) testkit.Result {
		return r.Ralph(append([]string{"each", "--prompt", prompt, "--accept", "grep new {}", "--attempts", "1"}, more...)...)
	}
	each("Try {}", "f/*").Want(1)
	each("Mend {}", "f/*").Want(2, "retry --failed", "--hint", "--again")
	testkit.Equal(t, "agent calls", r.Count("calls"), 5)

	each("Mend {}", "f/e").Want(0)
	each("Mend {}", "f/*", "--again").Want(0)
	each("Polish {}", "f/*").Want(0)
	testkit.Equal(t, "agent calls", r.Count("calls"), 16)
}
