package testkit

import (
	"strings"
	"testing"
)

// Equal ends the test unless got is want.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n%v\nwant:\n%v", what, got, want)
	}
}

// Contains ends the test unless text holds each phrase.
func Contains(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%s lacks %q:\n%s", what, phrase, text)
		}
	}
}
