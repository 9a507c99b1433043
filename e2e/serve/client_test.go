//go:build a2aclient

package serve

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// TestTheJavaScriptClient is run by scripts/a2a-client, which installs the SDK.
func TestTheJavaScriptClient(t *testing.T) {
	for _, transport := range []string{"JSONRPC", "HTTP+JSON"} {
		r := testkit.New(t)
		r.Config(`progress.interval = "1s"`)
		s := serve(r, "", "--allow-commands")
		client := exec.Command("node", filepath.Join(os.Getenv("RALPH_A2A_CLIENT"), "client.mjs"), s.url, token, transport, r.Note("go"))
		out, err := client.CombinedOutput()
		t.Logf("%s:\n%s", transport, out)
		testkit.Equal(t, "the client's error", err, nil)
		testkit.Contains(t, "what the client saw", string(out), "commit "+r.Git("rev-parse", "main"))
	}
}
