package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// withIndex returns a repository whose index lists its parts, and an agent that adds a part.
func withIndex(t *testing.T, command string) *testkit.Repo {
	r := testkit.New(t, "parts/0", "", "index", "0\n")
	r.Config(`gate = ["ls parts | cmp - index"]
regenerate = [{ paths = ["index"], run = "` + command + `" }]`)
	r.Agent("mine", `echo >>$SCRATCH/calls; touch parts/$RALPH_STEP; ls parts >index; echo done`)
	return r
}

func TestGeneratedFilesNeedNoAgent(t *testing.T) {
	t.Parallel()
	r := withIndex(t, `pwd >>$SCRATCH/folders; ls parts >index`)
	plan := r.Plan("- A\n- B\n- C\n- D\n- E\n- F\n")
	run := r.Ralph("run", "--json", "--jobs=6", plan).Want(0, "regenerated, with no agent").JSON()
	run.Outcomes("landed landed landed landed landed landed")
	testkit.Equal(t, "agent calls", r.Count("calls"), 6)
	testkit.Equal(t, "index", r.Git("show", "main:index"), "0\n1.1\n1.2\n1.3\n1.4\n1.5\n1.6")
	testkit.Equal(t, "it ran in the clean room", strings.Contains(r.Read(r.Note("folders")), "/clean-"), false)
	testkit.Equal(t, "scratch branches", r.Git("branch", "--list", "*/regenerate/*"), "")
}

func TestARegenerationThatGoesWrongIsLeftToTheAgent(t *testing.T) {
	t.Parallel()
	for command, said := range map[string]string{
		"ls parts >index; echo x >README.md": "may change only its `paths`, but changed README.md",
		"exit 3":                             "exited 3",
		"echo wrong >index":                  "would undo some of what the step has changed",
	} {
		r := withIndex(t, command)
		r.Ralph("run", r.Plan("- A\n- B\n")).Want(0, said)
		testkit.Equal(t, "agent calls", r.Count("calls"), 3)
		testkit.Equal(t, "index", r.Git("show", "main:index"), "0\n1.1\n1.2")
		testkit.Equal(t, "README", r.Git("show", "main:README.md"), "# Test")
	}
}

func TestRegeneratingBranches(t *testing.T) {
	t.Parallel()
	r := withIndex(t, "ls parts >index")
	branches := map[string][]string{
		"a":       {"parts/a", "", "index", "0\na\n"},
		"by-hand": {"index", "0\nedited\n"},
		"other":   {"parts/other", "", "index", "0\nother\n", "README.md", "other\n"},
	}
	for name, files := range branches {
		r.Git("checkout", "--quiet", "-b", name, "main")
		r.Commit(name, files...)
	}
	r.Git("checkout", "--quiet", "main")
	r.Commit("Move on", "parts/m", "", "index", "0\nm\n", "README.md", "main\n")
	run := r.Ralph("gate", "--json", "a", "by-hand", "other").Want(1, "changed generated files only").JSON()
	run.Outcomes("landed failed failed")
	testkit.Equal(t, "index", r.Git("show", "main:index"), "0\na\nm")
	testkit.Equal(t, "agent calls", r.Count("calls"), 0)
}
