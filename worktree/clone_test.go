package worktree

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

// clone returns a clone that is ready for a suite.
func (f *fixture) clone(room *CleanRoom, commit string, reuse bool) *Clone {
	f.Helper()
	c := must(room.Acquire(f.Context(), commit, reuse))
	f.ok(c.Reset(f.Context()))
	return c
}

// room returns a clean room whose set-up is a script. It counts the runs of that.
func (f *fixture) room(settings CloneSettings, setup string) (*CleanRoom, *int) {
	runs := 0
	settings.Target = "main"
	settings.RunSetup = func(_ context.Context, in Workplace, _ string) error {
		runs++
		f.in(in, setup)
		return nil
	}
	room := f.repo.CleanRoom(f.home, settings)
	f.Cleanup(func() { f.ok(room.Close()) })
	return room, &runs
}

// in runs a script as a command of a suite.
func (f *fixture) in(w Workplace, script string) string {
	f.Helper()
	place := w.Use()
	return f.sh(place.Dir, fmt.Sprintf("TEMP='%s' CACHE='%s'\n%s", place.Temp, place.Cache, script))
}

func TestACloneHasWhatTheRepositoryHas(t *testing.T) {
	f := newFixture(t, seed+`git tag -am one v1; git branch side; git branch ralph/r/all; git remote add origin ../far
git update-ref refs/remotes/origin/main main; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
git config 'filter.a"b.clean' 'tr "\t" x'; git config status.showUntrackedFiles no
printf '#!/bin/sh\necho mine' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; ln -s ../../b .git/hooks/pre-push`)
	defer f.catch()
	next := f.work(f.acquire(f.base), f.base, "echo next >b").Commit
	before := listing(f.repo.Common)
	room, _ := f.room(CloneSettings{}, "true")
	c := f.clone(room, next, false)
	for script, want := range map[string]string{
		`basename "$PWD"; test -d .git`:                          "my repo",
		"git branch --show-current; git rev-parse main":          "main\n" + next,
		"git describe --abbrev=0; git log -1 --format=%s origin": "v1\nfirst",
		"git branch --format='%(refname:short)'":                 "main\nside",
		"git remote get-url origin":                              filepath.Dir(f.top) + "/far",
		`git config 'filter.a"b.clean'`:                          `tr "\t" x`,
		"git config status.showUntrackedFiles || true":           "",
		"git hook run pre-commit; cat .git/hooks/pre-push":       "mine\nnext",
		`ls -A "$CACHE"; git diff-index HEAD`:                    "",
	} {
		f.equal(script, f.in(c, script), want)
	}
	f.in(c, "echo x | tee .git/hooks/*; git commit -nqam own; git tag own; git config a.b c; git gc -q; git fsck")
	f.equal("the user's git folder", maps.Equal(listing(f.repo.Common), before), true)

	for target, branch := range map[string]string{"origin/main": "main", "side/new": "side/new", "v1": "", "HEAD": "", "main~1": ""} {
		other := f.repo.CleanRoom(f.home, CloneSettings{Target: target})
		f.equal("the branch for "+target, f.in(f.clone(other, next, false), "git branch --show-current"), branch)
		f.ok(other.Close())
	}
}

func TestNothingThatACommandDoesReachesTheNextSuiteOrClone(t *testing.T) {
	const setup = `mkdir -p deps/bin; echo x >deps/bin/tool; chmod 750 deps/bin/tool; ln -sf bin deps/link; echo set-up >dir/c; rm dir/deep/d`
	f := newFixture(t, seed)
	defer f.catch()
	room, setups := f.room(CloneSettings{}, setup+`; touch "$TEMP/made" "$CACHE/made"; git config set.up yes`)
	state := func(c *Clone) string {
		return fmt.Sprint(listing(c.Dir()), f.in(c, `ls -A "$TEMP"; ls -A "$CACHE"; ls .git; git config -l; git for-each-ref; git ls-files -s`))
	}
	seen := map[string]bool{}
	for _, script := range []string{
		"echo x | tee a dir/c dir/deep/d deps/bin/tool deps/new built", "rm -r deps dir b link; touch deps; mkdir b",
		`mv dir moved; ln -s "$TOP/dir" dir; rm -r deps; ln -s "$TOP" deps`, "chmod +x a; chmod 0 deps/bin/tool deps/bin; chmod 500 dir .",
		"git commit -qam x; git tag t; git config set.up no; git checkout -qb own", "rm -rf .git; mkfifo .gitattributes",
		`rm "$TEMP/made"; touch "$TEMP/new" "$CACHE/new"`, `rm -rf "$PWD"; ln -s "$TOP" "$PWD"`,
		"cp -p b ../b; echo x >b; touch -r ../b b",
	} {
		checkout := listing(f.top)
		c := f.clone(room, f.base, false)
		f.equal("a path that was used before", seen[c.Dir()], false)
		seen[c.Dir()] = true
		*setups = 0
		c.Mark()
		want := state(c)
		for range 2 {
			f.in(c, script)
			c.Edited(t.Context())
			f.ok(c.Reset(t.Context()))
			c.Mark()
			f.equal("after "+script, state(c), want)
		}
		f.equal("set-ups after "+script, *setups, 0)
		f.in(c, script)
		c.Release()
		c = f.clone(room, f.base, false)
		f.equal("a new clone after "+script, state(c), want)
		c.Release()
		f.equal("the checkout", listing(f.top), checkout)
	}
}

func TestLaterSuitesSeeWhatTheGateMadeButNotItsEdits(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	room, setups := f.room(CloneSettings{}, "echo set-up >dir/c")
	c := f.clone(room, f.base, false)
	f.in(c, "cp a same; cat same >a; echo gate | tee b built; touch -t 202001010000 built; rm dir/deep/d")
	edited := c.Edited(t.Context())
	f.equal("edited", edited, "[b dir/deep/d]")
	c.Keep(t.Context(), edited)
	for range 2 {
		f.ok(c.Reset(t.Context()))
		c.Mark()
		f.equal("files", f.in(c, "test built -ot b; cat b built dir/c dir/deep/d; echo own >built"), "b\ngate\nset-up\nd")
	}
	f.equal("set-ups", *setups, 1)
}

func TestOnlyACheckWithReuseGetsAnEarlierSetup(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	room, setups := f.room(CloneSettings{}, "true")
	other := must(f.repo.Draft(must(f.repo.Tree(f.base)), "other"))
	for i, check := range []struct {
		commit string
		reuse  bool
		setups int
	}{{f.base, false, 1}, {f.base, true, 2}, {f.base, true, 2}, {f.base, false, 3}, {f.base, true, 3}, {other, true, 4},
		{f.base, false, 5}, {f.base, true, 5}, {f.base, true, 5}} {
		c := f.clone(room, check.commit, check.reuse)
		f.in(c, "test ! -e by-gate; test ! -e left; git diff --quiet; touch by-gate; echo gate >b")
		c.Keep(t.Context(), c.Edited(t.Context()))
		f.ok(c.Reset(t.Context()))
		c.Mark()
		f.in(c, "test -e by-gate; touch left")
		c.Release()
		f.equal(fmt.Sprint("set-ups after check ", i), *setups, check.setups)
	}
}

func TestAWarmRoomKeepsItsPathAndCaches(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	var seen []string
	for _, warm := range []bool{true, true, false} {
		room, setups := f.room(CloneSettings{Warm: warm, Cache: []string{"deps"}}, "mkdir -p deps")
		c := f.clone(room, f.base, false)
		seen = append(seen, f.in(c, `set +e; echo $(ls deps "$CACHE" | grep kept; ls | grep kept; basename "${PWD%/*}" | grep -x warm)
			touch kept deps/kept "$CACHE/kept"`))
		f.equal("set-ups", *setups, 1)
		c.Release()
		f.ok(room.Close())
	}
	f.equal("what was found", strings.Join(seen, ", "), "warm, kept warm, ")
}

func TestClonesLeaveOnlyTrackedFiles(t *testing.T) {
	f := newFixture(t, seed+"echo secret >.env")
	defer f.catch()
	left := func() string {
		return f.sh(f.home, "cd worktrees/*; echo $(find . -name .env -o -name .git -o -name built -o -name c)")
	}
	room, _ := f.room(CloneSettings{Copies: []string{".env"}}, `touch built "$CACHE/built"; test -s .env`)
	c := f.clone(room, f.base, false)
	unchanged := disk.Lstat(c.Dir() + "/a")
	f.ok(room.Close())
	f.equal("after a run", left(), "./clone-1/spare/my repo/dir/c")

	f.sh(f.home, "cd worktrees/*; mkdir -p 'clone-7/killed/my repo'; touch 7.lock 'clone-7/killed/my repo/built'")
	f.sh(f.home, "cd worktrees/*/clone-1/spare/*; echo between | tee b junk")
	room, _ = f.room(CloneSettings{}, "true")
	c = f.clone(room, f.base, false)
	f.wantExactly(c, f.base, "")
	f.equal("an unchanged file", disk.Lstat(c.Dir()+"/a"), unchanged)
	f.equal("removed while in use", must(f.repo.RemoveUnused(f.home)), 0)
	f.ok(room.Close())

	f.sh(f.top, "git config core.autocrlf true")
	room, _ = f.room(CloneSettings{}, "true")
	f.wantExactly(f.clone(room, f.base, false), f.base, "")
	f.ok(room.Close())
	f.equal("removed", must(f.repo.RemoveUnused(f.home)), 1)
	f.equal("after that", f.sh(f.home, "find worktrees -mindepth 2 ! -name '*.lock'"), "")
}

func TestAPersonsWorktreeIsCommittedLikeAWorkers(t *testing.T) {
	f := newFixture(t, withSubmodule+"mkdir vendor; touch vendor/old; git add -A; git commit -qm vendor; echo TOKEN=12345678 >.env")
	defer f.catch()
	dir := filepath.Join(f.home, "own")
	f.ok(f.repo.AddWorktree(dir, "own", f.base, []string{".env"}))
	f.sh(dir, `git update-index --skip-worktree dir/c; rm dir/c b; echo x >a; mkdir cache; cp .env leak
		touch new made forced.log x.log vendor/new vendor/x.log cache/x; git add -f forced.log .env; rmdir sub`)
	before := f.sh(dir, "git status --porcelain --ignored")
	commit := must(f.repo.CommitWorktree(dir, "mine", Provided{
		Base: f.base, Copies: []string{".env"}, Cache: []string{"vendor", "cache"}, Made: []string{"made"},
	}))
	f.equal("changes", f.changed(commit), "M a D b A forced.log A new D sub A vendor/new")
	f.equal("their worktree", f.sh(dir, "git status --porcelain --ignored"), before)
}
