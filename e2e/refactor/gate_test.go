package refactor

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

const gate = `--gate=test ! -e broken && ! { test -e left && test -e right; }`

// branches makes a branch off main for each name and script in turn.
func branches(r *testkit.Repo, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		r.Sh(fmt.Sprintf(`git switch -qc %s main; %s; git add .; git commit -qm %[1]s --author='Author <author@example.com>'; git switch -q main`, pairs[i], pairs[i+1]))
	}
}

func eight(t *testing.T) *testkit.Repo {
	t.Parallel()
	r := testkit.New(t, "shared", "0\n")
	branches(r, "feat/1", "touch one", "feat/2", "touch left", "feat/3", "touch broken", "feat/4", "echo 4 >shared",
		"feat/5", "touch five", "feat/6", "touch right", "feat/7", "echo 7 >shared", "feat/8", "touch eight")
	r.Commit("Meanwhile", "later", "")
	return r
}

const authors = `git for-each-ref refs/heads/feat`

func TestGateLandsFiveOfEightAndExplainsThree(t *testing.T) {
	for _, jobs := range []string{"1", "8"} {
		t.Run(jobs, func(t *testing.T) {
			r := eight(t)
			before := r.Sh(authors)
			run := r.Ralph("gate", "feat/*", gate, "--json", "-j", jobs).Want(1).JSON().Outcomes("landed landed failed landed landed failed failed landed")
			testkit.Contains(t, "alone", run.Step("feat/3").Reason, "test ! -e broken")
			testkit.Contains(t, "together", run.Step("feat/6").Reason, "passes alone, but not merged with feat/2")
			testkit.Contains(t, "the conflict", run.Step("feat/7").Reason, "conflicts with feat/4 in shared")
			testkit.Equal(t, "the given branches", r.Sh(authors), before)
			testkit.Equal(t, "the kept commits", r.Sh(`git log --author=author@ --format=%s | sort | xargs`), "feat/1 feat/2 feat/4 feat/5 feat/8")
			testkit.Equal(t, "the files", r.Sh(`ls | xargs; git status --porcelain`), "README.md eight five later left one shared")
			r.Ralph("gate", "feat/1", "feat/2", gate, "--json").Want(0).JSON().Outcomes("unchanged unchanged")
		})
	}
}

func TestGateOnlyReportsAsInCI(t *testing.T) {
	r := eight(t)
	main := r.Git("rev-parse", "main")
	r.Sh(`git config --global --remove-section user; git config user.useConfigOnly true; git switch -q --detach feat/1`)
	r.Ralph("gate", "HEAD", "feat/3", "--into=main", "--no-land", gate, "--json").Want(1).JSON().Outcomes("ready failed")
	testkit.Equal(t, "main", r.Git("rev-parse", "main"), main)
}

// prePushHook returns the hook that the docs show.
func prePushHook(t *testing.T) string {
	page, err := os.ReadFile("../../docs/gate.md")
	testkit.Equal(t, "the error", err, nil)
	_, hook, _ := strings.Cut(string(page), "```sh\n#!/bin/sh\n")
	hook, _, _ = strings.Cut(hook, "```")
	return "#!/bin/sh\nPATH=" + strings.TrimSuffix(testkit.Binary(), "/ralph") + ":$PATH\n" + hook
}

func TestGateAsAPrePushHook(t *testing.T) {
	r := eight(t)
	r.Write(".git/hooks/pre-push", prePushHook(t))
	r.Config(`gate = "test ! -e broken"`)
	r.Sh(`git clone -q --bare --single-branch . ../remote; git remote add origin ../remote; git fetch -q origin`)
	branches(r, "settings", "mkdir .ralph; touch .ralph/squad.toml")
	r.Sh(`git push -q origin settings; git push -q origin :settings; git push -q origin feat/1; if git push -q origin feat/3; then exit 1; fi; git push -q origin :feat/1 feat/2`)
	testkit.Equal(t, "the remote", r.Sh(`git -C ../remote for-each-ref --format='%(refname:short)' | xargs`), "feat/2 main")
	testkit.Equal(t, "`land` is suggested", strings.Contains(r.Ralph("status").Stdout, "squad land"), false)
	r.Ralph("clean").Want(0)
	testkit.Equal(t, "our branches", r.Git("branch", "--list", "ralph/*"), "")
	r.Ralph("gate", "settings").Want(1, "protected")
}

func TestGateFix(t *testing.T) {
	r := eight(t)
	before := r.Sh(authors)
	r.Agent("agent", `echo $RALPH_STEP >>$SCRATCH/calls; rm -f broken; touch mended; if grep -q '^<<<' shared; then echo 47 >shared; fi`)
	r.Ralph("gate", "feat/1", "feat/3", "feat/4", "feat/7", gate, "--fix", "--json").Want(0).JSON().Outcomes("landed landed landed landed")
	testkit.Equal(t, "the agent's work", r.Sh(`sort $SCRATCH/calls | xargs; cat shared`), "feat/3 feat/7\n47")
	testkit.Equal(t, "the given branches", r.Sh(authors), before)
	testkit.Equal(t, "what is merged", r.Sh(`git branch --merged main --list 'feat/*' --format='%(refname:short)' | xargs`), "feat/1 feat/3 feat/4 feat/7")
}

func TestAMendedBranchIsRetried(t *testing.T) {
	r := eight(t)
	r.Ralph("gate", "feat/3", gate).Want(1)
	r.Sh(`git switch -q feat/3; git mv broken whole; git commit -qm Mend; git switch -q main`)
	r.Ralph("retry", "feat/3", "--json").Want(0).JSON().Outcomes("landed")
}

func TestGateRefusals(t *testing.T) {
	r := eight(t)
	r.Ralph("gate", "feat/1").Want(2, "there is no gate")
	r.Ralph("gate", "faet/1", gate).Want(2, `did you mean "feat/1"`)
	r.Ralph("gate", "fix/*", gate).Want(2, "no branch to merge matches")
	r.Ralph("gate", "main", gate).Want(2, "is the branch to merge into")
	r.Sh(`git switch -q --orphan other; git commit -q --allow-empty -m Other; git switch -q main`)
	r.Ralph("gate", "other", "feat/1", gate, "--json").Want(1, "cannot merge").JSON().Outcomes("failed landed")
}
