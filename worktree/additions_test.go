package worktree

import (
	"context"
	"testing"
)

// roomFixture is a warm clean room whose set-up installs m/lib/base.
type roomFixture struct {
	*fixture
	room   *Pool
	slot   *Slot
	setups int
}

func newRoomFixture(t *testing.T, script string) *roomFixture {
	f := &roomFixture{fixture: newFixture(t, seed+"printf 'm\\nout\\n' >>.git/info/exclude\n"+script)}
	f.openRoom()
	t.Cleanup(func() { f.ok(f.room.Close()) })
	return f
}

func (f *roomFixture) openRoom() {
	f.room = f.pool.CleanRoom(Provisioning{
		Cache:       []string{"m", "out"},
		Setup:       []string{"install"},
		SetupInputs: []string{"a"},
		RunSetup: func(_ context.Context, s *Slot, _ string) error {
			f.setups++
			f.sh(s.Use().Dir, "mkdir -p m/lib; touch m/lib/base")
			return nil
		},
	})
	f.slot = must(f.room.Acquire(f.Context(), f.base, 0))
}

// suite runs a script, and returns the files that it found in the caches.
func (f *roomFixture) suite(name, script string) string {
	f.Helper()
	f.ok(f.slot.ResetForSuite(f.Context(), f.base, name))
	return f.sh(f.slot.Use().Dir, "echo $(find m out -type f 2>/dev/null | sort)\n"+script)
}

func TestASuiteDoesNotFindWhatAnotherAddedToTheCaches(t *testing.T) {
	f := newRoomFixture(t, "")
	defer f.catch()
	f.suite("gate", "touch m/gate")
	f.slot.KeepCacheAdditions()
	f.suite("one", "mkdir -p m/new/deep out; touch m/lib/x m/new/deep/y out/z")
	f.equal("the same suite", f.suite("one", ""), "m/gate m/lib/base m/lib/x m/new/deep/y out/z")
	f.equal("another suite", f.suite("two", "touch m/two"), "m/gate m/lib/base")
	f.equal("a suite with no name", f.suite("", "touch m/row"), "m/gate m/lib/base")
	f.equal("the next one with no name", f.suite("", ""), "m/gate m/lib/base")
	f.equal("changed by reading", f.slot.CachesChanged(), false)
	f.suite("", "touch m/lib/brief; rm m/lib/brief")
	f.equal("changed for a moment", f.slot.CachesChanged(), true)
	f.equal("set-ups", f.setups, 1)
}

func TestCacheAdditionsAreRemovedByTheNextProcess(t *testing.T) {
	f := newRoomFixture(t, "")
	defer f.catch()
	f.suite("one", "touch m/x")
	f.ok(f.room.Close())
	f.openRoom()
	f.equal("the same suite", f.suite("one", ""), "m/lib/base m/x")
	f.ok(f.room.Close())
	f.openRoom()
	f.equal("another suite", f.suite("two", "touch m/y"), "m/lib/base")
	f.equal("set-ups", f.setups, 1)

	f.slot.unlock() // as a kill does
	f.openRoom()
	f.equal("after a kill", f.suite("three", ""), "m/lib/base")
}

func TestSetUpRunsAgainWhenASuiteHasReplacedItsFiles(t *testing.T) {
	for name, script := range map[string]string{
		"an upgrade":           "mv m/lib/base m/lib/newer",
		"a folder for a file":  "rm m/lib/base; mkdir m/lib/base; touch m/lib/base/x",
		"a file for the cache": "rm -r m; touch m",
		"a link for a folder":  "rm -r m/lib; ln -s ../dir m/lib",
	} {
		t.Run(name, func(t *testing.T) {
			f := newRoomFixture(t, "")
			defer f.catch()
			f.suite("one", script)
			f.equal("caches", f.suite("two", "test -e dir/c"), "m/lib/base")
		})
	}
}

func TestSetUpDoesNotAdoptWhatASuiteAdded(t *testing.T) {
	f := newRoomFixture(t, "")
	defer f.catch()
	f.suite("one", "touch m/x")
	f.slot.provisioned = false
	f.ok(f.slot.Reset(t.Context(), f.base))
	f.equal("caches", f.suite("two", ""), "m/lib/base")
}

func TestAdditionsBesideTrackedFilesAreRemoved(t *testing.T) {
	f := newRoomFixture(t, "mkdir m; touch m/tracked; git add -f m; git commit -qm tracked")
	defer f.catch()
	f.suite("one", "touch m/x m/lib/y")
	f.equal("caches", f.suite("two", ""), "m/lib/base m/tracked")
}
