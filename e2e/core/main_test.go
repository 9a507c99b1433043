// Package core tests the main job through the binary: plans, verification, the
// merge queue and landing.
package core

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// inOneBatch has steps that start together merged in the plan's order, whichever ends first:
// with a merge gate, a batch waits for the steps at work.
const inOneBatch = "--merge-gate=true"

// neverRed fails the test unless every commit that main has been at passes a script.
func neverRed(r *testkit.Repo, script string) {
	r.T.Helper()
	for commit := range strings.FieldsSeq(r.Git("reflog", "show", "--format=%H", "main")) {
		dir := r.T.TempDir()
		verdict := r.Sh(fmt.Sprintf("git archive %s | tar -x -C %q; cd %[2]q; if (%s); then echo green; fi", commit, dir, script))
		if !strings.HasSuffix(verdict, "green") {
			r.T.Errorf("main was at %s, which fails %s", commit, script)
		}
	}
}

// keepPrompt is the part of an agent that saves its prompt as STEP.ATTEMPT.
const keepPrompt = `printf '%s\n' "$PROMPT" >"$SCRATCH/$RALPH_STEP.$RALPH_ATTEMPT"` + "\n"
