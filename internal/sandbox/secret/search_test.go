package secret

import (
	"fmt"
	"strings"
	"testing"
)

func TestSearch(t *testing.T) {
	m := New([]string{"TOKEN=tok-1234567"}, map[string][]byte{
		".env": []byte("DB_PASSWORD=banana\nAWS_REGION=eu-west-1\nSECRET_LEVEL=very-high\nMODE=k3yK3yk3yK3yk3y\n"),
	})
	search := func(text string) string {
		found, err := m.Search(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(found)
	}
	for text, want := range map[string]string{
		"":                               "[]",
		"a\nxtok-1234567y\ntok-1234567":  "[{tok-1234567 the value of $TOKEN 2}]",
		"pass=banana":                    "[{banana a value of .env 1}]",
		"b\x00a\x00n\x00a\x00n\x00a\x00": "[{banana a value of .env 1}]",
		"bananas in eu-west-1":           "[]",
		"very-high":                      "[{very-high a value of .env 1}]",
		"k3yK3yk3yK3yk3y":                "[{k3yK3yk3yK3yk3y a value of .env 1}]",
	} {
		if got := search(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	// The stream is read in chunks, and a secret may lie across their border.
	for lines := 32<<10 - 30; lines < 32<<10+5; lines++ {
		before := strings.Repeat("\n", lines)
		want := fmt.Sprintf("[{banana a value of .env %d}]", lines+1)
		if got := search(before + "banana" + before); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := search(before + "xbanana bananax" + before); got != "[]" {
			t.Errorf("after %d lines, a longer word gives %s", lines, got)
		}
	}
}
