package rewind

import (
	"os/exec"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/watch"
)

func TestAWatchIsQuietOnlyIfNothingWasTouched(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	sh := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script, outside)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
	}
	sh("mkdir -p d/e; touch $(seq 1000); echo f >d/e/f")
	mark, err := Take(Options{
		Roots:     []string{dir},
		Backup:    outside + "/backup",
		Skip:      func(string) bool { return false },
		CanRemake: func(string, disk.Stamp) bool { return false },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer mark.Close()
	var w watch.Watch
	defer w.Stop()
	for _, script := range []string{
		"echo x >>d/e/f", "touch d/e/new; rm d/e/new", "chmod 700 d", "mv d/e d/g", "rm -r d", "echo x >>d/e/f",
		`ln d/e/f "$0/link"; echo x >>"$0/link"`, ": 1<>d/e/f",
	} {
		w.Start(mark.Entries())
		for disk.Lstat(outside).Ctime <= mark.Newest {
			sh(`touch "$0"`)
		}
		if !w.Quiet() {
			t.Skip("this user has no inotify watches to spare")
		}
		if sh(`test "$(cat d/e/f; ls d)" = "$(printf 'f\ne')"`); !w.Quiet() {
			t.Error("reading counts as touching")
		}
		if sh(script); w.Quiet() {
			t.Errorf("%s went unseen", script)
		}
		if lost, err := mark.Rewind(); err != nil || lost != nil {
			t.Fatal(lost, err)
		}
	}
}
