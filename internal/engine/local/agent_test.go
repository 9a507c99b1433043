package local

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

func TestARefusedCallIsFreeOnlyIfItDidNothing(t *testing.T) {
	for _, calledTool := range []bool{false, true} {
		var final *provider.Usage
		l := &listener{signOfLife: func() {}, emit: func(event work.Event) error {
			final = event.FinalUsage
			return nil
		}}
		if calledTool {
			l.onEvent(provider.Event{Tool: "edit"})
		}
		var reply agentReply
		reply.Refusal = &provider.Error{Kind: provider.Unusable}
		if err := l.finish(reply); err != nil {
			t.Fatal(err)
		}
		if unknown := final.CostUSD == nil; unknown != calledTool {
			t.Errorf("called a tool: %v; cost unknown: %v", calledTool, unknown)
		}
	}
}
