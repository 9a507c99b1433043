package evidence_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

func TestWhatRunsAgain(t *testing.T) {
	type try struct {
		room   evidence.Room
		commit string
		suite  work.Suite
	}
	const clean, own, kept = evidence.CleanRoom, evidence.OwnWorktree, evidence.KeptClone
	with := func(suite work.Suite, change func(*work.Suite)) work.Suite {
		change(&suite)
		return suite
	}
	excused := with(gate("red", "y"), func(s *work.Suite) { s.Excused = []string{"red"} })
	known := with(gate("x"), func(s *work.Suite) { s.Known.All = true })
	onBase := func(base string) work.Suite { return with(gate("x"), func(s *work.Suite) { s.Base = base }) }
	for name, c := range map[string]struct {
		first, second try
		ran           string
	}{
		"a pass in the clean room is reused":     {try{clean, "c", gate("x", "y")}, try{clean, "c", gate("x", "y")}, ""},
		"not on another commit with that tree":   {try{clean, "c", gate("x")}, try{clean, "c2", gate("x")}, "C2:x"},
		"not for a part of a suite":              {try{clean, "c", gate("x")}, try{clean, "c", gate("x", "y")}, "C:x,y"},
		"not by another step":                    {try{clean, "c", acceptance("s", "x")}, try{clean, "c", acceptance("t", "x")}, "C:x"},
		"not between the gate and a step":        {try{clean, "c", gate("x")}, try{clean, "c", acceptance("s", "x")}, "C:x"},
		"not with another base":                  {try{clean, "c", gate("x")}, try{clean, "c", onBase("a")}, "C:x"},
		"but with no new work on top":            {try{clean, "c", gate("x")}, try{clean, "c", onBase("c")}, ""},
		"not with fewer commands excused":        {try{clean, "c", excused}, try{clean, "c", gate("red", "y")}, "C:red"},
		"not with fewer tests excused":           {try{clean, "c", known}, try{clean, "c", gate("x")}, "C:x"},
		"a pass in a step's worktree never is":   {try{own, "c", gate("x")}, try{clean, "c", gate("x")}, "C:x"},
		"nor one in a kept clone":                {try{kept, "c", gate("x")}, try{clean, "c", gate("x")}, "C:x"},
		"nor a failure that nothing has weighed": {try{clean, "c", gate("red")}, try{clean, "c", gate("red")}, "C:red"},
		"steps share a proof":                    {try{kept, "b", acceptance("s", "red")}, try{kept, "b", acceptance("t", "red")}, ""},
		"unless it names the step":               {try{kept, "b", acceptance("s", "$RALPH_STEP")}, try{kept, "b", acceptance("t", "$RALPH_STEP")}, "B:$RALPH_STEP"},
		"a proof settles no check that counts":   {try{kept, "b", acceptance("s", "red")}, try{clean, "b", acceptance("s", "red")}, "B:red"},
		"set-up is checked with no suite":        {try{clean, "c", gate()}, try{clean, "d", gate()}, "D:"},
		"but once for a commit":                  {try{clean, "c", gate("x")}, try{clean, "c", gate()}, ""},
		"a set-up that failed is not a pass":     {try{clean, "broken", gate()}, try{clean, "broken", gate()}, "BROKEN:"},
		"a step with no check needs no worktree": {try{own, "c", gate()}, try{own, "d", gate()}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig("", func(c *evidence.Checks) { c.HasSetup = true })
			for _, try := range []try{c.first, c.second} {
				r.takeRan()
				request := r.inquiry().InCleanRoom(try.commit, evidence.All, try.suite)
				request.Room = try.room
				if _, err := r.Run(t.Context(), request); err != nil {
					t.Fatal(err)
				}
			}
			if got := r.takeRan(); got != c.ran {
				t.Errorf("the second time it ran %q, want %q", got, c.ran)
			}
		})
	}
}

func TestATreeIsJudgedOnceUntilAPersonAsks(t *testing.T) {
	r := newRig("FPF", func(c *evidence.Checks) { c.Retries = 0 })
	judge := func(commit string) string {
		verdict := weigh(t, r, r.inquiry().InCleanRoom(commit, evidence.AllButLast, gate("g")), evidence.Suspicion{})
		return verdict + ": " + r.takeRan()
	}
	got := []string{judge("s1"), judge("s2")}
	r.ForgetFailures()
	got = append(got, judge("s3"))
	if want := []string{"blamed: S1:g B:g", "blamed: ", "blamed: S3:g B:g"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestResults(t *testing.T) {
	r := newRig("", nil)
	inquiry := r.inquiry()
	excused := gate("red", "edit")
	excused.Excused = []string{"red"}
	withFile := acceptance("s", "x")
	withFile.Files = []string{"there"}
	verdict, err := r.Run(t.Context(), inquiry.InCleanRoom("c", evidence.All, excused, withFile))
	if verdict.Failure != nil || err != nil || !slices.Equal(verdict.Red, []string{"red"}) {
		t.Fatalf("verdict %v, error %v", verdict, err)
	}
	var records []string
	for _, c := range inquiry.TakeResults() {
		records = append(records, fmt.Sprintf("%s/%s=%d", c.Task, c.Command, c.ExitCode))
	}
	if want := []string{"s/accept-file: there=0", "/red=1", "/edit=0", "s/x=0"}; !slices.Equal(records, want) {
		t.Errorf("the records are %q, want %q", records, want)
	}
	if first, second := inquiry.EditWarning(), inquiry.EditWarning(); !strings.Contains(first, ": code.") || second != "" {
		t.Errorf("the warnings are %q and %q", first, second)
	}

	r.takeRan()
	withFile.Files = []string{"gone"}
	verdict, _ = r.Run(t.Context(), inquiry.InCleanRoom("d", evidence.All, gate("x"), withFile))
	if ran := r.takeRan(); verdict.Failure == nil || verdict.Failure.Summary != "the file gone does not exist" || ran != "" {
		t.Errorf("a missing file gave %v, after running %q", verdict.Failure, ran)
	}
}
