package provider

import (
	"slices"
	"testing"
)

func TestClaudeSandboxIsOffOnlyWhereContainmentReplacesIt(t *testing.T) {
	for contained, want := range map[string]bool{"1": true, "": false} {
		c := &call{Request: Request{Env: []string{"RALPH_CONTAINED=" + contained, "RALPH_WRITABLE=/dev/null"}}}
		if err := prepareClaude(c); err != nil {
			t.Fatal(err)
		}
		if got := slices.Contains(c.args, `--settings={"sandbox":{"enabled":false}}`); got != want {
			t.Errorf("with RALPH_CONTAINED=%s the arguments are %q", contained, c.args)
		}
	}
}
