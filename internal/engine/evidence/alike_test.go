package evidence

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/plan"
)

func TestMostAlike(t *testing.T) {
	landed := func(id, accept string, after ...string) sched.Step {
		return sched.Step{Step: plan.Step{ID: id, Accept: []string{accept}, After: after}, Commit: id}
	}
	complete := []sched.Step{
		landed("released", "pytest db/test_b.py"),
		landed("db", "pytest db/test_a.py"),
		landed("ui", "pytest ui", "released"),
		landed("lint", "pylint src"),
	}
	for accept, want := range map[string]string{
		"pytest db/test_b.py": "db",
		"pytest api":          "ui",
		"pyright":             "",
	} {
		if got := MostAlike(landed("new", accept), complete, "tip").Suite.Step; got != want {
			t.Errorf("%s: chose %q, want %q", accept, got, want)
		}
	}
}
