package worktree

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

func TestPlainMergesAreGits(t *testing.T) {
	f := newFixture(t, seed+"mkdir dir.x dir0; seq 30 >dir.x/e; seq 40 >dir0/f; echo g >dir-g; git add -A; git commit -qm second")
	defer f.catch()
	random := rand.New(rand.NewPCG(3, 4))
	paths := strings.Fields("a b link dir dir/c dir/new dir/deep dir/deep/d dir.x dir.x/e dir0 dir0/f dir-g new new/n b/n")
	edits := []string{"echo $$ >$p", "rm -r $p", "chmod +x $p", "mv $p $q", "rm -rf $p; mkdir -p $p; echo 1 >$p/in", "rm -rf $p; ln -s a $p"}
	s := f.acquire(f.base)
	var commits []string
	for range 30 {
		script := fmt.Sprintf("(p=%s q=%s; %s) || true", paths[random.IntN(len(paths))], paths[random.IntN(len(paths))], edits[random.IntN(len(edits))])
		commits = append(commits, f.work(s, f.base, script).Commit)
	}
	plain, left := 0, 0
	for i, ours := range commits {
		for _, theirs := range commits[:i] {
			tree, err := f.repo.DirectMerge(f.base, ours, theirs)
			if errors.Is(err, objects.ErrNeedsGit) {
				left++
				continue
			}
			plain++
			f.equal(f.changed(ours)+" merged with "+f.changed(theirs), must(tree, err), must(f.repo.Git("merge-tree", "--write-tree", ours, theirs)))
		}
	}
	if f.sh(f.top, "git fsck --strict --no-dangling"); plain < 100 || left < 20 {
		t.Errorf("%d merges were plain, and %d left to git", plain, left)
	}
}

func TestSettingsLeaveWritingToGit(t *testing.T) {
	for _, setting := range []string{"core.sharedRepository 0660", "core.fsync all", "i18n.commitEncoding latin1"} {
		t.Run(setting, func(t *testing.T) {
			f := newFixture(t, seed+"git config "+setting)
			f.equal("plain", f.repo.WritesDirectly, false)
		})
	}
}

func TestPlainTreesAndBranchesNeedNoGit(t *testing.T) {
	for name, tc := range map[string]struct {
		prepare, work string
		// needs holds the commands that git must be started for.
		needs string
	}{
		"new and changed files":      {work: "echo 1 >a; mkdir -p dir.x/y; echo 2 >dir.x/y/z; echo 3 >dir/z; chmod +x a"},
		"a mode that git ignores":    {prepare: "git config core.fileMode false", work: "echo 1 >a; chmod +x a"},
		"a file that git converts":   {work: "echo '* text' >.gitattributes; printf 'x\\r\\n' >a", needs: "write-tree"},
		"a folder in a file's place": {work: "rm a; mkdir a; echo 1 >a/in", needs: "write-tree"},
		"a compressed index":         {prepare: "git config index.version 4", work: "echo 1 >dir/c", needs: "write-tree"},
		"branches that are packed":   {work: "echo 1 >a; git pack-refs --all --prune", needs: "update-ref"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, seed+tc.prepare)
			defer f.catch()
			s := f.acquire(f.base)
			f.work(s, f.base, "true") // git makes the folder of the branches
			trace := filepath.Join(t.TempDir(), "trace")
			f.repo.Runner.Env = append(f.repo.Runner.Env, "GIT_TRACE="+trace)
			const oracle = "; export GIT_INDEX_FILE=$PWD/../oracle; git read-tree HEAD; git add -A; git write-tree >../tree"
			snap := f.work(s, f.base, "unset GIT_TRACE; "+tc.work+oracle)

			f.equal("the tree", must(f.repo.Tree(snap.Commit)), disk.ReadLine(s.Dir()+"/../tree"))
			f.equal("the branches", f.sh(f.top, "git for-each-ref --points-at "+snap.Commit+" | grep -c ."), "1")
			started := regexp.MustCompile(`write-tree|update-ref`).FindAllString(string(must(os.ReadFile(trace))), -1)
			f.equal("what git was started for", strings.Join(started, " "), tc.needs)
			f.sh(f.top, "git fsck --strict --no-dangling")
		})
	}
}

func TestPlainCommitsAreGits(t *testing.T) {
	t.Setenv("GIT_AUTHOR_NAME", " Zoë <x>. ")
	t.Setenv("GIT_AUTHOR_DATE", "2020-01-02T03:04:05-0330")
	t.Setenv("GIT_COMMITTER_DATE", "1700000000 +0100")
	f := &fixture{T: t, top: t.TempDir()}
	defer f.catch()
	f.sh(f.top, seed)
	r := must(must(Open(f.top)).ForRun("run"))
	base := must(r.Branch("main"))
	f.ok(r.CheckCommitting(base))
	tree, message := must(r.Tree(base)), "Süß\n\n# body \n"
	byGit := must(r.GitWith(message+"\n", "commit-tree", "-p", base, tree))
	r.Runner.Binary = "false"
	f.equal("the commit", must(r.Draft(tree, message, base)), byGit)
}
