package freshclone

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

// Go cannot know that this test depends on the program that it runs.
const helloTest = `package check

import (
	"os/exec"
	"testing"
)

func TestHello(t *testing.T) {
	if out, _ := exec.Command("go", "run", "../cmd/hi").CombinedOutput(); string(out) != "hello\n" {
		t.Fatalf("got %q", out)
	}
}
`

func TestGoRemembersNoResultOfATest(t *testing.T) {
	t.Parallel()
	// An empty cache would have the standard library compiled again.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	// A warm clean room keeps its path, by which Go knows a test again.
	for _, room := range []string{"cold", "warm"} {
		r := testkit.New(t,
			"go.mod", "module example.com/hi\n\ngo 1.21\n",
			"cmd/hi/main.go", "package main\n\nfunc main() { println(\"hello\") }\n",
			"check/hello_test.go", helloTest)
		r.Env = append(r.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
		r.Config(fmt.Sprintf("clean_room = %q\nattempts = 1\ncheck_retries = 0\ncheck_jobs = 1", room))
		r.Config(`gate = ["GOFLAGS=-vet=off go test ./..."]`)
		plan := r.Plan("- Break it ´run: sed s/hello/bye/ cmd/hi/main.go >new; mv new cmd/hi/main.go´\n")
		r.Ralph("run", "--json", plan).Want(1, "bye").JSON().Outcomes("failed")
	}
}

func TestNothingStaleLetsRedWorkLand(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config string
		// good lands first, and leaves whatever can go stale. Then bad must fail.
		good, bad string
	}{
		"the script that set-up runs is deleted": {
			config: `setup = ["sh prepare.sh"]` + "\n" + `setup_inputs = ["deps.txt"]` + "\n" + `gate = ["test -e out/prepared"]`,
			good:   "touch other",
			bad:    "rm prepare.sh",
		},
		"the gate needs what it made for the last commit": {
			config: `cache = ["out"]` + "\n" + `gate = ["test ! -e needs || test -e out/made", "mkdir -p out; touch out/made"]`,
			good:   "touch other",
			bad:    "touch needs",
		},
		"the gate skips itself on no branch": {
			config: `gate = ['test -z "$(git branch --show-current)" || test ! -e bad']`,
			good:   "touch other",
			bad:    "touch bad",
		},
		"the gate needs the target's branch, a tag and the folder's name": {
			config: `gate = ['test "${PWD##*/} $(git branch --show-current) $(git describe --tags --abbrev=0)" = "repo main v1"', "test ! -e bad"]`,
			good:   "touch other",
			bad:    "touch bad",
		},
		"a tool remembers by path": {
			config: `gate = ['test -e "$HOME/.cache/$PWD" || { test ! -e bad && mkdir -p "$HOME/.cache/$PWD"; }']`,
			good:   "touch other",
			bad:    "touch bad",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, ".gitignore", "out/\n", "deps.txt", "", "prepare.sh", "mkdir -p out; touch out/prepared\n")
			r.Git("tag", "v1")
			r.Config(c.config + "\nattempts = 1")
			testkit.Equal(t, "the good step", runStep(r, "good", c.good, "true"), squad.OutcomeLanded)
			testkit.Equal(t, "the bad step", runStep(r, "bad", c.bad, "true"), squad.OutcomeFailed)
		})
	}
}

func TestACloneSharesOnlyListedCaches(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("Start", "requirements.txt", "")
	r.Write(".ralph/squad.toml", fmt.Sprintf(`writable = [%q, "~/.cache/mine"]`, r.Scratch))
	r.Sh(`mkdir -p ~/.cache/unknown`)
	const gate = `test -d .git || exit 0; cd "$XDG_CACHE_HOME"; mkdir unknown && touch pip/kept mine/kept unknown/kept`
	r.Ralph("run", "--gate", gate, r.Plan("- Work ´run: touch a´\n")).Want(0)
	testkit.Equal(t, "what was kept", r.Sh(`cd ~/.cache; echo */kept`), "mine/kept pip/kept")
}
