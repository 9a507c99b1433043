package worktree

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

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
			tree, err := f.repo.directMerge(f.base, ours, theirs)
			if errors.Is(err, objects.ErrNeedsGit) {
				left++
				continue
			}
			plain++
			f.equal(f.changed(ours)+" merged with "+f.changed(theirs), Merged{Tree: must(tree, err)}, must(s.merge(t.Context(), ours, theirs)))
		}
	}
	if f.sh(f.top, "git fsck --strict --no-dangling"); plain < 100 || left < 20 {
		t.Errorf("%d merges were plain, and %d left to git", plain, left)
	}
}

func TestPlainCommitsAreGits(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	f.repo.runner.Env = append(f.repo.runner.Env, "GIT_AUTHOR_NAME= Zoë <x>. ", "GIT_AUTHOR_DATE=2020-01-02T03:04:05-0330", "GIT_COMMITTER_DATE=1700000000 +0100")
	f.ok(f.repo.CheckCommitting(f.base))
	f.repo.author.fixed, f.repo.committer.fixed = true, true
	tree, message := must(f.repo.Tree(f.base)), "Süß\n\n# body \n\n"
	f.equal("the commit", must(f.repo.directCommit(tree, message, []string{f.base})), must(f.repo.commitTree(false, tree, message, []string{f.base})))
}

func TestSettingsLeaveWritingToGit(t *testing.T) {
	for _, setting := range []string{"core.sharedRepository 0660", "core.fsync all", "i18n.commitEncoding latin1"} {
		t.Run(setting, func(t *testing.T) {
			f := newFixture(t, seed+"git config "+setting)
			f.equal("plain", f.repo.writesDirectly, false)
		})
	}
}
