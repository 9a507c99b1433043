package environment

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestLongCommandsRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	padding := ": " + strings.Repeat("x", 200<<10) + "; "
	r.Config("gate = ['" + padding + "test ! -e red']")
	plan := r.Plan("- Good ´run: " + padding + "touch a´ ´accept: " + padding + "test -e a´\n" +
		"- Refused by its check ´run: touch b´ ´accept: " + padding + "false´\n" +
		"- Refused by the gate ´run: touch red´")
	r.Ralph("run", plan, "--attempts=1").Want(1)
	testkit.Equal(t, "what landed", r.Git("ls-files"), "README.md\na")
}
