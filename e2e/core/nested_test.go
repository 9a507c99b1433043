package core

import (
	"fmt"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// innerRun returns a script that runs a plan of one step, and notes its output and exit code.
func innerRun(note string) string {
	const format = "echo '- Inner. `run: touch %[2]s`' | RALPH_HOME=$SCRATCH/state %[1]q squad run - --into main --no-land " +
		">$SCRATCH/%[2]s 2>&1; echo \"exit $?\" >>$SCRATCH/%[2]s\n"
	return fmt.Sprintf(format, testkit.Binary(), note)
}

func TestAnAgentStartsNoRunInItsOwnRepository(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config("contain = false")
	r.Sh(`git clone -q . "$SCRATCH/other"`)
	r.Agent("mine", innerRun("own")+"touch done.txt; cd $SCRATCH/other\n"+innerRun("elsewhere"))
	r.Ralph("run", r.Plan("- Work. ´accept-file: done.txt´\n")).Want(0)
	testkit.Contains(t, "in its own repository", r.Read(r.Note("own")), "an agent that is working for", "RALPH_NESTED=1", "exit 2")
	testkit.Contains(t, "in another", r.Read(r.Note("elsewhere")), "exit 0")
}

func TestARunInARunThatIsMeant(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config("contain = false")
	r.Write(r.Note("step.sh"), innerRun("step"))
	r.Agent("mine", "export RALPH_NESTED=1\n"+innerRun("agent")+"touch done.txt")
	r.Ralph("run", r.Plan("1. Work. ´accept-file: done.txt´\n2. Script. ´run: sh $SCRATCH/step.sh´\n")).Want(0)
	testkit.Contains(t, "from an agent", r.Read(r.Note("agent")), "exit 0")
	testkit.Contains(t, "from a run: step", r.Read(r.Note("step")), "exit 0")
}

func TestAnUncontainedAgentMayBeAllowedToStartARun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Config("contain = false\nrefuse_nested = false")
	r.Agent("mine", innerRun("agent")+"touch done.txt")
	r.Ralph("run", r.Plan("- Work. ´accept-file: done.txt´\n")).Want(0)
	testkit.Contains(t, "from an agent", r.Read(r.Note("agent")), "exit 0")
}
