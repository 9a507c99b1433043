package core

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// testRunner takes each file in cases/ as a test, which fails if it says so.
const testRunner = `#!/bin/sh
mkdir -p out
status=0
{
	echo '<testsuite name="s">'
	for file in cases/*; do
		read -r verdict <"$file"
		result=
		if [ "$verdict" = fail ]; then result='<failure/>'; status=1; fi
		echo "<testcase classname='c' name='${file#cases/}'>$result</testcase>"
	done
	echo '</testsuite>'
} >out/junit.xml
exit $status
`

func withTests(t *testing.T, files ...string) *testkit.Repo {
	r := testkit.New(t, append(files, ".gitignore", "out/\n", "test.sh", testRunner, "cases/good", "pass\n")...)
	r.Config(`junit = ["out/*.xml"]`)
	return r
}

func TestAFailureNamesItsTests(t *testing.T) {
	t.Parallel()
	r := withTests(t)
	// The second command sees the report of the first, and is not taken to have written it.
	r.Config(`gate = ["./test.sh || test -e quiet", "test -s out/junit.xml && test ! -e quiet"]`)
	plan := r.Plan("- Break ´run: echo fail >cases/good´\n- Hide ´run: echo fail >cases/other; touch quiet´\n")
	run := r.Ralph("run", "--json", "--attempts=1", plan).Want(1).JSON().Outcomes("failed failed")
	testkit.Contains(t, "reason", run.Step("1.1").Reason, "exited 1, with 1 failed test: c::good")
	testkit.Equal(t, "reason", run.Step("1.2").Reason, "the gate `test -s out/junit.xml && test ! -e quiet` exited 1")
}
