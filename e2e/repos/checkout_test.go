package repos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// bothWays runs a test with containment, where there is any, and without.
func bothWays(t *testing.T, script string, test func(t *testing.T, r *testkit.Repo)) {
	t.Parallel()
	for _, contained := range []bool{true, false} {
		t.Run(fmt.Sprint("contain=", contained), func(t *testing.T) {
			t.Parallel()
			r := cloned(t, script)
			r.Config(fmt.Sprint("contain = ", contained))
			test(t, r)
		})
	}
}

func TestAWorkerRebasesCherryPicksAndMerges(t *testing.T) {
	const branches = `for b in picked under merged; do git switch -qc $b main; touch $b; git add .; git commit -qm $b; done
		git switch -q main; git pack-refs --all; git branch loose`
	bothWays(t, branches, func(t *testing.T, r *testkit.Repo) {
		const refs = "git for-each-ref | grep -v 'ralph/\\|main'"
		before := r.Sh(refs)
		r.Agent("agent", `set -e; touch own; git add .; git commit -qm Own; git cherry-pick picked; git rebase under
git merge merged; touch undone; git add .; git commit -qm Undone; git revert HEAD; git pack-refs --all || true`)
		r.Ralph("run", "--attempts=1", r.Plan("- Work ´accept-file: own´")).Want(0)
		testkit.Equal(t, "what landed", r.Sh("git diff --name-only main~ main | xargs"), "merged own picked under")
		testkit.Equal(t, "the user's refs", r.Sh(refs), before)
	})
}

func TestAWorkerThatMergesTheTargetAnswersForItsOwnChange(t *testing.T) {
	t.Parallel()
	const own = "touch own; git add .; git commit -qm Own; "
	for name, c := range map[string]struct {
		script string
		byUser bool
	}{
		"merge":               {script: own + "git merge main; test -e sibling"},
		"rebase":              {script: own + "git rebase main; test -e sibling"},
		"soft reset":          {script: own + "git reset --soft main"},
		"the user's own work": {script: "git merge main; test -e sibling; touch own", byUser: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := cloned(t, "")
			r.Config(fmt.Sprint("contain = ", !c.byUser))
			r.Agent("agent", "set -e; "+waits+"\n"+c.script)
			plan := "- Work ´paths: own´ ´accept-file: own´\n"
			if !c.byUser {
				plan += "- Sibling ´run: " + testkit.Until("started") + "; touch sibling´\n- Then ´after: 1.2´ ´run: true´"
			}
			p := r.Start("run", "--json", "--jobs=2", "--attempts=1", r.Plan(plan))
			r.AwaitNote("started")
			if c.byUser {
				r.Commit("Sibling", "sibling", "")
			}
			r.Await("the sibling", func() bool { return r.Git("ls-tree", "main", "sibling") != "" })
			r.Write(r.Note("go"), "")
			p.Wait().Want(0)
			testkit.Equal(t, "the step's commit", r.Sh("git diff --name-only main~ main; ls sibling"), "own\nsibling")
			if diff := r.Ralph("diff", "1.1").Want(0, "own").Stdout; strings.Contains(diff, "sibling") {
				t.Errorf("the step's diff is:\n%s", diff)
			}
		})
	}
}

func TestSetupInstallsHooksOfItsOwn(t *testing.T) {
	const hook = `printf '#!/bin/sh\necho users >>$SCRATCH/hooks\n' >.git/hooks/commit-msg; chmod +x .git/hooks/commit-msg
		git config -f included my.key found; git config include.path ../included`
	bothWays(t, hook, func(t *testing.T, r *testkit.Repo) {
		r.Config(`setup = ["echo true >$(git rev-parse --git-path hooks)/pre-commit && git config my.tool installed"]`)
		const settings = "cat .git/config .git/hooks/*"
		before := r.Sh(settings)
		r.Ralph("run", "--attempts=1", r.Plan("- Work ´run: git config my.key >a; git add a; git commit -qm A´")).Want(0)
		testkit.Equal(t, "the user's settings", r.Sh(settings), before)
		testkit.Equal(t, "what the worker saw", r.Read("a")+r.Read(r.Note("hooks")), "found\nusers\n")
	})
}

func TestAToolSeesTheRepositorysName(t *testing.T) {
	t.Parallel()
	r := cloned(t, "")
	const named = `test "${PWD##*/}" = repo`
	r.Ralph("run", "--attempts=1", "--gate="+named, r.Plan("- Work ´run: "+named+" && touch a´ ´accept: "+named+"´")).Want(0)
}

func TestAMovedSubmodule(t *testing.T) {
	t.Parallel()
	const move = "mkdir third; git mv lib third/lib"
	const gate = "--gate=test -s lib/src/list -o -s third/lib/src/list"
	const gitlinks = "git ls-tree -r main | grep ^160000 | cut -f2"
	add := "git submodule -q add $ORIGIN lib" + commit
	t.Run("on a branch", func(t *testing.T) {
		t.Parallel()
		r := cloned(t, add+"git switch -qc side; "+move+"; git commit -qm Move; git switch -q --recurse-submodules main")
		r.Ralph("gate", gate, "side").Want(0)
		testkit.Equal(t, "the submodules", r.Sh(gitlinks), "third/lib")
	})
	t.Run("by a worker", func(t *testing.T) {
		t.Parallel()
		r := cloned(t, add)
		r.Ralph("run", "--attempts=1", gate, r.Plan("1. Move ´run: "+move+"´\n2. Use ´run: cp third/lib/src/list copy´")).Want(0, "2 landed")
		testkit.Equal(t, "the submodules", r.Sh(gitlinks), "third/lib")
	})
	t.Run("and edited", func(t *testing.T) {
		t.Parallel()
		r := cloned(t, add)
		r.Ralph("run", "--attempts=1", r.Plan("- Move ´run: "+move+"; echo x >third/lib/src/list´")).Want(1, "changed the submodule")
	})
}

func TestAScriptLandsExecutableWhereGitIgnoresModes(t *testing.T) {
	t.Parallel()
	r := cloned(t, "echo true | tee old.sh kept.sh; chmod +x kept.sh"+commit+"git config core.fileMode false")
	r.Ralph("run", "--attempts=1", r.Plan("- Work ´run: echo true | tee -a new.sh kept.sh; chmod +x new.sh old.sh´ ´accept: ./new.sh && ./old.sh´")).Want(0)
	testkit.Equal(t, "the modes", r.Sh("git ls-files -s '*.sh' | cut -c1-6 | xargs"), "100755 100755 100755")
}

func TestIgnoredFilesAreSavedWhateverTheirNames(t *testing.T) {
	t.Parallel()
	r := cloned(t, `printf 'data\nout\nmods\n' >.gitignore`+commit)
	r.Config(`cache = ["mods"]`)
	r.Agent("agent", `mkdir -p app/data mods out/tagged; touch $RALPH_STEP.txt mods/x
case $RALPH_STEP in
data) echo '[]' >app/data/countries.json ;;
odd) touch out/NOTES out/logo.xyz; head -c 21000000 /dev/zero >out/large
	echo 'Signature: 8a477f597d28d172789f06886806bc55' >out/tagged/CACHEDIR.TAG ;;
esac; echo Done`)
	run := r.Ralph("run", "--json", r.Plan("- Data ´id: data´\n- Odd ´id: odd´")).Want(3, "left-out", "app/data/countries.json").JSON()
	testkit.Equal(t, "what needs no doubt", run.Step("odd").Outcome, "landed")
	r.Ralph("logs", "odd").Want(0, "saved on ralph/"+run.Run+"/odd-try-1-left-out", "are dropped: out/large")
	r.Ralph("clean").Want(0)
	for step, files := range map[string]string{"data": "app/data/countries.json", "odd": "out/NOTES\nout/logo.xyz"} {
		testkit.Equal(t, "the saved files", r.Git("ls-tree", "-r", "--name-only", "ralph/"+run.Run+"/"+step+"-try-1-left-out"), files)
	}
}

func TestAPersonsFileInACacheWithTrackedFilesLands(t *testing.T) {
	t.Parallel()
	r := cloned(t, "mkdir vendor; touch vendor/old tool; echo '*.log' >.gitignore"+commit+"git config core.fileMode false")
	r.Config(`cache = ["vendor"]`)
	r.Ralph("run", "--attempts=1", r.Plan("- Work ´run: false´")).Want(1)
	r.Ralph("take", "1.1").Want(0)
	r.Sh(`cd "$RALPH_HOME"/taken/*/*/; touch vendor/new vendor/x.log; chmod +x tool`)
	r.Ralph("submit", "1.1").Want(0)
	testkit.Equal(t, "what landed", r.Sh("git diff --name-only main~ main | xargs"), "tool vendor/new")
}
