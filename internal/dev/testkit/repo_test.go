package testkit

import (
	"os/exec"
	"testing"
)

func TestNoProcessOutlivesItsTest(t *testing.T) {
	daemon := exec.Command("sleep", "600")
	t.Run("a test that leaves a daemon", func(t *testing.T) {
		daemon.Env = Empty(t).Env
		if err := daemon.Start(); err != nil {
			t.Fatal(err)
		}
	})
	// This reaches the daemon only if the end of the test above has not.
	_ = daemon.Process.Kill()
	err := daemon.Wait()
	if err == nil || err.Error() != "signal: terminated" {
		t.Errorf("the daemon ended with %v, want the SIGTERM that ends a test's processes", err)
	}
}
