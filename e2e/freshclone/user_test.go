package freshclone

import "github.com/ralph-squad/ralph/internal/dev/testkit"

const configFile = ".ralph/squad.toml"

// interfere has the user commit to the target before or during a run. The run gets a
// step that would be good but for that commit.
func (p *project) interfere(run *round) {
	var s *step
	switch {
	case p.hasKnownFailure:
		s = p.addStep("late", heldBack, "Break the test that the user mends", "touch broken-again")
		run.commit = func(r *testkit.Repo) { r.Commit("Mend the known failure", "mended", "") }
	case p.oneIn(2):
		s = p.addStep("late", heldBack, "Do what the new gate forbids", "touch loose")
		run.commit = func(r *testkit.Repo) {
			p.tightened = []string{"test ! -e loose"}
			r.Commit("Tighten the gate", configFile, p.config())
		}
	default:
		p.addFile("data-late", "1")
		s = p.addStep("late", heldBack, "Delete what the user begins to use", "rm data-late")
		run.commit = func(r *testkit.Repo) { r.Commit("Use a file", "src/late", "test -e data-late\n") }
	}
	run.steps = append(run.steps, s)
	run.during = !p.oneIn(3)
	if !run.during {
		return
	}
	// No step ends before the user's commit, which therefore meets no landing.
	for _, s := range run.steps {
		s.script = `touch "$SCRATCH/started"; ` + testkit.Until("committed") + "; " + s.script
	}
}
