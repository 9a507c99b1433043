package sched

import (
	"fmt"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
)

// gather ends the StartGather under way.
func (h *harness) gather(refused map[string]MergeRefusal) {
	h.Helper()
	job := take[StartGather](h, "")
	gathered := Change{Base: job.Tip, Snapshot: fmt.Sprint(IDs(job.Members), " on ", job.Tip)}
	h.apply(GatherEnded{Job: job.Job, Work: gathered, Refused: refused})
}

// handIn takes members through their workers and checks, and into their whole.
func (h *harness) handIn(ids ...string) {
	h.Helper()
	for _, id := range ids {
		h.pass(id)
		h.gather(nil)
	}
}

func TestSections(t *testing.T) {
	red := map[string]MergeRefusal{WholeID: {Failure: &work.Failure{Summary: "red"}}}
	noAgent := func(s *setup) { s.Providers, s.steps[0].Run = nil, "command" }
	playAll(t, map[string]scenario{
		"a member starts from the work before it, and an outsider from the whole": {"+a +b:a x:a", nil, func(h *harness) {
			h.handIn("a")
			h.wantStages("gathered working pending pending")
			h.equal(h.step("b").Attempt.Base, "[a] on base")
			h.handIn("b")
			h.equal(h.step(WholeID).Next.Work.Snapshot, "[b] on base")
			h.pass(WholeID)
			h.merge(nil)
			h.wantStages("landed landed landed working")
		}},
		"a section follows the tip before a member starts": {"x +a +b:a,x", nil, func(h *harness) {
			h.handIn("a")
			h.pass("x")
			h.merge(nil)
			h.wantStages("landed gathered pending pending")
			h.gather(nil)
			h.equal(h.step("b").Attempt.Base, "[] on tip1")
		}},
		"a member that conflicts goes back at no attempt": {"+a +b", nil, func(h *harness) {
			h.handIn("a")
			h.pass("b")
			h.gather(map[string]MergeRefusal{"b": {Conflicts: []string{"a"}}})
			h.wantStages("gathered working pending")
			h.equal(h.step("b").Failures, 0)
			h.equal(h.step("b").Reason, "it conflicts with a in a")
		}},
		"the repair has all its attempts": {"+a", nil, func(h *harness) {
			h.handIn("a")
			for range 3 {
				h.wantStages("gathered working")
				h.pass(WholeID)
				h.merge(red)
			}
			h.wantStages("skipped failed")
		}},
		"with no agent the section fails, and a retry checks it again": {"+a", noAgent, func(h *harness) {
			h.handIn("a")
			h.pass(WholeID)
			h.merge(red)
			h.wantStages("skipped failed")
			h.equal(h.command(Retry, "a"), "applied")
			h.wantStages("gathered working")
			h.equal(take[StartWork](h, WholeID).Agent, "")
		}},
		"the others are kept when a member fails": {"+a +b +c:b x:b", func(s *setup) { s.MaxFailures = 1 }, func(h *harness) {
			h.failChecks("a")
			h.handIn("b", "c")
			h.wantStages("failed skipped skipped skipped skipped")
			h.equal(h.command(Retry, "a"), "applied")
			h.wantStages("working gathered gathered pending pending")
		}},
		"a member's hold is the whole's": {"+a", func(s *setup) { s.steps[0].Hold = true }, func(h *harness) {
			h.handIn("a")
			h.pass(WholeID)
			h.wantStages("gathered held")
			h.equal(h.step(WholeID).Attempt.GateLeftOut, false)
		}},
		"to cancel gathered work is to cancel the section": {"+a +b", nil, func(h *harness) {
			h.handIn("a")
			h.equal(h.command(Cancel, "a"), "applied")
			h.wantStages("skipped canceled skipped")
		}},
		"a member may be added until the whole begins": {"+a +b", nil, func(h *harness) {
			add := func(id string) string {
				added := Step{Step: plan.Step{ID: id, Together: "section"}, Stage: Pending}
				h.apply(Tick{Commands: []Command{{Verb: Add, NewSteps: []Step{added}}}})
				closed, _ := effectOf[CloseCommand](h)
				return closed.Refusal
			}
			h.handIn("a")
			h.equal(add("c"), "")
			h.equal(h.step("c").Attempt.Base, "[a] on base")
			h.handIn("b")
			h.wantStages("gathered gathered pending working")
			h.handIn("c")
			h.equal(add("d") != "", true)
		}},
	})
}
