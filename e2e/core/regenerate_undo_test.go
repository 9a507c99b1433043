package core

import (
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// The lock file gives a part version 1, unless it has one. Its last line counts the parts.
func TestRegeneratingUndoesNothing(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "parts/old", "", "lock", "old 1\n1 parts\n", "lock.sh", `
		for part in $(ls parts); do grep "^$part " lock || echo "$part 1"; done >lock.new
		echo "$(ls parts | grep -c .) parts" >>lock.new
		mv lock.new lock`)
	r.Config(`regenerate = [{ paths = ["lock"], run = "sh lock.sh" }]`)
	for name, files := range map[string][]string{
		"adds":     {"parts/a", "", "lock", "a 1\nold 1\n2 parts\n"},
		"upgrades": {"parts/u", "", "lock", "old 2\nu 1\n2 parts\n"},
		"by-hand":  {"parts/h", "", "lock", "# a note\nh 1\nold 1\n2 parts\n"},
	} {
		r.Git("checkout", "--quiet", "-b", name, "main")
		r.Commit(name, files...)
	}
	r.Git("checkout", "--quiet", "main")
	r.Commit("Move on", "parts/m", "", "parts/n", "", "lock", "m 1\nn 1\nold 1\n3 parts\n")

	run := r.Ralph("gate", "--json", "--gate=true", "adds", "upgrades", "by-hand").Want(1, "writing lock anew would undo").JSON()

	run.Outcomes("landed failed failed")
	testkit.Equal(t, "the lock file", r.Git("show", "main:lock"), "a 1\nm 1\nn 1\nold 1\n4 parts")
}
