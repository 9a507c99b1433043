package check

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// memory is a History that keeps flakes only.
type memory struct{ flakes []store.Flake }

func (m *memory) AddFlake(f store.Flake) error {
	m.flakes = append(m.flakes, f)
	return nil
}
func (*memory) AddPass(string) error         { return nil }
func (*memory) HasPass(string) (bool, error) { return false, nil }
func (*memory) DropPasses(string) error      { return nil }

// replay is an executor whose jobs end as a script says, a letter for each: they
// Pass, Fail or Time out. The last letter repeats.
type replay struct {
	scripted
	script string
}

func (e *replay) Do(_ context.Context, job work.Job, _ func(work.Event) error) (work.Result, error) {
	ending := e.script[min(len(e.ran), len(e.script)-1)]
	suite := job.Check.Suites[0]
	command := suite.Commands[0]
	place := job.Check.Commit
	if job.Check.CleanRoom {
		place = strings.ToUpper(place)
	}
	e.ran = append(e.ran, place+":"+command)
	result := work.CommandResult{Command: command}
	checked := &work.Checked{}
	if ending != 'P' {
		result.ExitCode = 1
		checked.Failure = &work.Failure{Suite: suite, Command: command, TimedOut: ending == 'T'}
	}
	checked.Suites = []work.SuiteResult{{Commands: []work.CommandResult{result}}}
	return work.Result{Checked: checked}, nil
}

// In these rows e is an earlier commit, on which the step's own check has passed.
func TestEvidenceFromAnEarlierPass(t *testing.T) {
	inCleanRoom := sched.Accepted{Commit: "e", InCleanRoom: true}
	inOwnWorktree := sched.Accepted{Commit: "e"}
	for name, c := range map[string]struct {
		accepted sched.Accepted
		checker  *Checker
		script   string
		want     string
	}{
		"it still passes there":      {inCleanRoom, &Checker{}, "FP", "blamed: s:a E:a"},
		"it fails there now":         {inCleanRoom, &Checker{HasCaches: true}, "FF", "waits: s:a E:a"},
		"the same, in its worktree":  {inOwnWorktree, &Checker{}, "FF", "waits: s:a e:a"},
		"it passes in its worktree":  {inOwnWorktree, &Checker{}, "FP", "blamed: s:a e:a"},
		"a cache may have helped it": {inOwnWorktree, &Checker{HasCaches: true}, "FPF", "blamed: s:a B:g S:a"},
		"so may its machine":         {inOwnWorktree, &Checker{OnFleet: true}, "FP", "blamed: s:a B:g"},
	} {
		executor := &replay{script: c.script}
		c.checker.Executor = executor
		c.checker.History = &memory{}
		session := c.checker.InOwnWorktree(1, "log")
		failure, _ := session.Screen(t.Context(), "s", acceptance("step", "a"))
		finding, err := session.Weigh(t.Context(), Suspicion{
			Step: "step", With: "s", Failure: failure, Without: "b", Accepted: c.accepted, Gate: gate("g"),
		})
		verdict := "passed"
		if finding.Proven != nil {
			verdict = "blamed"
		} else if finding.Outage != nil && finding.Outage.Step == "step" {
			verdict = "waits"
		}
		if got := verdict + ": " + strings.Join(executor.ran, " "); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

// In these rows s is the commit with the step, and b the one without. Capitals mean the clean room.
func TestEvidence(t *testing.T) {
	own := acceptance("step", "a")
	for name, c := range map[string]struct {
		checker *Checker
		flaky   bool
		suite   work.Suite
		script  string
		want    string
	}{
		"a flake":                 {&Checker{Retries: 2}, false, gate("g"), "FP", "passed, 1 flakes: s:g s:g"},
		"a flake, twice":          {&Checker{Retries: 2}, false, gate("g"), "FFPP", "passed, 1 flakes: s:g s:g B:g s:g"},
		"a fault":                 {&Checker{Retries: 2}, false, gate("g"), "FFPF", "blamed, 0 flakes: s:g s:g B:g s:g"},
		"a fault, with no retry":  {&Checker{}, false, gate("g"), "FP", "blamed, 0 flakes: s:g B:g"},
		"an outage":               {&Checker{Retries: 2}, false, gate("g"), "F", "waits, 0 flakes: s:g s:g B:g B:g B:g"},
		"a known flake":           {&Checker{Retries: 2}, true, gate("g"), "FFFP", "passed, 1 flakes: s:g s:g s:g s:g"},
		"a flake in the control":  {&Checker{Retries: 2}, false, gate("g"), "FFFPFP", "passed, 2 flakes: s:g s:g B:g B:g s:g s:g"},
		"spoilt caches":           {&Checker{HasCaches: true}, false, gate("g"), "FPP", "passed, 0 flakes: s:g B:g S:g"},
		"the step's own check":    {&Checker{}, false, own, "FP", "blamed, 0 flakes: s:a B:g"},
		"that, in an outage":      {&Checker{}, false, own, "FF", "waits, 0 flakes: s:a B:g"},
		"too slow with the step":  {&Checker{}, false, own, "TFP", "blamed, 0 flakes: s:a B:a B:g"},
		"too slow without it too": {&Checker{}, false, own, "TT", "waits, 0 flakes: s:a B:a"},
	} {
		t.Run(name, func(t *testing.T) {
			executor := &replay{script: c.script}
			history := &memory{}
			c.checker.Executor = executor
			c.checker.History = history
			if c.flaky {
				c.checker.MarkFlaky("g")
			}
			session := c.checker.InOwnWorktree(1, "log")
			var finding Finding
			failure, err := session.Screen(t.Context(), "s", c.suite)
			if failure != nil {
				suspicion := Suspicion{Step: "step", With: "s", Failure: failure, Without: "b", Gate: gate("g")}
				finding, err = session.Weigh(t.Context(), suspicion)
			}
			verdict := "passed"
			if finding.Proven != nil {
				verdict = "blamed"
			} else if finding.Outage != nil {
				verdict = "waits"
			}
			got := fmt.Sprintf("%s, %d flakes: %s", verdict, len(history.flakes), strings.Join(executor.ran, " "))
			if got != c.want || err != nil {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
		})
	}
}
