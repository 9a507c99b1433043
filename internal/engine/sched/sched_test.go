package sched

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

type scenario struct {
	graph  string
	adjust func(*setup)
	play   func(h *harness)
}

func playAll(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { s.play(start(t, s.graph, s.adjust)) })
	}
}

func oneJob(s *setup) { s.MaxWorkers = 1 }

func TestDispatch(t *testing.T) {
	playAll(t, map[string]scenario{
		"the longest chain goes first": {"a b c:b", oneJob, func(h *harness) {
			h.wantStages("pending working pending")
		}},
		"a step starts from the commit that holds its needs": {"a b:a", nil, func(h *harness) {
			h.pass("a")
			h.wantStages("queued pending")
			h.merge(nil)
			h.equal(h.step("b").Attempt.Base, "tip1")
		}},
		"a worker is free while its step is checked": {"a b", oneJob, func(h *harness) {
			h.exit("a", work.Exit{})
			h.wantStages("checking working")
		}},
		"a worker is reserved for the next link of a chain, briefly": {"a b:a c:b x", oneJob, func(h *harness) {
			h.exit("a", work.Exit{})
			h.wantStages("checking pending pending pending")
			h.wait(reserveTime)
			h.wantStages("checking pending pending working")
		}},
		"checks keep to their limit": {"a b", func(s *setup) { s.MaxChecks = 1 }, func(h *harness) {
			h.exit("a", work.Exit{})
			h.exit("b", work.Exit{})
			h.equal(len(h.jobs), 1)
			h.apply(VerifyEnded{Job: take[StartVerify](h, "a").Job})
			take[StartVerify](h, "b")
		}},
		"a spent budget starts nothing": {"a b", func(s *setup) { s.MaxWorkers, s.Budget = 1, 2 }, func(h *harness) {
			h.apply(CostCounted{USD: 2})
			h.pass("a")
			h.merge(nil)
			h.equal(h.finish(), RunWaiting)
			h.equal(h.step("b").Stalled, true)
		}},
		"a ticked step passes its needs on": {"a b:a c:b", func(s *setup) { s.steps[1].Done = true }, func(h *harness) {
			h.merge(nil)
			h.wantStages("working unchanged pending")
		}},
		"a fan-out that fails costs no attempt, and splits up": {"a b", func(s *setup) {
			s.providers[0].Capabilities.NativeFanout = true
		}, func(h *harness) {
			h.equal(len(h.jobs), 1)
			h.exit("a", work.Exit{Error: "crashed", Shared: true})
			h.equal([]int{len(h.jobs), h.step("a").Failures}, "[2 0]")
		}},
	})
}

func TestAttempts(t *testing.T) {
	limited := work.Edited{Refusal: &provider.Error{Kind: provider.RateLimited}}
	playAll(t, map[string]scenario{
		"a failure goes to the next provider with its work": {"a", nil, func(h *harness) {
			h.failChecks("a")
			job := take[StartWork](h, "a")
			h.equal([]string{job.Agent, job.Steps[0].Next.Work.Snapshot, job.Steps[0].Next.Feedback}, "[second a1 red]")
		}},
		"the last failure skips what depends on it, and nothing else": {"a b:a c:b x", nil, func(h *harness) {
			h.failChecks("a")
			h.failChecks("a")
			h.wantStages("failed skipped skipped working")
			h.equal(h.step("c").Reason, "it depends on a, which failed")
		}},
		"a worker that reports an error is not checked": {"a", nil, func(h *harness) {
			h.exit("a", work.Exit{Error: "crashed"})
			h.equal(take[StartWork](h, "a").Steps[0].Failures, 1)
			h.equal(len(h.jobs), 0)
		}},
		"a rate limit pauses the provider at no attempt": {"a", nil, func(h *harness) {
			h.cutShort("a", limited)
			h.equal([]any{h.stages(), h.step("a").Attempts, h.run.Idle()}, "[pending 0 false]")
			h.wait(firstBackoff)
			h.wantStages("working")
		}},
		"an unusable provider is dropped": {"a", nil, func(h *harness) {
			h.cutShort("a", work.Edited{Refusal: &provider.Error{Kind: provider.Unusable}})
			h.equal(take[StartWork](h, "a").Agent, "second")
		}},
		"interrupted work is set aside": {"a", nil, func(h *harness) {
			h.apply(Stop{})
			h.cutShort("a", work.Edited{Interrupted: true, Snapshot: "part"})
			next := h.step("a").Next
			h.equal([]any{next.Work.Snapshot == "", next.InterruptedBranch, h.finish()}, "[true saved interrupted]")
		}},
		"an agent that remembers goes on from it": {"a", func(s *setup) {
			s.providers[0].Capabilities.Resume = true
		}, func(h *harness) {
			h.cutShort("a", work.Edited{Interrupted: true, Snapshot: "part"})
			h.equal(h.step("a").Next.Work.Snapshot, "part")
		}},
		"only a first question is free where nobody answers": {"a", func(s *setup) { s.DecideQuestions = true }, func(h *harness) {
			h.exit("a", work.Exit{Question: "which?"})
			h.exit("a", work.Exit{Question: "which?"})
			h.equal(h.step("a").Failures, 1)
		}},
		"a reviewer can refuse": {"a", func(s *setup) { s.Reviewer = "second" }, func(h *harness) {
			h.pass("a")
			h.apply(ReviewEnded{Job: take[StartReview](h, "a").Job, Failure: &work.Failure{Summary: "no"}})
			h.pass("a")
			h.apply(ReviewEnded{Job: take[StartReview](h, "a").Job})
			h.equal([]any{h.stages(), h.step("a").Failures}, "[queued 1]")
		}},
		"a late result changes nothing": {"a", nil, func(h *harness) {
			h.apply(WorkEnded{Job: "of-a-dead-driver", Results: []AttemptResult{{Step: "a"}}})
			h.equal([]any{h.stages(), len(h.effects)}, "[working 0]")
		}},
	})
}

func TestTheSameTreeTwice(t *testing.T) {
	fiveAttempts := func(s *setup) { s.MaxFailures = 5 }
	playAll(t, map[string]scenario{
		"no agent is called a third time": {"a", fiveAttempts, func(h *harness) {
			h.tree = "same"
			var called []string
			for h.stages() == "working" {
				called = append(called, h.step("a").Attempt.Provider)
				h.failChecks("a")
			}
			h.equal([]any{called, h.stages()}, "[[first second first] failed]")
			h.command(Retry, "a")
			h.wantStages("working")
		}},
		"nor is a command": {"a", func(s *setup) { s.MaxFailures, s.steps[0].Run = 5, "run" }, func(h *harness) {
			h.tree = "same"
			h.failChecks("a")
			h.failChecks("a")
			h.wantStages("failed")
		}},
		"a worker that crashes has handed nothing back": {"a", fiveAttempts, func(h *harness) {
			h.tree = "same"
			for range 4 {
				h.exit("a", work.Exit{Error: "crashed"})
			}
			h.wantStages("working")
		}},
	})
}

func TestTheBaseCheck(t *testing.T) {
	when := func(check BaseCheck) func(*setup) { return func(s *setup) { s.BaseCheck, s.MaxWorkers = check, 2 } }
	playAll(t, map[string]scenario{
		"a red base costs one round of agents": {"a b c", when(BaseBesideAgents), func(h *harness) {
			h.exit("a", work.Exit{})
			h.apply(BaseChecked{Job: take[StartBaseCheck](h, "").Job, Block: blocked(queue.RedBase, "it is red\nMend it")})
			h.exit("b", work.Exit{})
			h.equal([]any{h.stages(), h.finish(), h.step("c").Reason}, "[checking checking pending waiting it is red]")
		}},
		"a green one lets the rest go on": {"a b c", when(BaseBesideAgents), func(h *harness) {
			h.exit("a", work.Exit{})
			h.apply(BaseChecked{Job: take[StartBaseCheck](h, "").Job})
			take[StartVerify](h, "a")
			h.wantStages("checking working working")
		}},
		"after it was red, no agent starts before it": {"a", when(BaseBeforeAgents), func(h *harness) {
			h.wantStages("pending")
			h.apply(BaseChecked{Job: take[StartBaseCheck](h, "").Job})
			h.wantStages("working")
		}},
		"a command needs none, unless it cannot start": {"a", func(s *setup) {
			s.BaseCheck, s.steps[0].Run = BaseBesideAgents, "run"
		}, func(h *harness) {
			h.equal(len(h.jobs), 1)
			h.cutShort("a", work.Edited{Failure: &work.Failure{Command: "install"}})
			h.apply(BaseChecked{Job: take[StartBaseCheck](h, "").Job, Block: blocked(queue.RedBase, "no set-up")})
			h.equal([]any{h.finish(), h.step("a").Attempts}, "[waiting 0]")
		}},
	})
}

func TestMerging(t *testing.T) {
	gate := func(s *setup) { s.Gate = []string{"make"} }
	conflict := MergeRefusal{Conflicts: []string{"a"}}
	playAll(t, map[string]scenario{
		"the gate is left to the merge": {"a b", gate, func(h *harness) {
			h.exit("a", work.Exit{})
			h.equal(take[StartVerify](h, "a").Step.Attempt.GateLeftOut, true)
		}},
		"work that will be read meets it first": {"a", func(s *setup) { s.Hold = true }, func(h *harness) {
			h.exit("a", work.Exit{})
			h.equal(take[StartVerify](h, "a").Step.Attempt.GateLeftOut, false)
		}},
		"so does work that has failed it": {"a", gate, func(h *harness) {
			h.pass("a")
			h.merge(map[string]MergeRefusal{"a": {Failure: &work.Failure{Suite: work.Suite{IsGate: true}}}})
			h.exit("a", work.Exit{})
			h.equal(take[StartVerify](h, "a").Step.Attempt.GateLeftOut, false)
		}},
		"a batch waits for a step that is about to join it": {"a b c", gate, func(h *harness) {
			h.pass("a")
			h.exit("b", work.Exit{})
			h.wait(minBatchWait)
			h.apply(VerifyEnded{Job: take[StartVerify](h, "b").Job})
			h.equal(IDs(take[StartMerge](h, "").Batch), "[a b]")
		}},
		"a doubt in the merge outweighs an approval": {"a", func(s *setup) { s.Hold, s.HoldDoubts = true, true }, func(h *harness) {
			h.pass("a")
			h.command(Approve, "a")
			h.merge(map[string]MergeRefusal{"a": {Findings: Findings{Doubts: []Doubt{{Kind: Flaky}}}}})
			h.equal([]any{h.stages(), h.step("a").Failures, h.step("a").Attempt.Findings.kinds()}, "[held 0 flaky]")
		}},
		"an acceptance that fails on the last tree fails the run": {"a b:a", func(s *setup) { s.steps[0].Accept = []string{"a"} }, func(h *harness) {
			h.pass("a")
			h.merge(nil)
			h.pass("b")
			h.merge(nil)
			job := take[StartLastCheck](h, "")
			h.apply(LastChecked{Job: job.Job, Broken: map[string]string{"a": "it fails"}})
			h.equal([]any{IDs(job.Steps), h.finish(), h.step("a").Broken}, "[[a] failed it fails]")
		}},
		"a batch gathers while others work": {"a b c", nil, func(h *harness) {
			h.pass("a", "b")
			h.equal(len(h.jobs), 1)
			h.wait(minBatchWait)
			h.equal(IDs(take[StartMerge](h, "").Batch), "[a b]")
		}},
		"a batch near the end waits for the last step": {"a b c d e f g h", func(s *setup) { s.MaxWorkers = 8 }, func(h *harness) {
			h.pass("a", "b", "c", "d", "e")
			h.wait(minBatchWait)
			h.merge(nil)
			h.pass("f", "g")
			h.wait(minBatchWait)
			h.equal(len(h.jobs), 1)
			h.wait(maxBatchWait)
			h.equal(IDs(take[StartMerge](h, "").Batch), "[f g]")
		}},
		"conflicts cost no attempt, and are resolved one at a time": {"a b c", nil, func(h *harness) {
			h.pass("a", "b", "c")
			h.merge(map[string]MergeRefusal{"b": conflict, "c": conflict})
			h.wantStages("landed working pending")
			h.equal([]any{h.step("b").Failures, h.step("b").Reason}, "[0 it conflicts with a in a]")
		}},
		"that holds with one attempt too": {"a b", func(s *setup) { s.MaxFailures = 1 }, func(h *harness) {
			h.pass("a", "b")
			h.merge(map[string]MergeRefusal{"b": conflict})
			h.wantStages("landed working")
		}},
		"a step cannot lose to the target for ever": {"a", func(s *setup) { s.MaxFailures = 1 }, func(h *harness) {
			for range outsideRaces + 1 {
				h.wantStages("working")
				h.pass("a")
				h.merge(map[string]MergeRefusal{"a": conflict})
			}
			h.wantStages("failed")
		}},
		"nor can a command": {"a", func(s *setup) { s.MaxFailures, s.steps[0].Run = 1, "run" }, func(h *harness) {
			for range outsideRacesOfCommand + 1 {
				h.wantStages("working")
				h.pass("a")
				h.merge(map[string]MergeRefusal{"a": conflict})
			}
			h.wantStages("failed")
		}},
		"a step whose own check is down waits, and no other": {"a b c:b", nil, func(h *harness) {
			h.pass("a", "b")
			h.merge(map[string]MergeRefusal{"a": {Block: blocked(queue.Outage, "it is down")}})
			h.wantStages("queued landed working")
			h.pass("c")
			h.merge(map[string]MergeRefusal{"a": {Block: blocked(queue.Outage, "it is still down")}})
			h.equal([]any{h.finish(), h.step("a").Failures, h.step("a").Reason}, "[waiting 0 it is still down]")
		}},
		"each loser of a race starts from the one before, with no merge between": {"a b c", nil, func(h *harness) {
			lost := MergeRefusal{Failure: &work.Failure{Summary: "red"}, LostRace: true}
			h.pass("a", "b", "c")
			h.merge(map[string]MergeRefusal{"b": lost, "c": lost})
			h.pass("b")
			h.wantStages("landed queued working")
			h.equal([]any{h.step("c").Failures, h.step("c").Attempt.Base}, "[0 b2]")
			h.pass("c")
			h.equal(IDs(take[StartMerge](h, "").Batch), "[b c]")
		}},
		"a loser does not pay for the red work that it began from": {"a b c", func(s *setup) { s.MaxFailures = 1 }, func(h *harness) {
			red := MergeRefusal{Failure: &work.Failure{Summary: "red"}}
			h.pass("a", "b", "c")
			h.merge(map[string]MergeRefusal{"b": conflict, "c": conflict})
			h.pass("b", "c")
			h.merge(map[string]MergeRefusal{"b": red, "c": red})
			h.equal([]any{h.stages(), h.step("c").Attempt.Base}, "[landed failed working tip2]")
			h.failChecks("c")
			h.wantStages("landed failed failed")
		}},
		"even if that is red outside its paths": {"a b c", nil, func(h *harness) {
			red := MergeRefusal{Failure: &work.Failure{Summary: "red"}, Elsewhere: []string{"b"}}
			h.pass("a", "b", "c")
			h.merge(map[string]MergeRefusal{"b": conflict, "c": conflict})
			h.pass("b", "c")
			h.merge(map[string]MergeRefusal{"b": red, "c": red})
			h.wantStages("landed failed working")
		}},
		"a step waits out an outage, and goes on once another passes": {"a b", nil, func(h *harness) {
			h.exit("a", work.Exit{})
			h.apply(VerifyEnded{Job: take[StartVerify](h, "a").Job, Block: blocked(queue.Outage, "it is down")})
			h.equal(len(h.jobs), 1)
			h.pass("b")
			h.equal(take[StartVerify](h, "a").Step.Failures, 0)
		}},
		"set-up that fails before any work is tried again, at no attempt": {"a", func(s *setup) { s.OutageWait = time.Second }, func(h *harness) {
			down := work.Edited{Failure: &work.Failure{Summary: "it is down", Command: "install"}}
			h.cutShort("a", down)
			h.equal([]any{len(h.jobs), h.run.Idle()}, "[0 false]")
			h.wait(time.Second)
			h.cutShort("a", down)
			h.equal([]any{h.finish(), h.step("a").Attempts, h.step("a").Failures}, "[waiting 0 0]")
		}},
		"a slow merge waits for the steps at work": {"a b", func(s *setup) { s.HasMergeGate = true }, func(h *harness) {
			h.pass("a")
			h.wait(minBatchWait)
			h.equal(len(h.jobs), 1)
			h.wait(maxBatchWait)
			h.equal(IDs(take[StartMerge](h, "").Batch), "[a]")
		}},
		"a blocked merge blames nobody": {"a", nil, func(h *harness) {
			h.pass("a")
			h.blockMerge(blocked(queue.Outage, "the tip is red"))
			h.equal([]any{h.finish(), h.step("a").Failures, h.step("a").Reason}, "[waiting 0 the tip is red]")
		}},
		"a resumed run catches up with its target first": {"a", func(s *setup) { s.Resumed = true }, func(h *harness) {
			h.wantStages("pending")
			h.merge(nil)
			h.equal(h.step("a").Attempt.Base, "tip1")
		}},
	})
}

func TestCommands(t *testing.T) {
	playAll(t, map[string]scenario{
		"an answer sends the step back to work": {"a", nil, func(h *harness) {
			h.equal(h.command(AnswerQuestion, "a"), "in run run, step a has no open question: it is working")
			h.exit("a", work.Exit{Question: "which?"})
			h.wantStages("needs-answer")
			h.command(AnswerQuestion, "a")
			h.equal(take[StartWork](h, "a").Steps[0].Next.Answers, "[{which? yes}]")
		}},
		"approval may come early": {"a b:a", func(s *setup) { s.steps[0].Approval, s.steps[1].Approval = true, true }, func(h *harness) {
			h.wantStages("needs-approval pending")
			h.command(Approve, "a", "b")
			h.pass("a")
			h.merge(nil)
			h.wantStages("landed working")
		}},
		"a retry revives what was skipped": {"a b:a", func(s *setup) { s.MaxFailures = 1 }, func(h *harness) {
			h.failChecks("a")
			h.equal(h.command(Retry, "b"), "in run run, step b depends on a, so retry that: it is canceled")
			h.command(Retry, "a")
			h.wantStages("working pending")
		}},
		"a retry waits for the canceled worker": {"a", nil, func(h *harness) {
			h.command(Cancel, "a")
			_, stopped := effectOf[StopJob](h)
			h.equal([]any{stopped, h.command(Retry, "a")}, "[true open]")
			h.cutShort("a", work.Edited{Interrupted: true})
			h.equal(h.command(Retry, "a"), "applied")
		}},
		"a cancel waits for a merge": {"a", nil, func(h *harness) {
			h.pass("a")
			h.equal(h.command(Cancel, "a"), "open")
			h.merge(nil)
			h.equal(h.command(Cancel, "a"), "in run run, step a has ended already: it is completed")
		}},
		"an approval is for the work that was read": {"a", func(s *setup) { s.Hold = true }, func(h *harness) {
			h.pass("a")
			h.apply(Tick{Commands: []Command{{Verb: Approve, Steps: []string{"a"}, Asked: []string{"other"}}}})
			h.wantStages("held")
			h.command(Approve, "a")
			h.merge(map[string]MergeRefusal{"a": {Conflicts: []string{"a"}}})
			h.pass("a")
			h.wantStages("held")
		}},
		"approved work waits for no batch": {"a b", func(s *setup) { s.steps[0].Hold = true }, func(h *harness) {
			h.pass("a")
			h.command(Approve, "a")
			h.merge(nil)
			h.wantStages("landed working")
		}},
		"a rejection uses no attempt": {"a", func(s *setup) { s.steps[0].Hold = true }, func(h *harness) {
			h.pass("a")
			h.command(Reject, "a")
			h.equal([]any{h.stages(), h.step("a").Failures, h.step("a").Next.Hints}, "[working 0 [yes]]")
		}},
		"a person gets a step once its worker has ended": {"a", nil, func(h *harness) {
			h.equal(h.command(Take, "a"), "open")
			h.cutShort("a", work.Edited{Interrupted: true, Snapshot: "part"})
			h.equal([]any{h.command(Take, "a"), h.stages(), h.finish()}, "[applied taken waiting]")
		}},
		"a person's work that fails goes to no agent": {"a", nil, func(h *harness) {
			h.exit("a", work.Exit{Question: "which?"})
			h.command(Take, "a")
			h.command(Submit, "a")
			h.failChecks("a")
			h.wantStages("taken")
		}},
		"a fresh retry drops the work of a stalled step": {"a", nil, func(h *harness) {
			h.pass("a")
			job := h.blockMerge(blocked(queue.Outage, "the tip is red"))
			h.finish()
			h.run = New(defaultSettings(), job.Progress, h.run.Steps(), []Provider{{Name: "first"}, {Name: "second"}})
			fresh := Details{Retry: RetryOptions{Fresh: true}}
			h.apply(Start{Commands: []Command{{Verb: Retry, Steps: []string{"a"}, Details: fresh}}})
			h.equal(take[StartWork](h, "a").Steps[0].Next.Work, Change{})
		}},
		"a driver that only cancels does not hand over for new checks": {"a b", func(s *setup) { s.OnlyCommand = Cancel }, func(h *harness) {
			h.command(Cancel, "a")
			h.apply(ChecksChanged{})
			h.equal(h.run.AwaitsNewChecks(), false)
		}},
		"a run is canceled once its workers have ended": {"a b:a", nil, func(h *harness) {
			h.equal(h.command(Cancel), "open")
			h.cutShort("a", work.Edited{Interrupted: true})
			h.equal([]any{h.command(Cancel), h.stages(), h.finish()}, "[applied skipped skipped canceled]")
		}},
	})
}

func TestAMoveThatIsNotAllowedIsAnError(t *testing.T) {
	h := start(t, "a b:a", nil)
	h.pass("a")
	completed := StepsCompleted{Job: take[StartMerge](h, "").Job, Steps: []Completion{{Step: "b", Stage: Landed}}}
	_, err := h.run.Apply(h.now.Add(time.Second), completed)
	h.equal(err, "step b cannot go from pending to landed")
}

// The diagram leaves out the moves to canceled, skipped and taken, which it states in words.
func TestTheDiagramShowsTheTransitions(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	var drawn, allowed []string
	for _, arrow := range regexp.MustCompile(`(?m)^ +([a-z_]+ --> [a-z_]+)`).FindAllStringSubmatch(string(page), -1) {
		drawn = append(drawn, arrow[1])
	}
	for from, all := range transitions {
		for _, to := range all {
			if to != Canceled && to != Skipped && to != Taken {
				allowed = append(allowed, regexp.MustCompile(`\b-\b`).ReplaceAllString(fmt.Sprint(from, " --> ", to), "_"))
			}
		}
	}
	slices.Sort(drawn)
	slices.Sort(allowed)
	if !slices.Equal(drawn, allowed) {
		t.Errorf("docs/architecture.md draws\n%q\nand the table allows\n%q", drawn, allowed)
	}
}
