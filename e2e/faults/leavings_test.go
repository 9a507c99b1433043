package faults

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestAWorkerNeverTakesTheUsersStash(t *testing.T) {
	t.Parallel()
	for _, contained := range []bool{true, false} {
		t.Run(fmt.Sprint("contain=", contained), func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, "draft", "old\n", "work", "none\n")
			r.Sh("echo secret >draft; git stash -q")
			stash := r.Git("stash", "list", "--format=%H %gs")
			r.Config(fmt.Sprint("contain = ", contained))
			r.Agent("agent", "git stash; git stash pop; echo good >work; git stash; git stash pop; git stash drop; true")
			r.Ralph("run", "--attempts=1", "--gate=git stash pop; grep old draft", r.Plan("- Work ´accept: grep good work´")).Want(0)
			testkit.Equal(t, "what landed", r.Git("diff", "--name-only", "main~", "main"), "work")
			testkit.Equal(t, "the stash", r.Git("stash", "list", "--format=%H %gs"), stash)
		})
	}
}

func TestAWorkerIsToldOfALinkThatLeavesTheRepository(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", "node_modules/\n")
	r.Write("node_modules/mine", "")
	r.Env = append(r.Env, "CHECKOUT="+r.Dir)
	r.Config(`cache = ["node_modules"]` + "\n" + `setup = ["mkdir -p node_modules; touch node_modules/installed"]`)
	r.Agent("agent", `echo "$PROMPT" >$SCRATCH/prompt
		[ $RALPH_ATTEMPT = 2 ] || { touch work; rm -r node_modules; ln -s "$CHECKOUT/node_modules" node_modules; }`)
	r.Ralph("run", r.Plan("- Work ´accept: test -e work´")).Want(0)
	testkit.Contains(t, "the second prompt", r.Read(r.Note("prompt")), "symlink that leaves the repository: node_modules")
	testkit.Equal(t, "what landed", r.Git("diff", "--name-only", "main~", "main"), "work")
	testkit.Equal(t, "the user's modules", r.Sh("ls node_modules"), "mine")
}

func TestAConflictWithoutMarkersNeverLandsUnresolved(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", `echo "$PROMPT" >$SCRATCH/prompt.$RALPH_STEP.$RALPH_ATTEMPT
		case $RALPH_STEP.$RALPH_ATTEMPT in
		1.1.1) `+testkit.Until("prompt.1.2.1")+`; mkdir x; echo y >x/y ;;
		1.2.1) until git cat-file -e main:x/y; do sleep 0.02; done; echo x >x ;;
		1.2.3) mv x~* x.txt ;;
		esac; echo Done`)
	r.Ralph("run", "--jobs=2", "--gate=true", r.Plan("- Folder\n- File")).Want(0, "a conflict that has no markers is not resolved")
	for _, attempt := range []string{"2", "3"} {
		testkit.Contains(t, "prompt "+attempt, r.Read(r.Note("prompt.1.2."+attempt)), "Conflicts that have no markers", "file/directory")
	}
	testkit.Equal(t, "main", r.Git("ls-tree", "-r", "--name-only", "main"), "README.md\nx.txt\nx/y")
}

func TestAPersonsFileInAnIdleWorktreeIsSaved(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	writeInIdleWorktree := func(name string) {
		r.Write(filepath.Join(r.Sh(`cat "$SCRATCH/dir"`), name), "mine\n")
	}
	r.Ralph("run", "--gate=touch built", r.Plan("- One ´run: pwd >$SCRATCH/dir; touch one´")).Want(0)
	writeInIdleWorktree("first")
	r.Ralph("run", r.Plan("- Two ´run: touch two´")).Want(0, "idle worktree", "ralph/saved/")
	writeInIdleWorktree("second")
	r.Ralph("clean", "--force").Want(0, "idle worktree", "ralph/saved/")
	const saved = `for branch in $(git branch --list --format='%(refname)' 'ralph/*'); do git diff --name-only $branch~ $branch; done | sort`
	testkit.Equal(t, "what is saved", r.Sh(saved), "first\nsecond")
	testkit.Equal(t, "main", r.Git("ls-tree", "--name-only", "main"), "README.md\none\ntwo")
}
