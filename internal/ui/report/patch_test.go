package report

import (
	"fmt"
	"strings"
	"testing"
)

func TestDiffFiles(t *testing.T) {
	patch := strings.Join([]string{
		"diff --git a/my b/calc.go b/my b/calc.go",
		"index 1..2 100644",
		"--- a/my b/calc.go",
		"+++ b/my b/calc.go",
		"@@ -7,2 +9,2 @@ func f() {",
		" /* a",
		"-b */ return",
		"+c \u202e\rdiff --git a/x b/x */ go",
		`\ No newline at end of file`,
		`diff --git a/old "b/gr\303\274n"`,
		"similarity index 100%",
		"rename from old",
		`rename to "gr\303\274n"`,
		"diff --git a/run b/run",
		"old mode 100644",
		"new mode 100755",
	}, "\n")
	want := `my b/calc.go [] +1 -1
0 0 hunk[{ @@ -7,2 +9,2 @@ func f() {}]
7 9 [{comment /* a}]
8 0 removed[{comment b */} {  } {keyword return}]
0 10 added[{comment c ‹U+202E›␍diff --git a/x b/x */} {  } {keyword go}]
0 0 hunk[{ \ No newline at end of file}]
grün [renamed from old] +0 -0
run [old mode 100644 new mode 100755] +0 -0
`
	files := DiffFiles(patch)
	Colour(files)
	var got strings.Builder
	for _, file := range files {
		fmt.Fprintf(&got, "%s %v +%d -%d\n", file.Name, file.Notes, file.Added, file.Removed)
		for _, line := range file.Lines {
			fmt.Fprintf(&got, "%d %d %s%v\n", line.Old, line.New, line.Kind, line.Spans)
		}
	}
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &got, want)
	}
}
