package merging

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// The queue stacks its verified entries again when the target moves before they land.
func TestAStepThatIsCompleteWithNoChangeAddsNothingToANewStack(t *testing.T) {
	step := &sched.Step{Stage: sched.Unchanged, Attempt: sched.Attempt{Files: []string{"file"}}}
	built, conflicts, err := (&merge{layers: map[layerKey]layer{}}).stackUp(t.Context(), "moved", []*entry{{step: step}})
	if built.top() != "moved" || len(conflicts) > 0 || err != nil {
		t.Errorf("the top is %s, with the conflicts %v and the error %v", built.top(), conflicts, err)
	}
}
