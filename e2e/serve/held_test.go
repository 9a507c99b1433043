package serve

import (
	"fmt"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestACallerJudgesHeldWork(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", `case $PROMPT in *"Make it teal"*) echo teal ;; *) echo red ;; esac >colour`)
	s := serve(r, "")
	diff := func(task *a2a.Task) string { return fmt.Sprint(task.Artifacts[0].Parts[0].Data()) }
	task := s.send(message("1", "", "- Paint ´accept-file: colour´ [hold]"), a2a.TaskStateInputRequired, "is held", "step:1.1", "reject: ")
	testkit.Contains(t, "the first diff", diff(task), "+red")
	for _, unclear := range []string{"Looks fine", "reject", "reject: ", "do not approve"} {
		_, err := s.SendMessage(t.Context(), message("2", task.ID, unclear))
		testkit.Contains(t, "the refusal of "+unclear, fmt.Sprint(err), "is held")
	}
	task = s.send(message("2", task.ID, "Reject: Make it teal"), a2a.TaskStateInputRequired, "is held")
	testkit.Contains(t, "the second diff", diff(task), "+teal")
	testkit.Equal(t, "commits on main", r.Git("rev-list", "--count", "main"), "1")
	s.send(message("3", task.ID, "approve"), a2a.TaskStateCompleted, "1 landed")
	testkit.Equal(t, "what landed", r.Git("show", "main:colour"), "teal")

	// A step that the operator has taken is not the caller's to approve.
	id := s.send(message("4", "", "- Paint again ´accept-file: colour´ [hold]"), a2a.TaskStateInputRequired, "is held").ID
	r.Ralph("take", "1.1").Want(0)
	s.send(message("5", id, "approve"), a2a.TaskStateInputRequired, "send any message")
	testkit.Equal(t, "main", r.Git("show", "main:colour"), "teal")
}
