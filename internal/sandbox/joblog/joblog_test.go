package joblog

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

const token = "QRSTUVWXYZ"

// write opens a log, writes the pieces, and returns all that the file holds.
func write(t *testing.T, path string, pieces ...string) string {
	t.Helper()
	log, err := Open(path, secret.New([]string{"TOKEN=" + token}, nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, piece := range pieces {
		_, _ = io.WriteString(log, piece)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	log.Printf("too late")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestLogIsPrivateMaskedAndAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "log")
	write(t, path, "one "+token[:3], token[3:]+"\n")
	if got := write(t, path, "two Q"); got != "one ***\ntwo Q" {
		t.Errorf("got %q", got)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v and %v", info, err)
	}
	for n, want := range map[int]string{100: "one ***\ntwo Q", 13: "one ***\ntwo Q", 10: "…\ntwo Q", 0: ""} {
		if got, err := Tail(path, n); got != want || err != nil {
			t.Errorf("the last %d bytes are %q: %v", n, got, err)
		}
	}
}

func TestLogThatJustFitsIsWhole(t *testing.T) {
	head, tail := strings.Repeat("h", headSize-5), strings.Repeat("t", tailSize-5)
	if write(t, filepath.Join(t.TempDir(), "log"), head+token+tail) != head+"***"+tail {
		t.Error("the log differs")
	}
}

func TestLongLogKeepsBothEndsAndNoPartOfASecret(t *testing.T) {
	head, tail := "first"+strings.Repeat("h", headSize-10), strings.Repeat("t", tailSize-19)+token+"last"
	got := write(t, filepath.Join(t.TempDir(), "log"), head+token, strings.Repeat("m", 3<<20), token+tail)
	if !strings.HasPrefix(got, head+"\n[ralph: about 3073 KB of output left out]\nttt") || !strings.HasSuffix(got, "t***last") ||
		strings.ContainsAny(got, token) || len(got) > headSize+tailSize+100 {
		t.Errorf("%d bytes, with %q at the cut", len(got), got[len(head)-5:][:80])
	}
}

func TestFullDiskIsReportedAtClose(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	log, err := Open("/dev/full", nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := log.Write([]byte("x")); err != nil || log.Close() == nil {
		t.Errorf("Write gave %v and Close %v", err, log.Close())
	}
}
