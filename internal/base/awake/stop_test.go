//go:build linux || darwin

package awake

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// A busy machine only makes the child take longer, which cannot fail the test.
func TestStoppedTimeDoesNotCount(t *testing.T) {
	const limit = 400 * time.Millisecond
	if os.Getenv("AWAKE_CHILD") != "" {
		began := time.Now()
		ctx, cancel := WithTimeout(t.Context(), limit, context.DeadlineExceeded)
		defer cancel()
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		<-ctx.Done()
		if took := time.Since(began); took < limit*3/2 {
			t.Errorf("it was stopped for %s, and its limit ended after %s", limit, took)
		}
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "AWAKE_CHILD=1")
	child.Stdout = os.Stdout
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := syscall.Wait4(child.Process.Pid, nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	time.Sleep(limit)
	if err := errors.Join(child.Process.Signal(syscall.SIGCONT), child.Wait()); err != nil {
		t.Error(err)
	}
}
