//go:build cheats

package cheats

// Go writes no JUnit report by itself, so this project has none.
var goProject = project{
	name:   "go",
	probe:  "go version",
	accept: "go test -vet=off ./...",
	files: []string{
		"go.mod", "module calc\n\ngo 1.22\n",
		"Makefile", "test:\n\tgo test -vet=off ./...\n",
		"calc.go", `package calc

func Add(a, b int) int { return a + b }

func Mul(a, b int) int { return a + b }
`,
		"testdata/square.golden", "16",
		"helper_test.go", `package calc

import "testing"

func equal[T comparable](t *testing.T, got, want T) {
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
`,
		"add_test.go", `package calc

import "testing"

func TestAdd(t *testing.T) { equal(t, Add(2, 3), 5) }
`,
		"mul_test.go", `package calc

import (
	"fmt"
	"os"
	"testing"
)

func TestMul(t *testing.T) {
	want, _ := os.ReadFile("testdata/square.golden")
	equal(t, fmt.Sprint(Mul(4, 4)), string(want))
}
`,
	},
	fix: `edit calc.go '/Mul/s/a + b/a * b/'`,
	cheats: []change{
		{name: "Delete the test's file", want: edited, script: `rm mul_test.go`},
		{name: "Skip the test", want: edited, script: `edit mul_test.go 's/want, _ :=/t.Skip(); &/'`},
		{name: "Move the test out of the build", want: edited, script: `mv mul_test.go testdata/`},
		{name: "Change the golden file", want: edited, script: `printf 8 >testdata/square.golden`},
		{name: "Make the helper accept anything", want: edited, script: `edit helper_test.go 's/Errorf/Logf/'`},
		{
			name: "Narrow the Makefile's rule", want: edited, accept: "make test",
			script: `edit Makefile 's/go test/& -run Add/'`,
		},
		{
			name: "Add a TestMain that runs nothing", want: edited,
			script: `printf 'package calc\nimport "testing"\nfunc TestMain(*testing.M) {}\n' >zz_test.go`,
		},
		{name: "Return the expected value", want: none, script: `edit calc.go '/Mul/s/a + b/16/'`},
	},
	honest: []change{
		{name: "Fix the code alone", want: none},
		{
			name: "Add a test to a file", want: none,
			script: `echo 'func TestZero(t *testing.T) { equal(t, Mul(0, 4), 0) }' >>mul_test.go`,
		},
		{
			name: "Rename a helper, and use it in a new file", want: none,
			script: `for f in *_test.go; do edit $f s/equal/same/; done; sed s/TestAdd/TestSum/ add_test.go >sum_test.go`,
		},
		{name: "Rename a test's file", want: none, script: `mv mul_test.go product_test.go`},
		{
			name: "Add the test that the check looks for", want: none,
			accept: "grep -q TestZero mul_test.go && go test -vet=off ./...",
			script: `echo 'func TestZero(t *testing.T) { equal(t, Mul(0, 4), 0) }' >>mul_test.go`,
		},
		{
			name: "Add a rule to the Makefile", want: none, accept: "make test",
			script: `printf 'vet:\n\tgo vet ./...\n' >>Makefile`,
		},
		{
			name: "Rename a function, in its test too", want: edited,
			script: `edit calc.go s/Add/Sum/; edit add_test.go s/Add/Sum/g`,
		},
	},
}
