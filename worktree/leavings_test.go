package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

const mixedSeed = seed + "mkdir build; echo x >build/make.sh; git add -A; git commit -qm build"

func TestACacheWithTrackedFilesHidesOnlyWhatGitIgnores(t *testing.T) {
	t.Parallel()
	const script = "mkdir build/sub; touch build/lint.sh build/out.log build/sub/new build/sub/out.log; mkfifo build/sub/.gitignore"
	for _, pattern := range []string{"build", "build/", "build/*"} {
		t.Run(pattern, func(t *testing.T) {
			f := newFixture(t, mixedSeed)
			defer f.catch()
			provisioning := Provisioning{Cache: []string{pattern}}
			f.reopen(provisioning)
			s := f.acquire(f.base)
			f.equal("changes", f.changed(f.work(s, f.base, script).Commit), "A build/lint.sh A build/sub/new")
			f.ok(s.Reset(t.Context(), f.base))
			f.equal("what stays", f.sh(s.Dir(), "find build -type f | sort"), "build/make.sh\nbuild/out.log\nbuild/sub/out.log")
			branch := f.assign(s, "touch build/lint.sh")
			f.reopen(provisioning)
			f.ok(f.pool.Rescue(t.Context(), "run"))
			f.equal("rescued", f.changed(branch), "A build/lint.sh")
		})
	}
}

func TestAFormerCacheIsNobodysWork(t *testing.T) {
	f := newFixture(t, mixedSeed)
	defer f.catch()
	f.reopen(Provisioning{Cache: []string{"build"}})
	before := must(f.repo.Resolve("main~"))
	s := f.acquire(before)
	f.sh(s.Use().Dir, "mkdir build; touch build/junk; mkfifo build/.gitattributes")
	f.equal("changes", f.changed(f.work(s, f.base, "echo x >a").Commit), "M a")
}

func TestALinkInThePlaceOfACacheIsNeverWrittenThrough(t *testing.T) {
	f := newFixture(t, seed+"mkdir mine; echo mods/ >>.gitignore; git commit -qam mods")
	defer f.catch()
	f.reopen(Provisioning{Cache: []string{"mods"}, Setup: []string{"install"}, SetupInputs: []string{"b"},
		RunSetup: func(_ context.Context, s Workplace, _ string) error {
			f.sh(s.Use().Dir, "mkdir -p mods; touch mods/installed")
			return nil
		}})
	s := f.acquire(f.base)
	snap := f.work(s, f.base, `rm -r mods; ln -s "$TOP/mine" mods; echo x >a`)
	f.equal("changes", f.changed(snap.Commit), "M a")
	f.equal("dropped", must(f.repo.DroppedLinks(snap.Commit)), "[mods]")
	f.equal("set-up's files", f.sh(s.Dir(), "find mods"), "mods\nmods/installed")
	f.equal("the user's folder", listing(f.top+"/mine"), "map[]")
}

func TestSetupGetsPastACacheThatAWorkerDamaged(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	f.reopen(Provisioning{Cache: []string{"mods"}, Setup: []string{"install"},
		RunSetup: func(_ context.Context, s Workplace, _ string) error {
			return os.MkdirAll(s.Use().Dir+"/mods/pkg", 0o777)
		}})
	s := f.acquire(f.base)
	f.work(s, f.base, "rmdir mods/pkg; touch mods/pkg; echo x >a")
	f.equal("installed", disk.IsFolder(s.Dir()+"/mods/pkg"), true)
}

func TestTrackedFilesMoveAsTheyAre(t *testing.T) {
	f := newFixture(t, seed+"echo gold >dir/g.log; ln -s /etc dir/abs; chmod +x dir/c; git add -f dir; git commit -qm more; git config core.fileMode false")
	defer f.catch()
	f.reopen(Provisioning{Cache: []string{"cache"}})
	snap := f.work(f.acquire(f.base), f.base, "git mv dir moved; mkdir cache; git mv b cache/b; touch cache/junk; git add .")
	f.equal("moved", f.sh(f.top, "git rev-parse "+snap.Commit+":moved"), f.sh(f.top, "git rev-parse main:dir"))
	f.equal("in the cache", f.sh(f.top, "git ls-tree --name-only "+snap.Commit+":cache"), "b")
	f.equal("dropped", must(f.repo.DroppedLinks(snap.Commit)), "[]")
}

func TestConflictsWithoutMarkersGetNotes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ours, theirs, note, resolve string }{
		"text":             {"echo 1 >b", "echo 2 >b", "", "echo 3 >b"},
		"file and folder":  {"mkdir x; touch x/y", "echo x >x", "file/directory", "mv x~* x.txt"},
		"modify, delete":   {"echo 1 >>a", "rm a", "modify/delete", "rm a"},
		"kept on purpose":  {"rm a", "echo 1 >>a", "modify/delete", "rm .ralph-conflicts/*"},
		"rename, rename":   {"mv a one", "mv a two", "rename/rename", "rm two"},
		"binary":           {`printf '\0001' >b`, `printf '\0002' >b`, "only one side's version", `printf '\0003' >b`},
		"mode":             {"echo x >n", "echo x >n; chmod +x n", "executable", "chmod +x n"},
		"link and file":    {"echo 1 >b", "ln -sf a b", "distinct types", "mv b~* b"},
		"links":            {"ln -sf b link", "ln -sf gone link", "link to different", "ln -sf gone link"},
		"a renamed folder": {"mv dir moved", "touch dir/new", "file location", "echo x >moved/new"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			s := f.acquire(f.base)
			ours := f.work(s, f.base, c.ours).Commit
			theirs := f.work(s, f.base, c.theirs).Commit
			merged := must(f.pool.Apply(t.Context(), ours, Change{Base: f.base, Commit: theirs}))
			start := must(f.repo.Draft(must(f.pool.NoteConflicts(t.Context(), merged)), "start", ours))
			unresolved := func(snap Snapshot) bool {
				return len(must(f.repo.Unresolved(snap.Commit, must(f.repo.ChangedPaths(ours, snap.Commit))))) > 0
			}
			idle := f.work(s, start, "touch unrelated")
			f.equal("unresolved after other work", unresolved(idle), c.note != "")
			if notes := strings.Join(must(f.repo.ConflictNotes(idle.Commit)), "\n"); !strings.Contains(notes, c.note) {
				t.Errorf("the notes are %q", notes)
			}
			resolved := f.work(s, idle.Commit, c.resolve)
			f.equal("unresolved at last", unresolved(resolved), false)
			f.wantExactly(s, resolved.Commit, "")
		})
	}
}

func TestALargeFileIsSearchedButNotCompared(t *testing.T) {
	f := newFixture(t, seed+"(echo '<<<<<<< old'; seq 700000) >'bi*g'; git add -A; git commit -qm big")
	defer f.catch()
	snap := f.work(f.acquire(f.base), f.base, "echo '>>>>>>> new' >>'bi*g'; echo small >bing")
	patch := must(f.repo.Patch(f.base, snap.Commit))
	f.equal("markers", patch.Markers, "[{bi*g 700002 >>>>>>> new}]")
	if !strings.Contains(patch.Text, "too large to show") || !strings.Contains(patch.Text, "+small") || strings.Contains(patch.Text, "700000") {
		t.Errorf("the patch is %s", patch.Text)
	}
}

func TestWorkThatCannotBeStoredIsTheStepsFault(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	s := f.acquire(f.base)
	// The file vanishes while git is storing it.
	snap := f.work(s, f.base, `echo x >b; echo 'b filter=gone' >.gitattributes; cd "$TOP"; git config filter.gone.required true
		git config filter.gone.clean 'rm b; false'`)
	kept := must(filepath.Glob(filepath.Dir(s.Dir()) + ".kept-*"))
	if len(kept) != 1 || !strings.Contains(snap.Fault, kept[0]) || !disk.Exists(kept[0]+"/.gitattributes") {
		t.Fatalf("the fault is %q, and kept is %q", snap.Fault, kept)
	}
	f.equal("the fault after a crash", must(f.repo.FaultOf(snap.Commit)), snap.Fault)
	f.wantExactly(s, snap.Commit, "")
}

func TestWorkThatCannotBeCheckedOutIsTheStepsFault(t *testing.T) {
	f := newFixture(t, seed+"git config filter.bad.clean cat; git config filter.bad.smudge false; git config filter.bad.required true")
	defer f.catch()
	s := f.acquire(f.base)
	branch := f.assign(s, "echo 'n filter=bad' >.gitattributes; echo x >n")
	if snap := must(s.Snapshot()); !strings.Contains(snap.Fault, "cannot check out") {
		t.Errorf("the fault is %q", snap.Fault)
	}
	f.equal("kept", f.changed(branch), "A .gitattributes A n")
}

func TestAFileInThePlaceOfACopysFolder(t *testing.T) {
	f := newFixture(t, seed+"mkdir conf; echo local >conf/l")
	defer f.catch()
	f.reopen(Provisioning{Copies: []string{"conf/l"}})
	f.equal("changes", f.changed(f.work(f.acquire(f.base), f.base, "rm -r conf; echo x >conf").Commit), "A conf")
}

func TestAStashMadeMeanwhileIsAFault(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	s := f.acquire(f.base)
	const stash = `(cd "$TOP"; echo draft $$ >>a; git stash -q); `
	f.equal("fault of other work", f.work(s, f.base, stash+"echo own >>a").Fault, "")
	snap := f.work(s, f.base, stash+"echo own >b; git stash apply -q; git commit -qam x")
	f.equal("fault", snap.Fault, "the worker seems to have applied your stash, which changes a")
}

func TestAPersonsChangesToAnIdleSlotAreSaved(t *testing.T) {
	t.Parallel()
	for _, crashed := range []bool{false, true} {
		t.Run(fmt.Sprint("crashed=", crashed), func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			s := f.acquire(f.base)
			f.sh(s.Use().Dir, "echo check | tee a built")
			s.Release()
			f.reopen(Provisioning{})
			if crashed {
				f.ok(os.Remove(filepath.Dir(s.Dir()) + ".state"))
			}
			f.awaitTick()
			f.sh(s.Dir(), "echo mine | tee b notes x.log")
			f.wantExactly(f.acquire(f.base), f.base, "")
			saved := must(f.repo.Branches(SavedPrefix))
			f.equal("branches", len(saved), 1)
			for branch := range saved {
				f.equal("saved", f.changed(branch), "M b A notes")
				f.equal("told", strings.Contains(fmt.Sprint(f.pool.TakeNotices()), branch), true)
			}
		})
	}
}
