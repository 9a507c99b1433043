package repos

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

var waits = `touch "$SCRATCH/started"; ` + testkit.Until("go")

func TestMergeDrivers(t *testing.T) {
	t.Parallel()
	r := cloned(t, `printf 'log merge=union\nlock merge=sorted\n' >.gitattributes; touch log lock
		echo 'sort -u -o "$1" "$1" "$2"' >merge.sh; git config merge.sorted.driver 'sh merge.sh %A %B'`+commit)
	const step = "- Add ´run: echo $RALPH_STEP | tee -a log lock $SCRATCH/runs´\n"
	r.Ralph("run", gate, r.Plan(step+step+step)).Want(0)
	testkit.Equal(t, "the files and the runs", r.Sh(`for f in log lock "$SCRATCH/runs"; do sort "$f" | xargs; done`), strings.TrimSpace(strings.Repeat("1.1 1.2 1.3\n", 3)))
}

func TestHooksRunOnlyWhereTheGateNamesThem(t *testing.T) {
	t.Parallel()
	r := cloned(t, "")
	for hook := range strings.FieldsSeq("pre-commit commit-msg post-commit post-checkout post-merge post-index-change reference-transaction") {
		r.Write(".git/hooks/"+hook, "#!/bin/sh\necho "+hook+" >>$SCRATCH/hooks; test ! -e bad")
	}
	r.Ralph("run", r.Plan("- A ´run: touch a´\n- B ´run: touch b´")).Want(0)
	testkit.Equal(t, "the hooks that ran", r.Read(r.Note("hooks")), "")
	r.Ralph("run", "--json", "--gate=git hook run pre-commit", r.Plan("- C ´run: touch c´\n- Bad ´run: touch bad´")).Want(1).JSON().Outcomes("landed failed")
}

func TestOddFileNames(t *testing.T) {
	t.Parallel()
	r := cloned(t, "")
	r.Agent("agent", `for name in '-rf' ':(top)' '*' 'a b' "$(printf 'new\nline')" 'é"\' HEAD main; do echo 1 >"./$name"; done`)
	r.Ralph("run", gate, r.Plan("- Work ´accept-file: a b´\n- Other ´run: touch z´")).Want(0)
	testkit.Equal(t, "the files", r.Sh(`git ls-files | grep -c .; git status --porcelain`), "11")
}

func TestAnEditInASubmoduleFailsAndIsKept(t *testing.T) {
	t.Parallel()
	r := cloned(t, "git submodule -q add $ORIGIN lib"+commit)
	run := r.Ralph("run", "--json", "--attempts=1", r.Plan("- Work ´run: echo new >lib/src/list´")).Want(1, "changed the submodule lib").JSON()
	testkit.Equal(t, "the kept edit", r.Git("show", run.Step("1.1").Branch+"-submodule:lib/src/list"), "new")
	testkit.Equal(t, "the checkout", r.Git("status", "--porcelain"), "")
}

// All of a reftable's branches share one lock, which any git may hold for a while.
func TestABusyReftable(t *testing.T) {
	t.Parallel()
	need(t, hasReftable)
	r := cloned(t, "git refs migrate --ref-format=reftable; git config reftable.lockTimeout 0")
	var plan strings.Builder
	for i := range 12 {
		fmt.Fprintf(&plan, "- Step ´run: touch f%d; echo >>$SCRATCH/runs; %s´\n", i, testkit.Until("go"))
	}
	p := r.Start("run", "--jobs=12", r.Plan(plan.String()))
	r.Await("every worker", func() bool { return r.Count("runs") == 12 })
	r.Write(r.Note("go"), "")
	p.Wait().Want(0, "12 landed")
}

func TestWhatTheUserDoesMeanwhile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		does string
		// held is why the second step does not land until the user has done then.
		held, then string
	}{
		"collects garbage":         {does: "git gc -q --prune=now; git worktree prune"},
		"switches branch":          {does: "git switch -qc side", then: "git switch -q main"},
		"deletes our branches":     {does: `git branch -qD $(git branch --list 'ralph/*' --format='%(refname:short)')`},
		"looks at the run":         {does: `git switch -q $(git branch --list 'ralph/*/all')`, then: `test -z "$(git status --porcelain)"; git switch -q main`},
		"removes our worktrees":    {does: `rm -r .git/worktrees`},
		"renames the target":       {does: "git branch -m trunk", held: "no local branch main", then: "git branch -m main"},
		"amends what landed":       {does: "git commit -q --amend -m First"},
		"drops what landed":        {does: "git reset -q --hard HEAD~1", held: "rewritten", then: "git reset -q --hard main@{1}"},
		"is in a rebase":           {does: "git rebase -q --exec false HEAD~1 || true", held: "a rebase", then: "git rebase --abort"},
		"has a crashed git":        {does: "touch .git/index.lock", held: "index.lock", then: "rm .git/index.lock"},
		"hides an edit":            {does: "git update-index --skip-worktree src/list; echo mine >src/list", held: "src/list", then: "grep mine src/list; git update-index --no-skip-worktree src/list; git checkout -q src"},
		"has a filter that breaks": {does: "echo 'src/list filter=x' >.git/info/attributes; git config filter.x.required true; git config filter.x.clean cat; git config filter.x.smudge 'test ! -d .git -o -e $SCRATCH/mended -o -e $SCRATCH/broke && cat || { touch $SCRATCH/broke; false; }'", held: "external filter", then: `test -z "$(git status --porcelain)"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := cloned(t, "")
			p := r.Start("run", "--attempts=1", r.Plan("1. First ´run: touch first´\n2. Second ´run: touch second; echo 6 >>src/list; "+waits+"´"))
			r.AwaitNote("started")
			r.Await("the first landing", func() bool { return strings.Contains(p.Output(), "landed 1 step") })
			r.Sh(c.does)
			r.Write(r.Note("go"), "")
			if c.held == "" {
				p.Wait().Want(0)
			} else {
				p.Wait().Want(3, c.held)
			}
			r.Sh(c.then)
			r.Ralph("resume", "--json").Want(0).JSON().Outcomes("landed landed")
			testkit.Equal(t, "the checkout", r.Sh("git status --porcelain; git log -3 --format=%s main; tail -1 src/list"), "Second\nFirst\nTwo\n6")
		})
	}
}
