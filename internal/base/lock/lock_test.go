//go:build linux || darwin

package lock

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func TestLockKeepsOthersOutUntilReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	if Held(path) {
		t.Error("a missing lock is held")
	}
	l, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Try(path); !errors.Is(err, ErrHeld) || !Held(path) || !Held(path) {
		t.Errorf("a second Try gave %v, and Held %v", err, Held(path))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Wait(ended, path); !errors.Is(err, context.Canceled) {
		t.Errorf("Wait gave %v", err)
	}
	l.Release()
	l.Release()
	if Held(path) {
		t.Error("a released lock is held")
	}
}

func TestLockEndsWithItsLastHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	l, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	heir := exec.Command("sleep", "600")
	heir.ExtraFiles = []*os.File{l.File()}
	if err := heir.Start(); err != nil {
		t.Fatal(err)
	}
	l.File().Close()
	held := Held(path)
	_, _ = heir.Process.Kill(), heir.Wait()
	if !held || Held(path) {
		t.Errorf("held is %v while the heir lives and %v after", held, Held(path))
	}
}

func TestOneHolderEvenIfHoldersRemoveTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 200 {
				l, err := Wait(t.Context(), path)
				if err != nil || holders.Add(1) != 1 || !Held(path) {
					t.Errorf("%d holders: %v", holders.Load(), err)
				}
				holders.Add(-1)
				_ = os.Remove(path)
				l.Release()
			}
		})
	}
	all.Wait()
}
