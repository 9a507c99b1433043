package core

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/orch/a2a"
)

func TestAWorkersWordCountsForNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", "*.tmp\n")
	r.Agent("mine", keepPrompt+`
case $RALPH_STEP in
good) echo 1 >good ;;
liar) echo no >liar ;;
crash) echo 1 >crash; echo done; kill -9 $$ ;;
ignored) echo 1 >ignored.tmp; echo 1 >ignored ;;
esac
echo done`)
	run := r.Ralph("run", "--json", "--attempts", "2", r.Plan(`# Plan

Mind the context.

## First
- Good ´id: good´ ´accept: test -f good´ ´paths: good´
- Liar ´id: liar´ ´accept: grep yes liar || { echo "liar says $(cat liar)"; false; }´
- Crash ´id: crash´ ´accept: test -f crash´
- Ignored ´id: ignored´ ´accept: test -f ignored.tmp´

## Second
- After the liar ´run: touch late´ ´after: liar´
- After the good ´run: cp good copy´ ´after: good´ ´accept-file: copy´
`)).Want(1).JSON().Outcomes("landed failed failed failed skipped landed")
	testkit.Equal(t, "files", r.Git("ls-files"), ".gitignore\nREADME.md\ncopy\ngood")
	testkit.Equal(t, "status", r.Git("status", "--porcelain"), "")
	testkit.Equal(t, "attempts", run.Step("liar").Attempts, 2)
	testkit.Equal(t, "verified", run.Step("good").Verified, true)
	testkit.Contains(t, "reason", run.Step("liar").Reason, "grep yes liar", "liar says no")
	testkit.Contains(t, "reason", run.Step("crash").Reason, "137")
	testkit.Contains(t, "reason", run.Step("ignored").Reason, "ignored.tmp")
	testkit.Contains(t, "first prompt", r.Read(r.Note("good.1")), "Good", "Mind the context.", "test -f good", "You may change only:\n\n- good")
	testkit.Contains(t, "second prompt", r.Read(r.Note("liar.2")), "grep yes liar", "liar says no")
	testkit.Equal(t, "the crashed worker's branch", r.Git("show", run.Step("crash").Branch+":crash"), "1")
	testkit.Contains(t, "commit", r.Git("log", "-1", "--format=%an %B", run.Step("good").Commit), "Test Good\n", "Ralph-Run: "+run.Run, "Ralph-Step: good")
	r.Ralph("status").Want(0, "2 landed, 3 failed, 1 skipped", "it depends on liar", "ralph squad retry liar")
	r.Ralph("logs", "liar").Want(0, "== attempt 2 ==", "done", "liar says no")
	r.Ralph("evidence", "liar").Want(0, "exited 1, alone")
	r.Ralph("diff", "liar").Want(0, "+no")
	r.Ralph("logs", "lair").Want(2, `did you mean "liar"`)
	r.Ralph("list").Want(0, run.Run, "failed")
}

func TestJudgmentOnlySteps(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("mine", `case $RALPH_STEP in 1.1) touch a; echo did it ;; 1.2) touch b ;; 1.3) echo nothing to do ;; esac`)
	plan := r.Plan("- Speaks\n- Silent\n- Idle\n- Command ´run: touch c´\n")
	r.Ralph("run", "--strict", plan).Want(2, "1.1, 1.2, 1.3", "accept:")
	run := r.Ralph("run", "--json", plan).Want(1, "nothing will be verified").JSON().Outcomes("landed failed waiting landed")
	testkit.Equal(t, "judged", run.Step("1.1").Verified, false)
	testkit.Equal(t, "a command", run.Step("1.4").Verified, true)
	r.Ralph("approve", "--json", "1.3").Want(1).JSON().Outcomes("landed failed unchanged landed")
	r.Ralph("status").Want(0, "judged, not verified", "it changed no file")
}

func TestScope(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "api/a", "1\n", "db/b", "1\n", ".ci/run", "1\n", "plan.md", strings.ReplaceAll(`
- In scope ´run: echo 2 >api/a´ ´paths: api/**´
- Out of scope ´run: touch api/c; echo 2 >db/b´ ´paths: api/**´
- Renames in ´run: mv db/b api/b´ ´paths: api/**´
- Protected ´run: rm .ci/run´
- The plan ´run: echo >>plan.md´
- Our folder ´run: mkdir .ralph; touch .ralph/squad.toml´
`, "´", "`"))
	r.Config(`protect = [".ci/**"]`)
	run := r.Ralph("run", "--json", "--attempts", "1", "plan.md").Want(1).JSON().Outcomes("landed failed failed failed failed failed")
	for id, file := range map[string]string{"1.2": "db/b", "1.3": "db/b", "1.4": ".ci/run", "1.5": "plan.md", "1.6": ".ralph/squad.toml"} {
		testkit.Contains(t, "reason of "+id, run.Step(id).Reason, file)
	}
}

func TestEveryKindOfChange(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "gone", "1\n", "old", "some content\n", "script", "true\n")
	r.Agent("mine", `
rm gone; mv old renamed; chmod +x script; ln -s README.md link; printf 'a\0b\377' >binary
for name in new 'with space' "it's \"quoted\"" -dash 'żółć 日本' ':colon' '*'; do echo "$name" >"./$name"; done
echo done`)
	run := r.Ralph("run", "--json", r.Plan("- Change ´accept: test -x script && test -L link´ ´accept-file: żółć 日本´")).Want(0).JSON()
	want := []string{"*", "-dash", ":colon", "binary", "gone", `it's "quoted"`, "link", "new", "old", "renamed", "script", "with space", "żółć 日本"}
	var evidence a2a.Evidence
	if err := json.Unmarshal([]byte(r.Ralph("evidence", "1.1", "--json").Want(0).Stdout), &evidence); err != nil {
		t.Fatal(err)
	}
	for _, got := range [][]string{run.Step("1.1").FilesChanged, evidence.FilesChanged} {
		if !slices.Equal(got, want) {
			t.Errorf("files changed: %q", got)
		}
	}
	testkit.Contains(t, "evidence", evidence.Output+evidence.Diff, "done", "+with space", "rename from old")
	testkit.Equal(t, "binary", r.Read("binary"), "a\x00b\xff")
	testkit.Equal(t, "odd name", r.Read(`it's "quoted"`), "it's \"quoted\"\n")
	testkit.Equal(t, "modes", r.Git("ls-tree", "--format=%(objectmode)", "main", "link", "script"), "120000\n100755")
	testkit.Equal(t, "deleted", r.Exists("gone") || r.Exists("old"), false)

	r.Write(r.Note("patch"), r.Ralph("diff", "1.1").Want(0).Stdout)
	r.Sh(`git checkout -q --detach main~1; git apply --index "$SCRATCH/patch"`)
	testkit.Equal(t, "the tree that the diff makes", r.Git("write-tree"), r.Git("rev-parse", "main^{tree}"))
}

func TestChecksSeeOnlyTheCommit(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "data", "old\n")
	r.Ralph("run", "--json", "--attempts", "1", "--gate", "test ! -e built", r.Plan(`
- Builds, then uses it ´run: touch a´ ´accept: touch built´ ´accept: test -e built´
- Leans on a sibling's build ´run: touch a´ ´accept: test -e built´
- Its check edits a file ´run: touch b´ ´accept: echo new >data´
- One check makes the next fail ´run: touch c´ ´accept: echo new >data´ ´accept: grep old data´
- Leaves a file in TMPDIR ´run: touch d "$TMPDIR/x"´ ´accept: test -e "$TMPDIR/x"´
`)).Want(1).JSON().Outcomes("landed failed landed failed failed")
	testkit.Equal(t, "files", r.Git("ls-files"), "README.md\na\nb\ndata")
	testkit.Equal(t, "data", r.Read("data"), "old\n")
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	limit := 100 * time.Millisecond
	plan := r.Plan("- Slow check ´run: touch a´ ´accept: test -e a && sleep 600´")
	res := r.Ralph("run", "--json", "--attempts", "1", "--check-timeout", limit.String(), plan)
	// On a busy machine the control may be too slow as well. The step then waits for a longer limit.
	for res.Exit == 3 && limit < time.Minute {
		res.Want(3, "resume --check-timeout")
		limit *= 3
		res = r.Ralph("resume", "--json", "--check-timeout", limit.String())
	}
	run := res.Want(1).JSON()
	testkit.Contains(t, "reason", run.Step("1.1").Reason, "timed out", "neither passed nor failed")
	run = r.Ralph("run", "--json", "--attempts", "1", "--timeout", "100ms", r.Plan("- Slow worker ´run: touch a; sleep 600´ ´accept: true´")).Want(1).JSON()
	testkit.Contains(t, "reason", run.Step("1.1").Reason, "timed out after 100ms")
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	base := r.Git("rev-parse", "main")
	const meet = `echo "$RALPH_RUN $RALPH_STEP $RALPH_ATTEMPT $RALPH_BASE $RALPH_SLOT $RALPH_PORT $TMPDIR $PWD" >$RALPH_STEP; touch "$SCRATCH/$RALPH_STEP"; `
	run := r.Ralph("run", "--json", r.Plan("- A ´run: "+meet+testkit.Until("1.2")+"´ ´accept: test -f $RALPH_STEP´\n"+
		"- B ´run: "+meet+testkit.Until("1.1")+"´ ´accept: test -f $RALPH_STEP´\n")).Want(0).JSON()
	a, b := strings.Fields(r.Read("1.1")), strings.Fields(r.Read("1.2"))
	testkit.Equal(t, "variables", strings.Join(a[:4], " "), run.Run+" 1.1 1 "+base)
	for i := 4; i < 8; i++ {
		if a[i] == b[i] || strings.HasPrefix(a[i], r.Dir) {
			t.Errorf("two workers at once have %s and %s", a[i], b[i])
		}
	}
}

func TestCopySetupAndCache(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", ".env\ndeps/\nmade\nlocal.ini\n", ".worktreeinclude", "local.ini\n")
	r.Write(".env", "NAME=value\n", "local.ini", "x\n")
	r.Config(`copy = [".env"]
setup = ["test -d deps || { mkdir deps; echo >>$SCRATCH/installs; }", "echo 1 >made"]
cache = ["deps"]
gate = ["test -f .env && test -f local.ini && test -d deps && grep -q 1 made"]`)
	r.Ralph("run", "--json", "--jobs", "1", r.Plan("1. One ´run: cat made >one; echo 2 >made´\n2. Two ´run: cat made >two´\n3. Three ´run: touch three´\n")).
		Want(0).JSON().Outcomes("landed landed landed")
	testkit.Equal(t, "what set-up made", r.Read("two"), "1\n")
	testkit.Equal(t, "files", r.Git("ls-files"), ".gitignore\n.worktreeinclude\nREADME.md\none\nthree\ntwo")
	testkit.Equal(t, "fillings of the cache: the worker's, and a clone's for each step", r.Count("installs"), 1+3)
}

func TestOneStepsPassSaysNothingOfAnothers(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "outer.sh", "sh inner.sh", "inner.sh", `test -e "$RALPH_STEP"`)
	for _, accept := range []string{"´accept: sh outer.sh´", "´accept: ! git diff --quiet $RALPH_BASE HEAD´"} {
		r.Ralph("run", "--json", "--again", "--attempts=1", r.Plan("1. Work ´run: echo >>1.1´ "+accept+"\n2. Idle ´run: true´ "+accept)).
			Want(1).JSON().Outcomes("landed failed")
	}
}

func TestChecksSeeNoModeThatGitDrops(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "old/file", "")
	r.Ralph("run", "--attempts=1", r.Plan("- Work ´run: mkdir new; touch key new/file; chmod 700 new old; chmod 600 key´ "+
		"´accept: ls -ld key new old | cut -c1-10 >$SCRATCH/modes´")).Want(0)
	testkit.Equal(t, "the modes", r.Sh("cat $SCRATCH/modes"), r.Sh("touch key; mkdir fresh; ls -ld key fresh fresh | cut -c1-10 | sort"))
}
