package report

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestARunWithNoAgentHasNoUnknownCost(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	for _, view := range [][]string{
		{"run", r.Plan(twoSteps)}, {"status"}, {"list"}, {"evidence", "1.1"}, {"report"}, {"report", "--html"}, {"demo"},
	} {
		lacks(t, view[0], r.Ralph(view...).Want(0).Stdout, "unknown")
	}
}
