package worktree

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const withSubmodule = seed + `git init -q ../lib; (cd ../lib; echo s >s; echo '*.o' >.gitignore; git add -A; git commit -qm s)
git -c protocol.file.allow=always submodule -q add ../lib sub; git commit -qm sub
`

// Two steps, side by side, go from a worker to the target branch.
func TestWayOfAStepInRealRepositories(t *testing.T) {
	t.Parallel()
	const clone = seed + `git commit -q --allow-empty -m second; git config uploadpack.allowFilter true; from="file://$PWD"; cd ..; git clone -q `
	for name, c := range map[string]struct{ script, provision, landed string }{
		"plain":        {script: seed},
		"packed":       {script: seed + "git gc -q"},
		"subfolder":    {script: seed + "cd dir"},
		"detached":     {script: seed + "git checkout -q --detach"},
		"linked":       {script: seed + "git checkout -q --detach; git worktree add -q ../linked main; cd ../linked"},
		"sha256":       {script: "INIT=--object-format=sha256\n" + seed},
		"reftable":     {script: "INIT=--ref-format=reftable\n" + seed},
		"separate":     {script: "INIT=--separate-git-dir=../store\n" + seed},
		"shallow":      {script: clone + `--depth 1 "$from" c; cd c`},
		"partial":      {script: clone + `--filter=blob:none --sparse "$from" c; cd c`},
		"alternates":   {script: clone + `--shared 'my repo' c; cd c`},
		"bare":         {script: clone + `--bare "$from" c.git; cd c.git`},
		"bare, linked": {script: clone + `--bare "$from" c.git; git -C c.git worktree add -q ../c main; cd c`},
		"sparse":       {script: seed + "git sparse-checkout set --sparse-index none"},
		"split index":  {script: seed + "git config core.splitIndex true"},
		"autocrlf":     {script: seed + "git config core.autocrlf true; git config core.safecrlf true"},
		"settings": {script: seed + `for s in feature.manyFiles=true core.ignoreStat=true merge.ff=false color.ui=always \
diff.noprefix=true diff.external=false branch.main.mergeOptions=--squash merge.verifySignatures=true; do git config ${s%%=*} ${s#*=}; done`},
		"hooks": {script: seed + `for h in pre-commit post-checkout reference-transaction; do printf '#!/bin/sh\nexit 1\n' >.git/hooks/$h; chmod +x .git/hooks/$h; done`},
		"signed": {script: seed + `ssh-keygen -q -t ed25519 -N '' -f ../key || exit 77
git config gpg.format ssh; git config user.signingKey "$PWD/../key"; git config commit.gpgSign true`,
			landed: "git cat-file commit main | grep -q gpgsig"},
		"submodule":      {script: withSubmodule, provision: "echo s >sub/s; echo '*.o' >sub/.gitignore"},
		"in a submodule": {script: seed + `git init -q ../super; cd ../super; git -c protocol.file.allow=always submodule -q add '../my repo' c; cd c`},
		"lfs": {script: seed + "git lfs install --local || exit 77; git lfs track 'dir/*'; git add --renormalize .; git add -A; git commit -qm lfs",
			landed: "git cat-file blob main:dir/c | grep -q oid; grep -qx two dir/c"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.script)
			defer f.catch()
			f.ok(f.repo.CheckCommitting(f.base))
			s, other := f.acquire(f.base), f.acquire(f.base)
			f.wantExactly(s, f.base, c.provision)
			one := f.work(s, f.base, "mv a moved; echo one >new")
			two := f.work(other, f.base, "git status; seq 21 >a; echo two >dir/c")
			f.wantExactly(other, two.Commit, c.provision)
			f.equal("faults", one.Fault+two.Fault, "")
			f.equal("rebuilt", f.rebuilt, false)
			f.equal("paths", must(f.repo.ChangedPaths(f.base, one.Commit)), "[a moved new]")
			if patch := must(f.repo.Patch(f.base, one.Commit)); !strings.Contains(patch.Text, "+++ b/new\n@@ -0,0 +1 @@\n+one\n") {
				t.Errorf("the patch is %s", patch.Text)
			}
			other.Release()
			merged := must(f.pool.Apply(t.Context(), one.Commit, Change{Base: f.base, Commit: two.Commit}))
			f.equal("conflicts", merged.Conflicts, "[]")
			tip := must(f.repo.Commit(merged.Tree, "both", one.Commit))
			f.equal("changes", f.changed(tip), "D a M dir/c A moved A new")
			f.ok(s.Reset(t.Context(), tip))
			f.wantExactly(s, tip, c.provision)
			room := f.repo.CleanRoom(f.home, CloneSettings{Target: "main"})
			for _, commit := range []string{f.base, tip} {
				clone := f.clone(room, commit, false)
				f.wantExactly(clone, commit, c.provision)
				f.equal("the clone", f.sh(clone.Use().Dir, "git log -1 >/dev/null; git config own.key yes; git branch --show-current"), "main")
				clone.Release()
			}
			f.ok(room.Close())
			f.ok(f.repo.Land(f.landing(tip)))
			f.equal("main", must(f.repo.Branch("main")), tip)
			if f.repo.Top != "" {
				f.equal("status", f.sh(f.top, "git status --porcelain\n"+c.landed), "")
			}
			branch := f.assign(s, "echo x >b")
			f.reopen(Provisioning{})
			f.equal("removed", must(f.repo.RemoveUnused(f.home)), 3)
			f.equal("rescued", f.changed(branch), "M b")
			f.sh(f.top, "git fsck --strict; if git worktree list | grep 'state dir'; then exit 1; fi")
		})
	}
}

func TestOpenRefusesAPlainFolder(t *testing.T) {
	t.Parallel()
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "git init") {
		t.Errorf("got %v", err)
	}
}

func TestSubmoduleEditsAreKeptApart(t *testing.T) {
	f := newFixture(t, withSubmodule)
	defer f.catch()
	const files = "echo s >sub/s; echo '*.o' >sub/.gitignore"
	s := f.acquire(f.base)
	for _, c := range []struct {
		script string
		fault  bool
	}{
		{"touch sub/x.o; git -C sub status", false}, {"echo x >sub/s", true}, {"touch sub/n", true}, {"rm sub/s", true},
		{"touch sub/s", false}, {"git -C sub commit -q --allow-empty -m x", true}, {"rm -rf sub/.git", true}, {"rm -rf sub", true},
	} {
		snap := f.work(s, f.base, c.script)
		f.equal(c.script, strings.Contains(snap.Fault, "submodule sub"), c.fault)
		f.wantExactly(s, snap.Commit, files)
		f.equal(c.script, f.sh(s.Dir(), "git -C sub log --format=%s"), "s")
	}
	f.equal("kept", f.sh(f.top, "git show ralph/run/2-submodule:sub/s"), "x")
	first := must(f.repo.Resolve("main~"))
	f.ok(s.Reset(t.Context(), first))
	f.wantExactly(s, first, "")
	f.ok(s.Reset(t.Context(), f.base))
	f.wantExactly(s, f.base, files)
}

func TestMerge(t *testing.T) {
	f := newFixture(t, seed+`echo 'b merge=joined' >.gitattributes; git config merge.joined.driver 'cat %B >>%A'; git add -A; git commit -qm driver`)
	defer f.catch()
	s := f.acquire(f.base)
	one := f.work(s, f.base, "echo one | tee b 'n é'").Commit
	two := f.work(s, f.base, "echo two | tee b 'n é'").Commit
	merged := must(f.pool.Merge(t.Context(), one, two))
	f.equal("conflicts", merged.Conflicts, "[n é]")
	f.equal("the driver's file", f.sh(f.top, "git show "+merged.Tree+":b"), "one\ntwo")
	var markers []string
	for _, m := range must(f.repo.Patch(one, must(f.repo.Draft(merged.Tree, "conflict", one)))).Markers {
		markers = append(markers, fmt.Sprint(m.Path, ":", m.Line, m.Text[:7]))
	}
	f.equal("markers", markers, "[n é:1<<<<<<< n é:3======= n é:5>>>>>>>]")
	f.equal("marker size", must(f.pool.MarkerSize(t.Context(), one, "n é")), 7)
	if _, err := f.pool.Merge(t.Context(), one, must(f.repo.Draft(merged.Tree, "root"))); !errors.Is(err, ErrUnmergeable) {
		t.Errorf("unrelated commits gave %v", err)
	}
}

func TestBranches(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	tree := must(f.repo.Tree(f.base))
	ours, theirs := must(f.repo.Commit(tree, "ours", f.base)), must(f.repo.Commit(tree, "theirs", f.base))
	f.equal("saved", must(f.repo.MoveBranch("ralph/r", "", f.base)), "")
	f.ok(f.repo.SetBranch("ralph/r", theirs))
	saved := must(f.repo.MoveBranch("ralph/r", f.base, ours))
	all := must(f.repo.Branches("ralph/"))
	f.equal("branches", all, map[string]string{"ralph/r": ours, saved: theirs})
	f.equal("a revision as a branch", must(f.repo.Branch("ralph/r~1")), "")
	f.equal("an option as a revision", must(f.repo.Resolve("--all")), "")
	f.equal("paths", []bool{must(f.repo.HasPath(ours, "dir/deep")), must(f.repo.HasPath(ours, "*"))}, "[true false]")
	if f.repo.DeleteBranches(map[string]string{saved: ours}) == nil {
		t.Error("a branch that had moved was deleted")
	}
	f.sh(f.top, "touch .git/refs/heads/ralph/r.lock")
	f.ok(f.repo.UnlockBranches("ralph/"))
	f.ok(f.repo.DeleteBranches(all))
	f.equal("branches", must(f.repo.Branches("")), map[string]string{"main": f.base})
}
