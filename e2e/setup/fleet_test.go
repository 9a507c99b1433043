package setup

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// Every command's supervisor is a copy of ralph, so its size is paid for many times.
func TestRalphDoesNotLinkTemporal(t *testing.T) {
	info, err := buildinfo.ReadFile(testkit.Binary())
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("the binary names no modules: %v", err)
	}
	for _, module := range info.Deps {
		if strings.HasPrefix(module.Path, "go.temporal.io/") {
			t.Errorf("ralph links %s", module.Path)
		}
	}
}

func TestAFleetIsHandedOver(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(git, r.Note("git")); err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "PATH="+r.Scratch)
	r.Ralph("run", "plan.md", "--fleet").Want(2, "needs the program ralph-fleet", "go install ./cmd/...")

	r.Write(r.Note("ralph-fleet"), "#!/bin/sh\necho \"in ${PWD##*/}: $*\"; exit 7")
	r.Ralph("-C", "..", "worker", "--remote", "url").Want(7, "in "+filepath.Base(r.Dir)+": squad -C .. worker --remote url")
}
