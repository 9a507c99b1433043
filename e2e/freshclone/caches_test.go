package freshclone

import (
	"fmt"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

// The gate installs what is listed, and then needs each module that needs/ names.
const moduleConfig = `cache = ["m"]
attempts = 1
gate = ["mkdir -p m; for name in $(cat dep*.txt); do touch m/$name; done", "ls $(cat needs/*)"]
`

func newModuleRepo(t *testing.T) *testkit.Repo {
	return testkit.New(t,
		".gitignore", "m/\n",
		"deps.txt", "base\n",
		"needs/base", "m/base\n",
		".ralph/squad.toml", moduleConfig)
}

// runStep runs a plan of one step, and returns its outcome.
func runStep(r *testkit.Repo, id, script, accept string) squad.Outcome {
	plan := r.Note(id + ".md")
	r.Write(plan, fmt.Sprintf("- Do %s. `id: %s` `run: %s` `accept: %s`\n", id, id, script, accept))
	return r.Ralph("run", "--json", plan).JSON().Step(id).Outcome
}

func TestTheGateDoesNotFindWhatAnEarlierRunsAcceptanceInstalled(t *testing.T) {
	t.Parallel()
	r := newModuleRepo(t)
	testkit.Equal(t, "the installer", runStep(r, "install", "touch a", "mkdir -p m; touch m/x"), squad.OutcomeLanded)
	testkit.Equal(t, "the user", runStep(r, "use", "echo m/x >needs/x", "true"), squad.OutcomeFailed)
}

func TestADependencyIsRemovedFromAFileThatAGlobNames(t *testing.T) {
	t.Parallel()
	r := newModuleRepo(t)
	testkit.Equal(t, "the remover", runStep(r, "remove", "echo other >deps.txt", "true"), squad.OutcomeFailed)
}
