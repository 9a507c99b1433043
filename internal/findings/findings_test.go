package findings

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"
)

// The files in testdata are what the real checkers printed for these files, with the folder
// renamed to /repo. Ruff's SARIF has lost the descriptions of its rules.
var sampleFiles = []string{
	"src/a.ts", "my dir/b (old).ts", "src/a.js", "my dir/b.js", "src/a.py", "my dir/b.py", "pkg/a/a.go", "pkg/b/b.go",
	"rs/src/main.rs", "rs/src/util.rs", "c/a.c", "c/a.h",
}

func checkout(command string, committed []string, ignored ...string) Checkout {
	disk := fstest.MapFS{}
	for _, file := range slices.Concat(committed, ignored) {
		disk[file] = &fstest.MapFile{}
	}
	return Checkout{Roots: []string{"/repo"}, Files: committed, Disk: disk, Command: command}
}

func describe(found List) string {
	var lines []string
	for _, f := range found {
		line := fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule)
		if f.Warning {
			line += " (warning)"
		}
		lines = append(lines, strings.TrimSpace(line+" "+string(f.Unplaced)))
	}
	return strings.Join(lines, "; ")
}

func TestRealCheckersAreRead(t *testing.T) {
	cases := []struct{ samples, want, lastMessage string }{
		{"tsc.txt tsc-pretty.txt", "my dir/b (old).ts:1 TS2322; src/a.ts:1 TS7006; src/a.ts:2 TS2322",
			"Type '(n: number) => void' is not assignable to type '(s: string) => void'."},
		{"eslint.txt eslint-colour.txt", "my dir/b.js:1; src/a.js:1 no-unused-vars; src/a.js:2 no-undef; src/a.js:2 eqeqeq (warning)",
			"Expected '===' and instead saw '=='"},
		{"go-build.txt", "pkg/a/a.go:6; pkg/a/a.go:7", "undefined: missing"},
		{"go-vet.txt", "pkg/a/a.go:6; pkg/b/b.go:8", "unreachable code"},
		{"golangci.txt golangci.sarif", "pkg/b/b.go:6 errcheck; pkg/b/b.go:8 govet", "unreachable: unreachable code"},
		{"golangci-typecheck.txt", "pkg/a/a.go:6; pkg/a/a.go:7 typecheck", "undefined: missing"},
		{"mypy.txt", "src/a.py:5 name-defined; src/a.py:6 return-value; src/a.py:9 call-arg", `Unexpected keyword argument "size" for "twice"`},
		{"mypy-pretty.txt", "src/a.py:5 name-defined; src/a.py:6; src/a.py:9 call-arg", `Unexpected keyword argument "size" for "twice"`},
		{"ruff.txt ruff-colour.txt ruff-concise.txt ruff.sarif",
			"my dir/b.py:1 invalid-syntax; my dir/b.py:1 invalid-syntax; src/a.py:1 F401; src/a.py:5 F821", "Undefined name `missing`"},
		{"cargo.txt", "rs/src/main.rs:4 E0308", "mismatched types"},
		{"cargo-short.txt", "rs/src/main.rs:4 E0308", "mismatched types: expected `i32`, found `&str`"},
		{"clippy-colour.txt", "rs/src/main.rs:3; rs/src/util.rs:2", "unneeded `return` statement"},
		{"gcc.txt gcc-colour.txt", "c/a.h:2; c/a.c:4 -Wint-conversion (warning); c/a.c:4; c/a.c:3 -Wunused-variable (warning)", "unused variable ‘unused’"},
		{"make.txt", "c/a.h:2; c/a.c:4 -Wint-conversion (warning); c/a.c:4", "too many arguments to function ‘twice’"},
		{"clang-colour.txt", "c/a.h:2; c/a.c:4", "too many arguments to function call, expected single argument 'n', have 2 arguments"},
	}
	for _, c := range cases {
		for sample := range strings.FieldsSeq(c.samples) {
			clean, err := os.ReadFile(filepath.Join("testdata", sample))
			if err != nil {
				t.Fatal(err)
			}
			windows := append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...)
			amidOthers := slices.Concat([]byte("> app@1.0.0 lint\n12:30:45: started\n\n"), clean, []byte("\nnpm error code 1\n"))
			for _, output := range [][]byte{clean, windows, amidOthers, append([]byte("\x1b[1m"), clean...)} {
				found := Read(output, checkout("check", sampleFiles))
				if got := describe(found); got != c.want {
					t.Fatalf("%s: got %s\nwant %s", sample, got, c.want)
				}
				if got := found[len(found)-1].Message; got != c.lastMessage {
					t.Errorf("%s: the last message is %q", sample, got)
				}
			}
		}
	}
}

func TestTheLinesOfASearchAreFindings(t *testing.T) {
	for _, line := range []string{"src/a.ts:5:old(1)", "src/a.ts:5:\told(1)", "src/a.ts:5:3:old(1)"} {
		found := Read([]byte("12:30:45 searching\n"+line+"\n"), checkout("! git grep -n old", sampleFiles))
		if got := describe(found); got != "src/a.ts:5" || found[0].Message != "old(1)" {
			t.Errorf("%q: got %v", line, found)
		}
	}
}

func TestNotesBelongToTheirFinding(t *testing.T) {
	for sample, want := range map[string]string{"cargo.txt": "src/util.rs:1:8", "go-vet.txt": "want (int)", "gcc.txt": "only once"} {
		output, _ := os.ReadFile(filepath.Join("testdata", sample))
		if detail := Read(output, checkout("", sampleFiles))[0].Detail; !strings.Contains(detail, want) {
			t.Errorf("%s: the detail is %q", sample, detail)
		}
	}
}

func TestPathsStartWhereTheCheckerRan(t *testing.T) {
	files := []string{"src/a.ts", "web/src/a.ts", "web/src/b.ts", "api/x.go", "cli/x.go", "web/pkg/m.rs", "lib/gen.ts"}
	for _, c := range []struct{ command, printed, want string }{
		{"tsc", "src/a.ts", "src/a.ts:1"},
		{"cd './web' || exit; tsc", "src/a.ts", "web/src/a.ts:1"},
		{"npm --prefix web run check", "./src/a.ts", "web/src/a.ts:1"},
		{"cd web && cd src && tsc", "a.ts ../../src/a.ts", "web/src/a.ts:1; src/a.ts:1"},
		{"cd web/pkg && cargo check", "pkg/m.rs", "web/pkg/m.rs:1"},
		{"sh check.sh", "src/a.ts src/b.ts", "web/src/a.ts:1; web/src/b.ts:1"},
		{"sh check.sh", "x.go", "x.go:1  " + string(Ambiguous)},
		{"tsc", "/repo/src/a.ts /repository/a.ts ../a.ts", "src/a.ts:1; /repository/a.ts:1  " + string(Outside) + "; ../a.ts:1  " + string(Outside)},
		{"tsc", "gen.ts", "gen.ts:1  " + string(Uncommitted)},
	} {
		var output string
		for file := range strings.FieldsSeq(c.printed) {
			output += file + ":1:1: wrong in /repo/src\n"
		}
		found := Read([]byte(output), checkout(c.command, files, "gen.ts"))
		if got := describe(found); got != c.want || found[0].Message != "wrong in src" {
			t.Errorf("%s prints %s: got %s (%s), want %s", c.command, c.printed, got, found[0].Message, c.want)
		}
	}
}

func TestSARIFBasesAndSuppressions(t *testing.T) {
	result := func(line int, fields string) string {
		return fmt.Sprintf(`{"message":{"text":"m"},%s"locations":[{"physicalLocation":{"artifactLocation":`+
			`{"uri":"a.ts","uriBaseId":"SRC"},"region":{"startLine":%d}}}]}`, fields, line)
	}
	log := `{"runs":[{"originalUriBaseIds":{"SRC":{"uri":"src/","uriBaseId":"TOP"},"TOP":{"uri":"file:///repo/"}},"results":[` +
		strings.Join([]string{
			result(1, `"level":"error",`), result(2, `"suppressions":[{}],`), result(3, `"suppressions":[{"status":"rejected"}],`),
			result(4, `"kind":"pass",`), `{"message":{"text":"nowhere"}}`,
		}, ",") + `]}]}`
	if got := describe(Read([]byte(log), checkout("", sampleFiles))); got != "src/a.ts:1; src/a.ts:3  (warning)" {
		t.Error(got)
	}
}

func TestListsCompareWithoutLinesAndFitTheirLimit(t *testing.T) {
	before := List{{File: "a", Line: 1, Message: "x"}, {File: "a", Line: 2, Message: "y", Warning: true}}
	now := List{{File: "a", Line: 5, Message: "x"}, {File: "a", Line: 6, Message: "x"}}
	if got := describe(now.Without(before)) + "; " + describe(before.Due()); got != "a:6; a:1" {
		t.Error(got)
	}
	many := slices.Repeat(List{{File: "a", Line: 1, Message: "x", Detail: "more"}}, 1000)
	if got := many.Text(70); got != strings.Repeat("a:1: x\n", 10)+"and 990 more" {
		t.Error(got)
	}
}

func FuzzRead(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.*")
	for _, sample := range samples {
		output, _ := os.ReadFile(sample)
		f.Add(output, "cd src && check")
	}
	f.Fuzz(func(t *testing.T, output []byte, command string) {
		for _, found := range Read(output, checkout(command, sampleFiles)) {
			if (found.Unplaced == "") != slices.Contains(sampleFiles, found.File) && found.Unplaced != Ambiguous {
				t.Errorf("%q is placed as %q", found.File, found.Unplaced)
			}
			said := found.Message + found.Detail + found.Rule
			if len(found.Message) > maxMessage || len(found.Detail) > maxDetail || !utf8.ValidString(said) || strings.Contains(said, "\x1b") {
				t.Errorf("the text is %q", said)
			}
		}
	})
}
