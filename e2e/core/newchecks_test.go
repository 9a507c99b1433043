package core

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const (
	configFile = ".ralph/squad.toml"
	looseGate  = "gate = [\"true\"]\noutage_wait = \"0s\"\ncheck_retries = 0\n"
	addsBad    = "- Bad ´run: touch bad´\n"
)

var tightGate = strings.Replace(looseGate, `"true"`, `"true", "test ! -e bad"`, 1)

func hasBad(r *testkit.Repo) bool { return r.Git("ls-tree", "main", "bad") != "" }

func TestWhatLandsNextPassesTheNewGate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before func(r *testkit.Repo)
		then   string
		exit   int
	}{
		"approve": {func(r *testkit.Repo) { r.Ralph("run", "--hold", r.Plan(addsBad)).Want(3) }, "approve 1.1", 1},
		"land":    {func(r *testkit.Repo) { r.Ralph("run", "--no-land", r.Plan(addsBad)).Want(0) }, "land", 3},
		"resume": {func(r *testkit.Repo) {
			r.Write("bad", "in the way")
			r.Ralph("run", r.Plan(addsBad)).Want(3)
			r.Sh("rm bad")
		}, "resume", 3},
		"retry": {func(r *testkit.Repo) {
			r.Ralph("run", "--attempts=1", r.Plan("- Bad ´run: cp $SCRATCH/bad bad´\n")).Want(1)
			r.Write(r.Note("bad"), "")
		}, "retry 1.1", 1},
		"undo": {func(r *testkit.Repo) {
			r.Commit("Bad", "bad", "")
			r.Ralph("run", r.Plan("- Mend ´run: rm bad´\n")).Want(0)
		}, "undo", 1},
	} {
		for _, how := range []string{"committed", "edited"} {
			t.Run(name+" "+how, func(t *testing.T) {
				t.Parallel()
				r := testkit.New(t, configFile, looseGate)
				c.before(r)
				r.Write(configFile, tightGate)
				if how == "committed" {
					r.Commit("Tighten", configFile, tightGate)
				}
				r.Ralph(strings.Fields(c.then)...).Want(c.exit, "the config has changed gate", "test ! -e bad")
				r.Ralph("land")
				testkit.Equal(t, "bad is on main", hasBad(r), false)
			})
		}
	}
}

func TestCompleteWorkThatFailsTheNewGateIsMendedByTheNextRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, configFile, looseGate)
	r.Agent("mine", "if [ -e bad ]; then mv bad good; else touch bad; fi; echo done")
	plan := r.Plan("- Work\n")
	r.Ralph("run", "--no-land", plan).Want(0)
	r.Write(configFile, tightGate)
	r.Ralph("land").Want(3, "run the plan again")
	r.Ralph("run", plan).Want(0)
	testkit.Equal(t, "what landed", r.Git("ls-tree", "--name-only", "main", "bad", "good"), "good")
}

func TestWhichChecksARunFollows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flag      string
		meanwhile func(r *testkit.Repo)
		exit      int
	}{
		"not those that a flag has set": {"--gate=true", func(r *testkit.Repo) {
			r.Commit("Tighten", configFile, tightGate)
		}, 0},
		"not those of another branch": {"--hold", func(r *testkit.Repo) {
			r.Git("switch", "--quiet", "--create", "other")
			r.Commit("Tighten", configFile, tightGate)
		}, 0},
		"those of a target that is not checked out": {"--hold", func(r *testkit.Repo) {
			r.Commit("Tighten", configFile, tightGate)
			r.Git("switch", "--quiet", "--create", "other", "main^")
		}, 1},
		"a path that is now protected": {"--hold", func(r *testkit.Repo) {
			r.Write(configFile, looseGate+`protect = ["bad"]`)
		}, 1},
		"none that cannot be read": {"--hold", func(r *testkit.Repo) { r.Write(configFile, "gate = [") }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, configFile, looseGate)
			r.Ralph("run", "--hold", c.flag, r.Plan(addsBad)).Want(3)
			c.meanwhile(r)
			r.Ralph("approve", "1.1").Want(c.exit)
			testkit.Equal(t, "bad is on main", hasBad(r), c.exit == 0)
		})
	}
}

func TestALiveRunTakesANewGate(t *testing.T) {
	t.Parallel()
	const slow = "- Slow ´run: echo >>$SCRATCH/began; " + `until [ -e $SCRATCH/go ]; do sleep 0.02; done` + "; touch good´\n"
	for _, how := range []string{"committed", "edited before an approval"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t, configFile, looseGate)
			bad := "- Bad ´run: " + testkit.Until("go") + "; touch bad´\n"
			if how != "committed" {
				bad = "- Bad ´run: touch bad´ [hold]\n"
			}
			p := r.Start("run", "--json", r.Plan(slow+bad))
			r.AwaitNote("began")
			if how == "committed" {
				r.Commit("Tighten", configFile, tightGate)
			} else {
				r.Await("the hold", func() bool { return strings.Contains(p.Output(), "is held") })
				r.Write(configFile, tightGate)
				r.Ralph("approve", "1.2").Want(0)
			}
			r.Write(r.Note("go"), "")
			p.Wait().Want(1, "the config has changed gate").JSON().Outcomes("landed failed")
			testkit.Equal(t, "starts of the slow step", r.Count("began"), 1)
		})
	}
}
