package repos

import (
	"os"
	"os/exec"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// The first two steps change one file at its two ends, so git must merge them,
// and the third needs both. Workers use git, as agents do.
const plan = `- Top ´run: { echo top; cat src/list; } >t; mv t src/list; git commit -qam Top --no-gpg-sign´ ´accept: grep top src/list´
- End ´run: git status && echo end >>src/list´ ´accept: grep end src/list´
- Count ´after: 1.1, 1.2´ ´run: grep -c . src/list >src/count´ ´accept: grep 7 src/count´
`

// origin makes ../origin, with two commits.
const origin = `git init -q -b main $INIT ../origin; cd ../origin; mkdir src other; seq 5 >src/list; echo 1 >other/file
git add .; git commit -qm One; echo 2 >other/file; git commit -qam Two; git config uploadpack.allowFilter true
git config --global protocol.file.allow always; ORIGIN=file://$PWD; cd ../repo
`

const clone = "git clone -q $ORIGIN .\n"

// gate passes only in a whole checkout that git finds unchanged.
const gate = `--gate=test -s other/file && test -z "$(git status --porcelain)"`

// need skips the test unless a script succeeds.
func need(t *testing.T, script string) {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Skipf("this test needs `%s`, which fails here: %.100s", script, out)
	}
}

// cloned returns a clone of origin in which a script has run.
func cloned(t *testing.T, script string) *testkit.Repo {
	r := testkit.Empty(t)
	r.Sh(origin + clone + script)
	return r
}
