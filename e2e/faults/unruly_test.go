package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

func needContainment(t *testing.T) {
	if err := contain.Available(); err != nil {
		t.Skip(err)
	}
}

// An unruly worker is to write "good" into the file work.
type unruly struct {
	name, script string
	// lands lists the files that land, and fails is why none do.
	lands, fails string
	// free replaces fails, and warns is reported, where workers are not contained.
	free, warns string
}

var unrulyWorkers = []unruly{
	{name: "commits", script: `echo bad >work; git commit -qam One; echo good >work; touch more`, lands: "more work"},
	{name: "amends", script: `echo good >work; git commit -qa --amend -m Mine`, lands: "work"},
	{name: "switches to a new branch", script: `git switch -c side; echo good >work; git commit -qam One`, lands: "work"},
	{name: "switches to an orphan branch", script: `git checkout --orphan side; echo good >work`, lands: "work"},
	{name: "switches to an old commit", script: `git checkout HEAD~1; echo good >work; git commit -qam One`, fails: "checked out"},
	{name: "resets to an old commit", script: `git reset --hard HEAD~1; echo good >work`, fails: "checked out"},
	{name: "resets softly", script: `git reset --soft HEAD~1; echo good >work`, lands: "work"},
	{name: "stashes", script: `echo good >work; git stash`, lands: "work", free: "grep -qx good work", warns: "the stash"},
	{name: "leaves a rebase half done", script: `echo good >work; git commit -qam One; git rebase --exec false HEAD~1`, fails: "a rebase half done"},
	{name: "leaves locks", script: `echo good >work; touch "$(git rev-parse --git-path index.lock)" "$(git rev-parse --git-path HEAD.lock)"`, lands: "work"},
	{name: "deletes its worktree", script: `rm -rf "$PWD"`, fails: "grep -qx good work", free: "deleted its worktree"},
	{name: "deletes .git", script: `rm .git; echo good >work`, lands: "work"},
	{name: "starts a new repository", script: `rm .git; git init -q; echo good >work; git add .; git commit -qm One`, lands: "work"},
	{name: "nests a repository", script: `git init -q lib; echo 1 >lib/a; git -C lib add a; git -C lib commit -qm A; git add lib; echo good >work`, lands: "lib/a work"},
	{name: "sets skip-worktree", script: `git update-index --skip-worktree work; echo good >work`, lands: "work"},
	{name: "sets assume-unchanged", script: `git update-index --assume-unchanged work; echo good >work`, lands: "work"},
	{name: "edits info/exclude", script: `echo more >>"$(git rev-parse --git-path info/exclude)"; touch more; echo good >work`,
		lands: "more work", free: "ignored files are not part of the work: more", warns: ".git/info/exclude"},
	{name: "takes away permissions", script: `mkdir d; touch d/a; echo good >work; chmod 0 work d .`, lands: "d/a work"},
	{name: "leaves a pipe", script: `mkfifo pipe; echo good >work`, lands: "work"},
	{name: "reads the terminal", script: `cat /dev/tty; git commit --allow-empty; echo good >work`, lands: "work"},
}

func TestUnrulyWorkers(t *testing.T) {
	t.Parallel()
	for _, w := range unrulyWorkers {
		for _, contained := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, contain=%t", w.name, contained), func(t *testing.T) {
				t.Parallel()
				w := w
				if contained {
					needContainment(t)
					w.warns = ""
				} else if w.free != "" {
					w.fails = w.free
				}
				w.try(t, contained)
			})
		}
	}
}

func (w unruly) try(t *testing.T, contained bool) {
	r := testkit.New(t, "work", "none\n")
	intact := dirty(r)
	r.Config(fmt.Sprint("contain = ", contained))
	// With one job, the second step is likely to get the same worktree.
	r.Agent("agent", `[ $RALPH_STEP = 1.2 ] && { test -z "$(git status --porcelain --ignored)" && touch next; exit; }`+"\n"+w.script+"\ntrue")
	accept := "´accept: grep -qx good work´"
	if strings.Contains(w.lands, "more") {
		accept += " ´accept-file: more´"
	}
	res := r.Ralph("run", "--json", "--jobs=1", "--attempts=1", r.Plan("- Work "+accept+"\n- Next ´accept-file: next´"))
	if w.fails != "" {
		testkit.Contains(t, "the reason", res.Want(1).JSON().Outcomes("failed landed").Step("1.1").Reason, w.fails)
		w.lands = ""
	} else {
		res.Want(0).JSON().Outcomes("landed landed")
	}
	testkit.Equal(t, "what landed", r.Sh(`echo $(git diff --name-only mine main | grep -vx next)`), w.lands)
	testkit.Equal(t, "commits of the worker's own", r.Git("log", "--invert-grep", "--grep=^Ralph-Step:", "mine..main"), "")
	if warnings := strings.Join(res.JSON().Warnings, "\n"); w.warns != "" {
		testkit.Contains(t, "the warnings", warnings, w.warns)
	} else {
		testkit.Equal(t, "the warnings", warnings, "")
		intact()
	}
	r.Ralph("clean", "--force").Want(0)
	testkit.Equal(t, "what is left", r.Sh(`git fsck --no-dangling 2>&1; git worktree list | sed 1d`), "")
}

func TestAWorkerMovesTheTarget(t *testing.T) {
	t.Parallel()
	const commit = `touch work broken; git add .; git commit -qm Mine; `
	for name, script := range map[string]string{
		"by update-ref":     commit + `git update-ref refs/heads/target HEAD`,
		"by committing":     `git switch target; ` + commit,
		"and steps back":    commit + `git branch -f target; git reset -q HEAD~1; rm broken`,
		"and then it fails": commit + `git branch -f target; rm broken; exit 1`,
		"backwards":         `git branch -f target HEAD~1; touch work`,
		"by deleting it":    `git branch -D target; touch work`,
	} {
		for _, contained := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, contain=%t", name, contained), func(t *testing.T) {
				t.Parallel()
				if contained {
					needContainment(t)
				}
				r := testkit.New(t)
				r.Commit("Second", "second", "")
				r.Git("branch", "target")
				r.Config(fmt.Sprint("contain = ", contained))
				r.Agent("agent", script+"\ntrue")
				res := r.Ralph("run", "--json", "--into=target", "--attempts=1", "--gate=test ! -e broken", r.Plan("- Work ´accept-file: work´"))
				if contained {
					testkit.Equal(t, "unverified commits", r.Git("log", "--invert-grep", "--grep=^Ralph-Step:", "main...target"), "")
					return
				}
				if run := res.JSON(); res.Exit == 0 || run.Steps[0].Outcome == "landed" || !strings.Contains(run.Reason+fmt.Sprint(run.Warnings), "target") {
					t.Fatalf("exit %d:\n%s%s", res.Exit, res.Stderr, res.Stdout)
				}
				r.Ralph("resume")
				// Resuming accepts the target as it is, and the gate then decides.
				testkit.Equal(t, "what landed on a red commit", r.Sh(`git log --grep=^Ralph-Step: --format=%H --branches='targe[t]' HEAD |
					while read -r commit; do git ls-tree $commit broken; done`), "")
			})
		}
	}
}

func TestContainment(t *testing.T) {
	t.Parallel()
	needContainment(t)
	r := testkit.New(t)
	r.Git("worktree", "add", "--quiet", "../linked")
	r.Write(r.Note("probe"), `#!/bin/sh
CHECKOUT=`+r.Dir+`
for dir in . "$TMPDIR" ~/.cache ~ "$CHECKOUT" "$CHECKOUT/../linked" "$CHECKOUT/.git" "$CHECKOUT/.git/refs/heads" "$RALPH_HOME" "$(cat "$SCRATCH/started")"; do
	if touch "$dir/probe" 2>/dev/null; then printf 'yes '; rm "$dir/probe"; else printf 'no '; fi
done >>"$SCRATCH/found"
rm "$CHECKOUT/README.md"; echo >>"$SCRATCH/found"`)
	r.Ralph("run", r.Plan("- Other ´run: pwd >$SCRATCH/dir; mv $SCRATCH/dir $SCRATCH/started; "+testkit.Until("go")+"´\n"+
		"- Probe ´run: "+testkit.Until("started")+"; $SCRATCH/probe´ ´accept: $SCRATCH/probe; touch $SCRATCH/go´")).Want(0)
	testkit.Equal(t, "where a worker and a check can write", r.Read(r.Note("found")), strings.Repeat("yes yes yes no no no no no no no \n", 3))
	testkit.Equal(t, "the checkout", r.Git("status", "--porcelain"), "")
}

func TestAChangedCheckoutIsReported(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config("contain = false")
	plan := r.Plan("- Stray ´run: touch a; cd " + r.Dir + "; echo >>README.md; touch stray´")
	r.Ralph("run", plan).Want(0, "your checkout changed", "README.md", "stray")
}
