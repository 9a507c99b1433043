package squad_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/provider"
)

// narrated is an agent whose work lasts until it has written three updates. The
// third never ends by itself.
type narrated struct {
	prompts chan string
	calls   atomic.Int64
	wait    bool
}

func (*narrated) Capabilities() provider.Capabilities {
	return provider.Capabilities{Name: "test", NoTools: true, ReportsCost: true}
}

func (n *narrated) Work(ctx context.Context, req provider.Request) (provider.Result, error) {
	if req.Access == provider.NoTools {
		call := n.calls.Add(1)
		if n.prompts <- req.Prompt; call == 3 {
			<-ctx.Done()
		}
		return provider.Result{Output: fmt.Sprintf("Studying part %d.", call), Usage: provider.Usage{CostUSD: new(0.25)}}, nil
	}
	req.Emit(provider.Event{Tool: "Grep"})
	req.Emit(provider.Event{Text: "a tool's private result\n"})
	for n.wait && len(n.prompts) < 3 && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	result, err := finish(req)
	result.Usage.CostUSD = new(1.0)
	return result, err
}

func TestUpdatesAreWrittenByAModelAndPaidFor(t *testing.T) {
	t.Parallel()
	for interval, want := range map[time.Duration]string{200 * time.Millisecond: "3 calls, $1.75", 0: "0 calls, $1"} {
		agent := &narrated{prompts: make(chan string, 3), wait: interval > 0}
		sq, status := runSteps(t, agent, func(job *squad.Job) { job.Plan.Steps, job.Config.ProgressInterval = job.Plan.Steps[:1], interval })
		testkit.Equal(t, "the spending", fmt.Sprintf("%d calls, $%v", agent.calls.Load(), *status.CostUSD), want)
		events, err := sq.Events(status.Run, 0)
		testkit.Contains(t, "the events", fmt.Sprint(events, err), "receipt working Received.")
		if interval == 0 {
			continue
		}
		testkit.Contains(t, "the events", fmt.Sprint(events), "update working Studying part 2.")
		last := [...]string{<-agent.prompts, <-agent.prompts, <-agent.prompts}[2]
		testkit.Contains(t, "the prompt", last, "<task>\nA\n", "grep", "Studying part 2.")
		testkit.Equal(t, "a result was shown", strings.Contains(last, "private"), false)
	}
}
