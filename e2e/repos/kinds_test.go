package repos

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const (
	hasLFS      = "git lfs version"
	hasReftable = "git init -q --ref-format=reftable"
	commit      = "\ngit add .; git commit -qm More\n"
	submodules  = clone + `git clone -q $ORIGIN ../lib; git -C ../lib submodule -q add $ORIGIN inner; git -C ../lib commit -qm Inner
		git submodule -q add "$PWD/../lib" lib; git submodule -q update --init --recursive` + commit
	lfs = clone + `git lfs install >/dev/null; git lfs track 'src/count' '*.bin' >/dev/null; echo big >a.bin` + commit
)

type kind struct {
	name, needs string
	// init holds options of `git init`. Make fills the empty folder, and dir is where ralph starts.
	init, make, dir string
	config          string
	args, env       []string
	// inside must pass in a worktree, and after in dir once the run has ended.
	inside, after string
}

var kinds = []kind{
	{name: "plain", make: clone},
	{name: "submodules", make: submodules, inside: "test -s lib/src/list -a -s lib/inner/src/list"},
	{name: "submodules not initialised", make: submodules + "git submodule -q deinit --all", inside: "test ! -e lib/src"},
	{name: "submodules updated by set-up", make: submodules, config: `setup = ["git submodule update --init --recursive"]`, inside: "test -s lib/inner/src/list"},
	{name: "submodules in a linked worktree", make: submodules + "git switch -q --detach; git worktree add -q ../linked main; git -C ../linked submodule -q update --init",
		dir: "../linked", inside: "test -s lib/src/list"},
	{name: "inside a submodule", make: "git init -q; git submodule -q add $ORIGIN lib" + commit, dir: "lib"},
	{name: "LFS", needs: hasLFS, make: lfs, inside: "grep -x big a.bin", after: "git show main:src/count | grep ^oid; grep -x 7 src/count; git lfs fsck"},
	{name: "LFS not downloaded", needs: hasLFS, inside: "grep -x big a.bin",
		make: lfs + `git clone -q --bare . ../server; git remote set-url origin "file://$PWD/../server"; git lfs push --all origin >/dev/null; rm -r .git/lfs`},
	{name: "sparse", make: clone + "git sparse-checkout set --sparse-index src", after: "test ! -e other"},
	{name: "sparse without the changed files", make: clone + "git sparse-checkout set other", after: "test ! -e src"},
	{name: "shallow", make: "git clone -q --depth=1 $ORIGIN ."},
	{name: "without blobs", make: "git clone -q --filter=blob:none --sparse $ORIGIN ."},
	{name: "without trees", make: "git clone -q --filter=tree:0 $ORIGIN ."},
	{name: "borrowed objects", make: "git clone -q --shared ../origin ."},
	{name: "bare", make: "git clone -q --bare $ORIGIN ."},
	{name: "bare with worktrees", make: "git clone -q --bare $ORIGIN .bare; git -C .bare worktree add -q ../main main", dir: "main"},
	{name: "beside a bare repository's worktrees", after: "grep 7 main/src/count",
		make: "git clone -q --bare $ORIGIN .bare; echo gitdir: .bare >.git; git worktree add -q main main"},
	{name: "bare with a sparse worktree", dir: "main",
		make: "git clone -q --bare $ORIGIN .bare; git -C .bare worktree add -q ../main main; git -C main sparse-checkout set src"},
	{name: "linked worktree", make: clone + "git switch -qc side; git worktree add -q ../linked main", dir: "../linked"},
	{name: "relative worktrees", needs: "git worktree add -h | grep relative-paths", dir: "../linked",
		make: clone + "git config worktree.useRelativePaths true; git switch -qc side; git worktree add -q ../linked main"},
	{name: "target in another worktree", make: clone + "git switch -qc side; git worktree add -q ../linked main",
		args: []string{"--into=main"}, after: "grep 7 ../linked/src/count; test ! -e src/count"},
	{name: "subfolder", make: clone, dir: "other"},
	{name: "through a symlink", make: clone + "ln -s repo ../link", dir: "../link"},
	{name: "separate git folder", make: "git clone -q --separate-git-dir=../meta $ORIGIN ."},
	{name: "detached HEAD", make: clone + "git switch -q --detach", args: []string{"--into=main"}, after: "test ! -e src/count"},
	{name: "a tag named as the target", make: clone + "git tag main HEAD~1"},
	{name: "the target under a second name", make: clone + "git symbolic-ref refs/heads/master refs/heads/main", args: []string{"--into=master"}},
	{name: "SHA-256", init: "--object-format=sha256", make: clone},
	{name: "reftable", needs: hasReftable, make: "git clone -q --ref-format=reftable $ORIGIN ."},
	{name: "autocrlf", make: "git clone -q -c core.autocrlf=true -c core.safecrlf=warn $ORIGIN .",
		inside: `test $(tr -cd '\r' <src/list | wc -c) -eq $(wc -l <src/list)`, after: `! git show main:src/list | grep "$(printf '\r')"`},
	{name: "a filter", inside: "grep -x b secret", after: "test $(git show main:secret) = a",
		make: clone + `git config filter.x.clean 'tr b a'; git config filter.x.smudge 'tr a b'; echo secret filter=x >.gitattributes; echo b >secret` + commit},
	{name: "signed with ssh", needs: "command -v ssh-keygen", after: "git verify-commit $(git rev-list -3 main)",
		make: clone + `ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@example.com $(cat ~/key.pub)" >~/signers
		git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers; git config commit.gpgSign true`},
	{name: "identity by folder", after: `test "$(git log -1 --format=%ae)" = work@example.com`,
		make: clone + `git config -f ~/work user.email work@example.com; git config --global "includeIf.gitdir:$PWD/.path" ~/work`},
	{name: "a split index", make: clone + "git config core.splitIndex true; git update-index --split-index"},
	{name: "odd paths", make: `git clone -q $ORIGIN "it's \$é [x] y"`, dir: "it's $é [x] y", env: []string{"RALPH_HOME=ROOT/my state?#%"}},
	{name: "started by a hook", make: clone + "cp .git/index ../index; cp ../index ../before", after: "cmp ../index ../before",
		env: []string{"GIT_DIR=ROOT/repo/.git", "GIT_WORK_TREE=ROOT/repo", "GIT_INDEX_FILE=ROOT/index", "GIT_PREFIX=src/"}},
	{name: "strong opinions", make: clone + `for pair in color.ui=always diff.noprefix=true diff.external=false merge.ff=false merge.autoStash=true \
		merge.verifySignatures=true branch.main.mergeOptions=--squash merge.conflictStyle=diff3 rerere.enabled=true feature.manyFiles=true \
		core.fileMode=false log.showSignature=true status.showUntrackedFiles=no core.pager=false core.abbrev=4 core.logAllRefUpdates=always \
		submodule.recurse=true safe.bareRepository=explicit user.useConfigOnly=true; do git config --global "${pair%=*}" "${pair#*=}"; done`},
}

func TestKinds(t *testing.T) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			need(t, k.needs)
			r := testkit.Empty(t)
			r.Sh("INIT=" + k.init + "\n" + origin + k.make)
			r.Config(k.config)
			args, root := append([]string{"run", "--json", "--attempts=1", gate, r.Plan(plan)}, k.args...), filepath.Dir(r.Dir)
			if k.inside != "" {
				args = append(args, "--gate="+k.inside)
			}
			r.Dir = r.Path(k.dir)
			ralph := *r
			for _, entry := range k.env {
				ralph.Env = append(ralph.Env, strings.ReplaceAll(entry, "ROOT", root))
			}
			const user = `git status --porcelain --ignored -unormal 2>&1 || true; git config -l; ls "$(git rev-parse --git-path hooks)"; git worktree list --porcelain | grep -v ^HEAD`
			before := r.Sh(user)
			run := ralph.Ralph(args...).Want(0).JSON().Outcomes("landed landed landed")
			testkit.Equal(t, "the warnings", fmt.Sprint(run.Warnings), "[]")
			testkit.Equal(t, "what landed", r.Sh(`m=refs/heads/main; git diff --name-only --no-relative $m~3 $m; git show $m:src/list | xargs`),
				"src/count\nsrc/list\ntop 1 2 3 4 5 end")
			r.Sh(k.after)
			ralph.Ralph("diff", "1.1").Want(0, "+top")
			ralph.Ralph("clean").Want(0)
			testkit.Equal(t, "the user's state", r.Sh(user), before)
			r.Git("fsck")
		})
	}
}

func TestRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ make, cause string }{
		"detached HEAD":         {"git switch -q --detach", "HEAD is detached"},
		"no commit":             {"git switch -q --orphan new", "has no commit yet"},
		"no user.name":          {"git config --global --remove-section user; git config user.useConfigOnly true", "git config --global user.name"},
		"signing fails":         {"git config commit.gpgSign true; git config gpg.program false", "signing fails"},
		"a branch named ralph":  {"git branch ralph", "git branch -m ralph"},
		"a filter is missing":   {"echo '* filter=x' >.gitattributes" + commit + "git config filter.x.required true; git config filter.x.smudge no-such-filter", "no-such-filter"},
		"a submodule is behind": {"git submodule -q add $ORIGIN lib; git update-index --cacheinfo 160000,$(printf %040d 1),lib; git commit -qm Lib", "git submodule update"},
		"blobs cannot be had":   {"rm -rf .git *; git clone -q --filter=blob:none --sparse $ORIGIN .; rm -rf ../origin", "promisor"},
		"an unknown extension":  {"git config core.repositoryFormatVersion 1; git config extensions.future true", "future"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := cloned(t, c.make)
			r.Ralph("run", r.Plan("- Work ´run: touch $SCRATCH/ran´")).Want(2, c.cause)
			testkit.Equal(t, "what ran", r.Sh(`ls "$SCRATCH"; find .git/refs/heads/ralph/ 2>/dev/null || true`), "")
		})
	}
}
