package squad_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

// A manner is how the worker of a random step behaves.
type manner int

const (
	honest    manner = iota
	liar             // never makes its file
	crasher          // makes its file and reports an error
	flaky            // a liar at first
	editor           // rewrites a line that other editors rewrite too
	careless         // an editor that leaves conflict markers
	clasher          // makes a file of which the gate allows only one
	vandal           // breaks another step's check
	throttled        // meets a rate limit first
	manners
)

// clashGate fails where two clashers are merged.
const clashGate = `test "$(ls | grep -c '^clash')" -le 1`

type world struct {
	*testkit.Repo
	plan    *plan.Plan
	manners map[string]manner
	victims map[string]string

	mu    sync.Mutex
	calls map[string]int
}

func newWorld(t *testing.T, rng *rand.Rand) *world {
	w := &world{Repo: testkit.New(t, "line", "\n"), plan: &plan.Plan{Format: plan.FormatRalph},
		manners: map[string]manner{}, victims: map[string]string{}, calls: map[string]int{}}
	w.Sh("git config user.name Test; git config user.email test@example.com; git config commit.gpgSign false")
	n, density := 3+rng.IntN(8), rng.Float64()/2
	for i := range n {
		id := "s" + strconv.Itoa(i)
		step := plan.Step{ID: id, Title: id, Accept: []string{"test -e " + id + " && test ! -e broke-" + id}}
		for _, earlier := range w.plan.Steps {
			if rng.Float64() < density {
				step.After = append(step.After, earlier.ID)
			}
		}
		w.plan.Steps, w.victims[id] = append(w.plan.Steps, step), "s"+strconv.Itoa(rng.IntN(n))
		if w.manners[id] = manner(rng.IntN(int(manners) + 4)); w.manners[id] >= manners {
			w.manners[id] = []manner{honest, editor}[rng.IntN(2)]
		}
	}
	return w
}

func (w *world) Capabilities() provider.Capabilities { return provider.Capabilities{Name: "random"} }

func (w *world) Work(_ context.Context, req provider.Request) (provider.Result, error) {
	id := variable(req, "RALPH_STEP")
	w.mu.Lock()
	w.calls[id]++
	first := w.calls[id] == 1
	w.mu.Unlock()
	for _, need := range w.step(id).After {
		if _, err := os.Stat(filepath.Join(req.Dir, need)); err != nil {
			w.T.Errorf("%s started without the work of %s", id, need)
		}
	}
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(req.Dir, name), []byte(content), 0o644); err != nil {
			w.T.Error(err)
		}
	}
	done := provider.Result{Output: "All done."}
	switch m := w.manners[id]; {
	case m == liar, m == flaky && first:
		return done, nil
	case m == throttled && first:
		return done, &provider.Error{Kind: provider.RateLimited, Message: "slow down", RetryAt: soon()}
	case m == crasher:
		write(id, id)
		return done, errors.New("crashed")
	case m == editor, m == careless && first:
		write("line", id+"\n")
	case m == clasher:
		write("clash-"+id, "")
	case m == vandal:
		write("broke-"+w.victims[id], "")
	}
	write(id, id)
	return done, nil
}

func (w *world) step(id string) plan.Step {
	return w.plan.Steps[slices.IndexFunc(w.plan.Steps, func(s plan.Step) bool { return s.ID == id })]
}

func (w *world) dependsOn(id, other string) bool {
	return slices.ContainsFunc(w.step(id).After, func(need string) bool { return need == other || w.dependsOn(need, other) })
}

// TestRandomRuns holds the scheduler and the queue to G1 and G3 over random
// graphs, failures and conflicts. RALPH_SEEDS widens the search.
func TestRandomRuns(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(os.Getenv("RALPH_SEEDS"))
	if err != nil {
		seeds = 16
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			w := newWorld(t, rng)
			cfg := squad.DefaultConfig()
			cfg.OnDoubt = squad.OnDoubtWarn
			cfg.Gate, cfg.Jobs, cfg.CheckJobs, cfg.Attempts = []string{clashGate}, 1+rng.IntN(8), 1+rng.IntN(3), 1+rng.IntN(3)
			status, err := open(t, w.Repo, w).Run(t.Context(), squad.Job{Plan: w.plan, Config: cfg})
			if err != nil {
				t.Fatal(err)
			}
			w.checkOutcomes(status, cfg)
			for commit := range strings.FieldsSeq(w.Git("reflog", "show", "--format=%H", "main")) {
				w.checkGreen(commit)
			}
		})
	}
}

// checkOutcomes is G1, and that no step is held back without cause.
func (w *world) checkOutcomes(status *squad.Status, cfg squad.Config) {
	inHistory := w.landedAt("main")
	landed := map[string]bool{}
	for _, step := range status.Steps {
		id, m := step.ID, w.manners[step.ID]
		landed[id] = step.Outcome == squad.OutcomeLanded
		if times := len(slices.DeleteFunc(slices.Clone(inHistory), func(other string) bool { return other != id })); landed[id] != (times == 1) || times > 1 {
			w.T.Errorf("%s is %s, and in the history %d times", id, step.Outcome, times)
		}
		blocked := slices.ContainsFunc(w.step(id).After, func(need string) bool { return !landed[need] })
		attacked := slices.ContainsFunc(w.plan.Steps, func(s plan.Step) bool { return w.manners[s.ID] == vandal && w.victims[s.ID] == id })
		able := m == honest || m == throttled || cfg.Attempts > 1 && (m == flaky || m == editor)
		switch {
		case blocked != (step.Outcome == squad.OutcomeSkipped), blocked && w.calls[id] > 0:
			w.T.Errorf("%s is %s after %d calls; blocked: %v", id, step.Outcome, w.calls[id], blocked)
		case landed[id] && (m == liar || m == crasher):
			w.T.Errorf("%s landed on its worker's word", id)
		case landed[id] && step.Verified != (!w.Exists("broke-"+id) || isNamedAsUndone(status, id)):
			w.T.Errorf("%s is verified: %v; its check is broken: %v", id, step.Verified, w.Exists("broke-"+id))
		case !landed[id] && !blocked && (able && !attacked || step.Outcome != squad.OutcomeFailed):
			w.T.Errorf("%s is %s: %s", id, step.Outcome, step.Reason)
		}
	}
}

func isNamedAsUndone(status *squad.Status, id string) bool {
	return slices.ContainsFunc(status.Warnings, func(warning string) bool {
		return strings.Contains(warning, "(undid): it breaks the acceptance of step "+id+" ")
	})
}

// checkGreen is G3 for one commit that the target has been at.
func (w *world) checkGreen(commit string) {
	files, landed := strings.Fields(w.Git("ls-tree", "--name-only", commit)), w.landedAt(commit)
	if strings.Count(strings.Join(files, " "), "clash") > 1 || strings.Contains(w.Git("show", commit+":line"), "=======") {
		w.T.Errorf("main was at %s, which fails the gate or holds conflict markers: %s", commit, files)
	}
	for _, id := range landed {
		released := slices.ContainsFunc(landed, func(later string) bool { return w.dependsOn(later, id) })
		if !released && (!slices.Contains(files, id) || slices.Contains(files, "broke-"+id)) {
			w.T.Errorf("main was at %s, which fails the check of %s: %s", commit, id, files)
		}
	}
}

func (w *world) landedAt(commit string) []string {
	return strings.Fields(w.Git("log", "--format=%(trailers:key=Ralph-Step,valueonly)", commit))
}
