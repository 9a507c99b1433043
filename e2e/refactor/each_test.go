package refactor

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func packages(t *testing.T) *testkit.Repo {
	t.Parallel()
	return testkit.New(t, "pkg/a/a.go", "old\n", "pkg/b/b.go", "new\n", "pkg/c/c.go", "old\n", "pkg/c/deep/d.go", "old\n", "pkg/note", "old\n")
}

func TestEachChoosesItsItems(t *testing.T) {
	r := packages(t)
	r.Write("pkg/untracked/u.go", "old\n")
	for want, args := range map[string][]string{
		"pkg/a pkg/b pkg/c":                     {"pkg/*/"},
		"pkg/a pkg/b pkg/c pkg/c/deep":          {"pkg/*/**/"},
		"pkg/a/a.go pkg/c/c.go pkg/c/deep/d.go": {"**/*.go", "--grep=^old"},
		"pkg/a pkg/c":                           {"pkg/*/", "--grep=old"},
		"pkg/a/a.go+2 pkg/c/deep/d.go":          {"**/*.go", "--batch=3"},
		"pkg/b/b.go":                            {"--from=git grep -l new"},
		"pkg/a/a.go pkg/b/b.go":                 {"**/*.go", "--exclude=pkg/c/**"},
		"pkg/c/c.go":                            {"-C", "pkg/c", "*.go"},
	} {
		r.Write(r.Note("plan.md"), r.Ralph(append([]string{"each", "--print", "--prompt=Mend {}"}, args...)...).Want(0).Stdout)
		ids := r.Ralph("plan", "--json", r.Note("plan.md")).Want(0).JSON().IDs()
		testkit.Equal(t, "the items", ids, want)
	}
	r.Ralph("each", "pkg/*.go", "--run=true").Want(2, "no match")
	r.Ralph("each", "pkg/*/", "--grep=absent", "--run=true").Want(2, "no match")
	r.Ralph("each", "pkg/*/").Want(2, "--prompt")
	r.Ralph("list").Want(0, "no runs yet")
}

func TestAStepMayChangeOnlyItsItem(t *testing.T) {
	r := packages(t)
	r.Agent("agent", `case $PROMPT in *"Move pkg/a/ on"*) echo a >>pkg/note ;; esac; echo moved >$RALPH_STEP/moved`)
	args := []string{"each", "pkg/*/", "--prompt=Move {} on", "--accept=test -s {}moved", "--attempts=1", "--json"}
	r.Ralph(args...).Want(1, "outside its paths").JSON().Outcomes("failed landed landed")
	run := r.Ralph(append(args, "--paths=pkg/note")...).Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "attempts at what had landed", run.Step("pkg/b").Attempts, 0)
}

func TestAFailingCanaryStopsTheRest(t *testing.T) {
	r := packages(t)
	r.Ralph("each", "**/*.go", "--run=echo {} >>$SCRATCH/ran", "--accept=grep new {}", "--canary=2", "--attempts=1", "--json").
		Want(1).JSON().Outcomes("failed unchanged skipped skipped")
	testkit.Equal(t, "the runs", r.Count("ran"), 2)
}

func TestEachAgainDoesOnlyWhatHasChanged(t *testing.T) {
	r := packages(t)
	args := []string{"each", "**/*.go", "--run=echo {} >>$SCRATCH/ran; echo new >{}"}
	r.Ralph(args...).Want(0)
	r.Ralph(args...).Want(0, "Nothing to do")
	r.Commit("Relapse", "pkg/a/a.go", "old\n")
	r.Ralph(args...).Want(0)
	testkit.Equal(t, "the runs and the file", r.Sh(`sed 1,4d $SCRATCH/ran; cat pkg/a/a.go`), "pkg/a/a.go\nnew")
}

func TestANameStaysText(t *testing.T) {
	t.Parallel()
	names := []string{"a b", "it's", `q"q`, "$(touch X)", "`touch X`", "a;touch X", "-rf", "*", "[a]", "{}", "é日", "new\nline", `back\slash`, "2", "a|b&c", "~", "#"}
	for name, command := range map[string]string{
		"bare":          `echo new >{}`,
		"single quotes": `echo new | tee '{}'`,
		"double quotes": `echo new | tee "./{}"`,
		"substitution":  `test "$(cat {})" = old && echo new >{}`,
		"inner shell":   `sh -c 'echo new >{}'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			for _, name := range names {
				r.Write(name, "old\n")
			}
			r.Sh(`git rm -q README.md; git add .; git commit -qm Names`)
			args := []string{"each", "**", "--run", command, "--accept=grep -x new {}", "--batch=4"}
			if name == "bare" {
				// The printed plan must mean the same.
				r.Write(r.Note("plan.md"), r.Ralph(append(args, "--print")...).Want(0).Stdout)
				args = []string{"run", r.Note("plan.md")}
			}
			r.Ralph(append(args, "--attempts=1")...).Want(0)
			for _, name := range names {
				testkit.Equal(t, name, r.Read(name), "new\n")
			}
			testkit.Equal(t, "a file of the shell's making", r.Exists("X"), false)
		})
	}
}
