package worktree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

var workers = []struct {
	name, script, changed, leftOut, fault string
	commits, rebuilt                      bool
}{
	{name: "nothing", script: "touch a; mkdir -p empty/too; mkfifo pipe"},
	{name: "edits", script: "echo x >>a; rm b; mv dir/c c; printf '\\0\\1' >bin; : >empty", changed: "M a D b A bin A c D dir/c A empty"},
	{name: "same size and time", script: "cp -p b ../b; echo x >b; touch -r ../b b", changed: "M b"},
	{name: "modes", script: "chmod +x a; echo x >n; chmod 0 n dir/c; chmod 500 dir; ln b hard", changed: "M a A hard A n"},
	{name: "links", script: "rm link b; echo x >link; ln -s gone b; ln -s dir new", changed: "T b T link A new"},
	{name: "file and folder swap", script: "rm -r dir b; echo x >dir; mkdir b; echo x >b/n", changed: "D b A b/n A dir D dir/c D dir/deep/d"},
	{name: "folder to link", script: "mv dir new; ln -s new dir", changed: "A dir D dir/c D dir/deep/d A new/c A new/deep/d"},
	{name: "odd names", script: `touch -- -x ':(top)a' '*' 'é "q"' 'l
f' ':!y.log'`, changed: "A * A -x A :(top)a A l\nf A é \"q\"", leftOut: ":!y.log"},
	{name: "ignored", script: "mkdir deps own; touch x.log deps/y own/z; echo '*' >own/.gitignore; git add -f x.log",
		changed: "A x.log", leftOut: "deps/y own/.gitignore own/z"},
	{name: "untracks", script: "echo b >>.gitignore; git rm -q --cached a b", changed: "M .gitignore D b"},
	{name: "modes in the index", script: "touch n; git add --chmod=+x a n", changed: "M a A n"},
	{name: "outward links", script: `rm b; ln -s "$TOP" b; ln -s ../.. dir/up; ln -s .. dir/top; ln -s dir/top/.. out`, changed: "A dir/top"},
	{name: "pipes that git opens", script: "mkdir n; touch n/f; mkfifo n/.gitignore n/.git .gitattributes dir/.gitattributes; echo x >dir/c",
		changed: "M dir/c A n/f"},
	{name: "a pipe for .gitignore", script: "rm .gitignore; mkfifo .gitignore; touch n", changed: "D .gitignore A n"},
	{name: "pipes for git's files", script: `d=$(git rev-parse --git-dir); rm .git "$d/HEAD" "$d/index"; mkfifo .git "$d/HEAD" "$d/index"; echo x >a`,
		changed: "M a"},
	{name: "closes every folder", script: `echo x >a; chmod 644 "$(git rev-parse --git-dir)" dir/deep dir .`, changed: "M a"},
	{name: "ignores a tracked file", script: "echo b >>.gitignore; echo x >b", changed: "M .gitignore M b"},
	{name: "exclude", script: `echo n >>"$TOP/.git/info/exclude"; touch n`, leftOut: "n"},
	{name: "index flags", script: "git update-index --skip-worktree a; git update-index --assume-unchanged b; echo x | tee a b", changed: "M a M b"},
	{name: "attributes", script: "echo 'b eol=crlf' >.gitattributes", changed: "A .gitattributes"},
	{name: "commits", script: "echo x >a; git commit -qam x; echo x >b", changed: "M a M b", commits: true},
	{name: "amends", script: "echo x >a; git commit -qa --amend -m x", changed: "M a", commits: true},
	{name: "switches branch", script: "git checkout -qb own; echo x >a; git commit -qam x", changed: "M a", commits: true},
	{name: "orphan branch", script: "git checkout -q --orphan own; echo x >a", changed: "M a"},
	{name: "stashes", script: "echo x >a; git stash -q; echo x >b", changed: "M b"},
	{name: "half a rebase", script: "echo x >a; git commit -qam x; git rebase -x false HEAD~ || true", changed: "M a", fault: "a rebase half done", commits: true},
	{name: "sparse", script: "git sparse-checkout set none", changed: "D dir/c D dir/deep/d", fault: "sparse"},
	{name: "leaves locks", script: `echo x >a; cd "$(git rev-parse --git-dir)"; touch index.lock HEAD.lock locked`, changed: "M a"},
	{name: "deletes the worktree", script: `rm -rf "$PWD"`, fault: "deleted its worktree"},
	{name: "git removes the worktree", script: `git worktree remove --force .`, fault: "deleted its worktree"},
	{name: "links the worktree to the checkout", script: `rm -rf "$PWD"; ln -s "$TOP" "$PWD"`, fault: "deleted its worktree"},
	{name: "links its git folder to the checkout", script: `d=$(git rev-parse --git-dir); rm -r "$d"; ln -s "$TOP" "$d"`},
	{name: "deletes .git", script: "rm .git; echo x >a", changed: "M a"},
	{name: "replaces .git", script: "rm .git; git init -q; echo x >a", changed: "M a"},
	{name: "nested repositories", script: "git init -q dir; git init -q n; cd n; touch f; git add f; git commit -qm x", changed: "A n/f"},
	{name: "wrong encoding", script: "echo 'n working-tree-encoding=UTF-16' >.gitattributes; echo x >n; ln -s a l; chmod +x a; rm b",
		changed: "A .gitattributes M a D b A l A n", fault: "BOM is required"},
	{name: "path too long", script: `echo x >b; n=$(printf %0200d 0); mkdir t; for i in $(seq 25); do mkdir u; mv t u/$n; mv u t; done`, changed: "M b", rebuilt: true},
	{name: "a name git refuses", script: "echo x >a; touch git~1; ln -s a .gitmodules", changed: "M a", leftOut: ".gitmodules git~1"},
}

func TestSnapshotHoldsWhatTheWorkerLeft(t *testing.T) {
	t.Parallel()
	for _, w := range workers {
		t.Run(w.name, func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			checkout, s := listing(f.top), f.acquire(f.base)
			snap := f.work(s, f.base, w.script)
			f.equal("changes", f.changed(snap.Commit), w.changed)
			f.equal("rebuilt", f.rebuilt && w.fault == "", w.rebuilt)
			f.equal("left out", strings.Join(slices.Sorted(slices.Values(snap.LeftOut)), " "), w.leftOut)
			if !strings.Contains(snap.Fault, w.fault) || w.fault == "" && snap.Fault != "" {
				t.Errorf("the fault is %q", snap.Fault)
			}
			f.equal("own commits kept", must(f.repo.Branch("ralph/run/1-commits")) != "", w.commits)
			f.wantExactly(s, snap.Commit, "")
			f.ok(s.Reset(t.Context(), f.base))
			f.wantExactly(s, f.base, "")
			f.equal("the checkout", listing(f.top), checkout)
			f.sh(f.top, "git fsck --strict; git diff --cached --exit-code")
		})
	}
}

// The same scripts as checks, and as workers whose driver died.
func TestSlotRecoversFromAnyCommand(t *testing.T) {
	t.Parallel()
	for _, w := range workers {
		t.Run("check "+w.name, func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			checkout, s := listing(f.top), f.acquire(f.base)
			f.sh(s.Use().Dir, w.script)
			f.ok(s.Reset(t.Context(), f.base))
			f.equal("tracked files", f.sh(s.Use().Dir, "git rev-parse HEAD; git status --porcelain -uno; cat b dir/c"), f.base+"\nb\nc")
			f.wantExactly(s, f.base, "")
			f.equal("the checkout", listing(f.top), checkout)
		})
		t.Run("rescue "+w.name, func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			branch := f.assign(f.acquire(f.base), w.script)
			f.reopen(Provisioning{})
			f.ok(f.pool.Rescue(t.Context(), "run"))
			f.equal("changes", f.changed(branch), w.changed)
			f.wantExactly(f.acquire(f.base), f.base, "")
		})
	}
}

// Git's own `add -A` is the oracle for random edits over a few colliding names.
func TestRandomEdits(t *testing.T) {
	t.Run("a small index", func(t *testing.T) { randomEdits(newFixture(t, seed)) })
	t.Run("a large index", func(t *testing.T) {
		randomEdits(newFixture(t, seed+"mkdir many; (cd many; touch $(seq -f %0240g 250)); git add -A; git commit -qm many"))
	})
}

func randomEdits(f *fixture) {
	t := f.T
	defer f.catch()
	random := rand.New(rand.NewPCG(1, 2))
	paths := strings.Fields("a b link dir dir/c dir/deep dir/deep/d b/n b/n/m dir/c/x.log x.log/y")
	edits := []string{"echo $$ >$p", "rm -rf $p", "rm -rf $p; ln -s gone $p", "rm -rf $p; mkdir -p $p", "chmod +x $p",
		"rm -rf $p; mkdir -p ${p%/*}; echo same >$p", "rm -rf ${p%%/*}; mkdir -p $p; rmdir $p; echo new >$p"}
	script := func() (all string) {
		for range 5 {
			all += fmt.Sprintf("(p=%s; %s) || true\n", paths[random.IntN(len(paths))], edits[random.IntN(len(edits))])
		}
		return all
	}
	s, commits := f.acquire(f.base), []string{f.base}
	for range 30 {
		from, check, work := commits[random.IntN(len(commits))], script(), script()
		f.sh(s.Use().Dir, check)
		f.ok(s.Reset(t.Context(), from))
		f.wantExactly(s, from, "")
		snap := f.work(s, from, work+"export GIT_INDEX_FILE=$PWD/../oracle; git read-tree HEAD; git add -A; git write-tree >../tree")
		f.equal("tree", must(f.repo.Tree(snap.Commit)), disk.ReadLine(s.Dir()+"/../tree"))
		f.wantExactly(s, snap.Commit, "")
		if commits = append(commits, snap.Commit); t.Failed() || f.rebuilt {
			t.Fatalf("rebuilt: %v, after the check\n%sand the work\n%s", f.rebuilt, check, work)
		}
	}
}
