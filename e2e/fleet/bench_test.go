//go:build fleet

package fleet

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// workload is a plan of like steps, each of which makes a file.
type workload struct {
	// bullet is "-" for steps that run in parallel, and "1." for a chain.
	bullet string
	steps  int
	// These are shell commands. The gate may be empty.
	agent  string
	accept string
	gate   string
}

// time returns how long the plan takes on so many workers, or locally with none.
func (w workload) time(t *testing.T, server *testkit.Server, workers, jobs int) (seconds float64) {
	passed := t.Run(fmt.Sprintf("%d steps on %d workers", w.steps, workers), func(t *testing.T) {
		r := testkit.New(t)
		r.Agent("agent", w.agent+`; touch "$RALPH_STEP"; echo Done.`)
		var plan strings.Builder
		for i := range w.steps {
			fmt.Fprintf(&plan, "%s Step %d ´id: s%[2]d´ ´accept: %s; test -e s%[2]d´\n", w.bullet, i, w.accept)
		}
		args := []string{"run", r.Plan(plan.String()), "--jobs=64", "--attempts=1"}
		if w.gate != "" {
			args = append(args, "--gate", w.gate)
		}
		if workers > 0 {
			fleet := r.Fleet(server)
			for i := range workers {
				fleet.Worker(fmt.Sprint("w", i), fmt.Sprint("--jobs=", jobs), "--check-jobs=1")
			}
			args = append(args, "--fleet")
		}
		began := time.Now()
		r.Ralph(args...).Want(0)
		seconds = time.Since(began).Seconds()
	})
	if !passed {
		return math.NaN()
	}
	return seconds
}

// TestFigures prints how fast a fleet is. It judges no time.
func TestFigures(t *testing.T) {
	if os.Getenv("RALPH_FIGURES") == "" {
		t.Skip("run `scripts/fleet figures`")
	}
	server := testkit.NewServer(t)
	server.OnDisk = true // as docs/fleet.md starts it
	server.Start()

	chain := workload{bullet: "1.", steps: 16, agent: "true", accept: "true"}
	local := chain.time(t, server, 0, 0)
	remote := chain.time(t, server, 1, 1)
	fmt.Printf("a chain of %d steps: %.1f s locally, %.1f s on a worker: %.2f s more for each step\n",
		chain.steps, local, remote, (remote-local)/float64(chain.steps))

	// No agent ends before all have begun.
	const meet = `echo >> "$SCRATCH/begun"; until [ "$(wc -l < "$SCRATCH/begun")" -ge 64 ]; do sleep 1; done`
	crowd := workload{bullet: "-", steps: 64, agent: meet, accept: "true"}
	fmt.Printf("64 agents at once on four workers: %.1f s\n", crowd.time(t, server, 4, 16))

	// Each check sleeps wherever it runs, the driver's clean room included. The two
	// measures share the machine, which they leave almost idle.
	var both sync.WaitGroup
	for name, sleepers := range map[string]workload{
		"the gate sleeps":              {bullet: "-", steps: 16, agent: "sleep 8", accept: "true", gate: "sleep 1"},
		"each step's own check sleeps": {bullet: "-", steps: 16, agent: "sleep 8", accept: "sleep 1"},
	} {
		both.Go(func() {
			one := sleepers.time(t, server, 1, 1)
			four := sleepers.time(t, server, 4, 1)
			fmt.Printf("%d steps, %s: %.1f s on one worker, %.1f s on four: %.2f times as fast\n",
				sleepers.steps, name, one, four, one/four)
		})
	}
	both.Wait()
}
