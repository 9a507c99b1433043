package report

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestACutPatchListsEveryFileWithItsTrueCounts(t *testing.T) {
	t.Parallel()
	file := func(name, lines string) string {
		return fmt.Sprintf("diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1 @@\n%s", name, lines)
	}
	patch := file("many", strings.Repeat("+new\n--- old\n", 50)) +
		file("wide", "+"+strings.Repeat("x", 100_000)+"\n+short\n") +
		file("small", "+diff --git a/no b/no\n") +
		file("more", strings.Repeat("-old\n", 30)) +
		file("last", "+new\n")
	for room, want := range map[Room]string{
		{Lines: 1000, Bytes: 1 << 20}: "many +50 -50 101, wide +2 -0 3, small +1 -0 2, more +0 -30 31, last +1 -0 2, ",
		{Lines: 20, Bytes: 1000}:      "many +50 -50 10 cut, wide +2 -0 1 cut, small +1 -0 2, more +0 -30 7 cut, last +1 -0 0 cut, ",
		{}:                            "many +50 -50 0 cut, wide +2 -0 0 cut, small +1 -0 0 cut, more +0 -30 0 cut, last +1 -0 0 cut, ",
	} {
		for _, source := range []io.Reader{strings.NewReader(patch), iotest.OneByteReader(strings.NewReader(patch))} {
			files, err := ReadPatch(func(w io.Writer) error {
				_, err := io.Copy(w, source)
				return err
			}, room, nil)
			got := ""
			for _, f := range files {
				got += fmt.Sprintf("%s +%d -%d %d%s, ", f.Name, f.Added, f.Removed, len(f.Lines), map[bool]string{true: " cut"}[f.Cut])
			}
			if got != want || err != nil {
				t.Errorf("with room %v: %v\n got %s\nwant %s", room, err, got, want)
			}
		}
	}
}
