package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/pool"
)

func TestPoolsRecycleSlotsAndNeverShareOne(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	s := f.acquire(f.base)
	rival := f.repo.Pool(f.home, Provisioning{})
	ours, theirs := s.Use(), must(rival.Acquire(t.Context(), f.base, s.Number())).Use()
	if ours.Dir == theirs.Dir || ours.Port == theirs.Port || ours.Temp == theirs.Temp {
		t.Errorf("%+v and %+v overlap", ours, theirs)
	}
	f.equal("removed while in use", must(rival.Remove()), 0)
	f.ok(rival.Close())
	untouched := disk.Lstat(s.Dir() + "/a")
	f.sh(ours.Dir, "touch junk '"+ours.Temp+"/junk'")
	s.Release()
	f.equal("slot", f.acquire(f.base).Dir(), ours.Dir)
	f.equal("temporary files", listing(ours.Temp), "map[]")
	f.reopen(Provisioning{})
	f.sh(ours.Dir, "echo between runs | tee b junk")
	s = f.acquire(f.base)
	f.wantExactly(s, f.base, "")
	f.equal("an unchanged file", disk.Lstat(s.Dir()+"/a"), untouched)
}

func TestUnsavedWorkIsNeverReset(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	s := f.acquire(f.base)
	branch := f.assign(s, "echo x >b")
	f.equal("refused", s.Reset(t.Context(), f.base) != nil, true)
	s.Release()
	f.equal("next slot", f.acquire(f.base).Number(), 2)
	f.reopen(Provisioning{})
	f.ok(f.pool.Rescue(t.Context(), "another run"))
	f.equal("branch", must(f.repo.Branch(branch)), "")
	f.acquire(f.base)
	f.acquire(f.base)
	f.equal("rescued by the slot's next user", f.changed(branch), "M b")
}

func TestDamagedSlotHoldsBackNoOther(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	s := f.acquire(f.base)
	f.assign(s, `echo x >b; echo '{' >"${PWD%/*}.assignment"`)
	f.reopen(Provisioning{})
	f.equal("next slot", f.acquire(f.base).Number(), 2)
	f.reopen(Provisioning{})
	removed, err := f.pool.Remove()
	f.equal("removal", []any{removed, errors.Is(err, pool.ErrUnsaved), disk.ReadLine(s.Dir() + "/b")}, "[1 true x]")
}

func TestManyStepsAtOnce(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	var all errgroup.Group
	all.SetLimit(6)
	for i := range 18 {
		all.Go(func() error {
			s, err := f.pool.Acquire(t.Context(), f.base, 0)
			if err != nil {
				return err
			}
			defer s.Release()
			name := strconv.Itoa(i)
			err = errors.Join(s.Reset(t.Context(), f.base), s.Assign(Assignment{Branch: "ralph/" + name, Parents: []string{f.base}}),
				os.WriteFile(filepath.Join(s.Use().Dir, name), nil, 0o600))
			snap, snapErr := s.Snapshot()
			paths, diffErr := f.repo.ChangedPaths(f.base, snap.Commit)
			f.equal("paths", paths, []string{name})
			// Listing worktrees fails on one that is half registered.
			_, listErr := f.repo.Checkouts()
			return errors.Join(err, snapErr, diffErr, listErr)
		})
	}
	f.ok(all.Wait())
	f.equal("at most six slots", len(must(f.repo.Checkouts()))-1 <= 6, true)
}

func TestProvisioning(t *testing.T) {
	f := newFixture(t, seed+"echo TOKEN=12345678 >.env; mkdir conf; echo local >conf/l; touch x.log y.log; echo x.log >.worktreeinclude")
	defer f.catch()
	copies, unmatched, err := f.repo.Copies([]string{".env", "conf/", "a", "gone"})
	f.equal("copies", []any{copies, unmatched, err}, "[[.env conf/l x.log] [gone] <nil>]")
	const setup = "mkdir -p deps/pkg cache; cp b deps/pkg/b"
	const provisioned = `cp -R "$TOP/.env" "$TOP/conf" "$TOP/x.log" .;` + setup
	var runs int
	var refusal error
	provisioning := Provisioning{Copies: copies, Setup: []string{setup}, SetupInputs: []string{"b"}, Cache: []string{"cache"},
		RunSetup: func(_ context.Context, s Workplace, _ string) error {
			runs++
			f.sh(s.Use().Dir, "test -s .env; echo x >dir/c;"+setup)
			return refusal
		}}
	f.reopen(provisioning)
	s := f.acquire(f.base)
	for _, c := range []struct {
		script, changed string
		runs            int
	}{
		{"echo x >a; test -s deps/pkg/b", "M a", 0},
		{"cp .env leak; git add -f .env conf; git commit -qm x; touch deps/extra", "", 0},
		{"echo x | tee .env conf/l", "", 1},
		{"echo x >deps/pkg/b", "", 1},
		{"rm -r deps conf", "", 1},
		{"rm -r cache", "", 1},
		{"echo x >conf/new", "A conf/new", 0},
		{"echo x >b", "M b", 1},
	} {
		runs = 0
		snap := f.work(s, f.base, c.script)
		f.equal(c.script, []any{f.changed(snap.Commit), runs}, []any{c.changed, c.runs})
		f.wantExactly(s, snap.Commit, provisioned)
	}

	f.equal("a cache", f.changed(f.work(s, f.base, "touch cache/kept").Commit), "")
	f.sh(s.Use().Dir, "rm cache/kept; rmdir cache; touch built")
	f.sh(s.Use().Dir, "cat .env deps/pkg/b built")
	f.work(s, f.base, "echo x >b")
	refusal = errors.New("set-up failed")
	f.equal("error", s.Reset(t.Context(), f.base), refusal)
	refusal = nil
	f.ok(s.Reset(t.Context(), f.base))
	runs = 0
	f.reopen(provisioning)
	s = f.acquire(f.base)
	f.equal("set-ups in the next process", runs, 0)
	branch := f.assign(s, "echo x >a")
	f.reopen(provisioning)
	s = f.acquire(f.base)
	f.equal("rescued", f.changed(branch), "M a")
	f.wantExactly(s, f.base, provisioned)
	f.reopen(Provisioning{})
	f.wantExactly(f.acquire(f.base), f.base, "")
}

// With so many folders, the pool asks the kernel whether a slot needs a scan.
func TestNoChangeToAWatchedSlotIsMissed(t *testing.T) {
	f := newFixture(t, seed+"mkdir $(seq 200); for n in $(seq 200); do : >$n/f; done; git add -A; git commit -qm many")
	defer f.catch()
	for _, script := range []string{"true", "echo x >>dir/deep/d", "true", "mkdir 7/new; echo y >7/new/f", "rm -r 7; echo z >8/f"} {
		s := f.acquire(f.base)
		f.in(s, script)
		s.Release()
		s = f.acquire(f.base)
		f.wantExactly(s, f.base, "")
		s.Release()

		f.awaitTick()
		f.sh(s.Dir(), script)
		s = f.acquire(f.base)
		f.equal("whether a person's "+script+" was saved", len(f.pool.TakeNotices()) == 1, script != "true")
		f.wantExactly(s, f.base, "")
		s.Release()
	}
}
