package evidence_test

import (
	"fmt"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// weigh runs a request, weighs its failure against the commit b, and says what came of that.
func weigh(t *testing.T, r *rig, request evidence.Request, suspicion evidence.Suspicion) string {
	t.Helper()
	verdict, err := r.Run(t.Context(), request)
	var finding evidence.Finding
	if verdict.Failure != nil {
		suspicion.Step = "step"
		suspicion.Failure = verdict.Failure
		suspicion.Without = "b"
		suspicion.Gate = gate("g")
		finding, err = request.For.Weigh(t.Context(), suspicion)
	}
	switch {
	case err != nil:
		t.Fatal(err)
	case finding.Proven != nil:
		return "blamed"
	case finding.Outage != nil && finding.Outage.Step != "":
		return "it alone waits"
	case finding.Outage != nil:
		return "waits"
	}
	return "passed"
}

// In these rows s is the commit with the step, b the one without, and e an earlier one of the step's.
func TestEvidence(t *testing.T) {
	const clean, own = evidence.CleanRoom, evidence.OwnWorktree
	retries := func(n int) func(*evidence.Checks) { return func(c *evidence.Checks) { c.Retries = n } }
	knownFlake := func(c *evidence.Checks) {
		c.Retries = 2
		c.MarkFlaky("g")
	}
	caches := func(c *evidence.Checks) { c.HasCaches = true }
	fleet := func(c *evidence.Checks) { c.OnFleet = true }
	g, a := gate("g"), acceptance("step", "a")
	var nowhere sched.Accepted
	inClone := sched.Accepted{Commit: "e", InCleanRoom: true}
	inOwn := sched.Accepted{Commit: "e"}
	for name, c := range map[string]struct {
		adjust   func(*evidence.Checks)
		room     evidence.Room
		suite    work.Suite
		accepted sched.Accepted
		script   string
		want     string
	}{
		"a flake":                {retries(2), clean, g, nowhere, "FP", "passed, 1 flakes: S:g S:g"},
		"a flake, twice":         {retries(2), clean, g, nowhere, "FFPP", "passed, 1 flakes: S:g S:g B:g S!:g"},
		"a fault":                {retries(2), clean, g, nowhere, "FFPF", "blamed, 0 flakes: S:g S:g B:g S!:g"},
		"a fault, with no retry": {nil, clean, g, nowhere, "FP", "blamed, 0 flakes: S:g B:g"},
		"an outage":              {retries(2), clean, g, nowhere, "F", "waits, 0 flakes: S:g S:g B:g B:g B!:g"},
		"a known flake":          {knownFlake, clean, g, nowhere, "FFFP", "passed, 1 flakes: S:g S:g S:g S:g"},
		"a flake in the control": {retries(2), clean, g, nowhere, "FFFPFP", "passed, 2 flakes: S:g S:g B:g B:g S!:g S!:g"},

		"a collision":              {retries(2), clean, g, nowhere, "CCPPPC", "passed, 0 flakes, collides: S:g S:g B:g S!:g B:g B:g"},
		"that, with no retry":      {nil, clean, g, nowhere, "CPPPC", "passed, 0 flakes, collides: S:g B:g S!:g B:g B:g"},
		"a flake in a crowd":       {retries(2), clean, g, nowhere, "CB", "passed, 1 flakes: S:g S:g B:g B:g"},
		"a crowd is not an outage": {nil, clean, g, nowhere, "FCPPC", "blamed, 0 flakes, collides: S:g B:g B!:g B:g B:g"},

		"a retry gets a clone":            {retries(2), own, a, nowhere, "FFPF", "blamed, 0 flakes: s:a S:a B:g S!:a"},
		"only a clone blames":             {nil, own, a, nowhere, "FPP", "passed, 0 flakes: s:a B:g S!:a"},
		"a spoilt worktree is no flake":   {retries(2), own, a, nowhere, "FPF", "passed, 0 flakes: s:a S:a s:a s:a"},
		"but one that passes later is":    {retries(2), own, a, nowhere, "FP", "passed, 1 flakes: s:a S:a s:a"},
		"the step's check, in an outage":  {nil, clean, a, nowhere, "FF", "waits, 0 flakes: S:a B:g"},
		"too slow with the step":          {nil, clean, a, nowhere, "TFP", "blamed, 0 flakes: S:a B:a B:g"},
		"too slow without it too":         {nil, clean, a, nowhere, "TT", "waits, 0 flakes: S:a B:a"},
		"it still passes where it did":    {nil, clean, a, inClone, "FP", "blamed, 0 flakes: S:a E:a"},
		"it fails there now":              {caches, clean, a, inClone, "FF", "it alone waits, 0 flakes: S:a E:a"},
		"the same, in its worktree":       {nil, clean, a, inOwn, "FF", "it alone waits, 0 flakes: S:a e:a"},
		"it passes in its worktree":       {nil, clean, a, inOwn, "FP", "blamed, 0 flakes: S:a e:a"},
		"a cache may have helped it pass": {caches, clean, a, inOwn, "FP", "blamed, 0 flakes: S:a B:g"},
		"so may its machine":              {fleet, clean, a, inOwn, "FP", "blamed, 0 flakes: S:a B:g"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(c.script, c.adjust)
			request := r.inquiry().InCleanRoom("s", evidence.AllButLast, c.suite)
			request.Room = c.room
			got := weigh(t, r, request, evidence.Suspicion{Accepted: c.accepted})
			got += fmt.Sprintf(", %d flakes", len(r.flakes))
			if len(r.warnings) > 0 {
				got += ", collides"
			}
			if got += ": " + r.takeRan(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
