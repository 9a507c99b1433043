//go:build fleet

package fleet

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// TestFigures prints how fast a fleet is. It judges no time.
func TestFigures(t *testing.T) {
	if os.Getenv("RALPH_FIGURES") == "" {
		t.Skip("run `scripts/fleet figures`")
	}
	server := testkit.NewServer(t).Start()
	// timeRun runs a list of steps on so many workers, or locally with none.
	timeRun := func(bullet string, steps int, agent, accept string, workers, jobs int) (took time.Duration) {
		t.Run(fmt.Sprintf("%d steps on %d workers", steps, workers), func(t *testing.T) {
			r := testkit.New(t)
			r.Agent("agent", agent+`; touch "$RALPH_STEP"; echo Done.`)
			var plan strings.Builder
			for i := range steps {
				fmt.Fprintf(&plan, "%s Step %d ´id: s%[2]d´ ´accept: %s; test -e s%[2]d´\n", bullet, i, accept)
			}
			args := []string{"run", r.Plan(plan.String()), "--jobs=64"}
			if workers > 0 {
				fleet := r.Fleet(server)
				for i := range workers {
					fleet.Worker(fmt.Sprint("w", i), fmt.Sprint("--jobs=", jobs), "--check-jobs=1")
				}
				args = append(args, "--fleet")
			}
			began := time.Now()
			out, err := r.Command(args...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			took = time.Since(began)
		})
		return took
	}

	const steps = 16
	// The first check sleeps only on workers. The second also sleeps in the driver's clean room.
	var both sync.WaitGroup
	for _, accept := range []string{`[ -z "$MACHINE" ] || sleep 1`, "sleep 1"} {
		both.Go(func() {
			one := timeRun("-", steps, "sleep 8", accept, 1, 1)
			four := timeRun("-", steps, "sleep 8", accept, 4, 1)
			fmt.Printf("%d steps with the check `%s`: %.1f s on one worker, %.1f s on four: %.2f times as fast\n",
				steps, accept, one.Seconds(), four.Seconds(), one.Seconds()/four.Seconds())
		})
	}
	both.Wait()

	local := timeRun("1.", steps, "true", "true", 0, 0)
	remote := timeRun("1.", steps, "true", "true", 1, 1)
	fmt.Printf("a chain of %d steps: %.1f s locally, %.1f s on a worker: %.2f s more for each step\n",
		steps, local.Seconds(), remote.Seconds(), (remote-local).Seconds()/steps)

	// No agent ends before all have begun.
	const meet = `echo >> "$SCRATCH/begun"; until [ "$(wc -l < "$SCRATCH/begun")" -ge 64 ]; do sleep 1; done`
	fmt.Printf("64 agents at once on four workers: %.1f s\n", timeRun("-", 64, meet, "true", 4, 16).Seconds())
}
