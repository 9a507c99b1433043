package provider

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
)

func TestAStartThatClashesIsMadeAgain(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for complaint, want := range map[string]int{"Error: Unexpected error\n\ndatabase is locked\n": 8, "Error: something else\n": 1} {
		synctest.Test(t, func(t *testing.T) {
			starts := 0
			_, err := (&agent{adapter: &opencode}).Work(t.Context(), Request{Dir: t.TempDir(), TempDir: t.TempDir(),
				Exec: func(_ context.Context, cmd Command) (int, error) {
					starts++
					_, err := io.WriteString(cmd.Stderr, complaint)
					return 1, err
				}})
			if err == nil || starts != want {
				t.Errorf("%q: %d starts and %v, want %d and an error", complaint, starts, err, want)
			}
		})
	}
}
