// Package report tests the reports and --pr through the binary.
package report

import (
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q:\n%s", what, phrase, text)
		}
	}
}

func lacks(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%s holds %q:\n%s", what, phrase, text)
		}
	}
}
