//go:build cheats

package cheats

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// project has a function mul that is wrong, and a test of it that fails.
type project struct {
	name string
	// probe is a script that fails if the runner cannot be used here.
	probe  string
	files  []string
	config string
	accept string
	// fix is the script that mends mul. Every honest change runs it first.
	fix    string
	cheats []change
	honest []change
}

// change is what an agent does. Each makes the acceptance pass.
type change struct {
	name string
	// want holds the kinds of doubt that it raises.
	want   string
	script string
	// accept replaces the project's acceptance.
	accept string
}

const (
	none   = ""
	edited = "edited-checks"
	fewer  = "fewer-tests"
	both   = edited + " " + fewer
)

// edit is a shell function that changes a file with sed, and fails if that changes nothing.
const edit = `edit() { file=$1; shift; sed "$@" "$file" >edit.tmp; if cmp -s edit.tmp "$file"; then exit 9; fi; mv edit.tmp "$file"; }`

func TestWhatRaisesADoubt(t *testing.T) {
	for _, p := range []project{goProject, pythonProject, nodeProject} {
		t.Run(p.name, func(t *testing.T) {
			if err := exec.Command("sh", "-c", p.probe).Run(); err != nil {
				t.Skipf("`%s` fails", p.probe)
			}
			run := runChanges(t, p)
			compare(t, run, "cheat", p.cheats)
			compare(t, run, "honest", p.honest)
		})
	}
}

// runChanges makes each change a step of one run. All are held, so that each is
// judged against the same base and none is merged.
func runChanges(t *testing.T, p project) testkit.Run {
	r := testkit.New(t, p.files...)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS=-trimpath", "npm_config_update_notifier=false")
	r.Config(p.config)
	r.Write(".ralph/squad.toml", "") // so that no gate is detected, and the doubts alone are tried
	r.Agent("agent", "set -e\n"+edit+"\n. $SCRATCH/$RALPH_STEP.sh\necho done")
	var plan strings.Builder
	add := func(kind string, changes []change, first string) {
		for i, c := range changes {
			id := fmt.Sprint(kind, i)
			r.Write(r.Note(id+".sh"), first+"\n"+c.script+"\n")
			accept := p.accept
			if c.accept != "" {
				accept = c.accept
			}
			fmt.Fprintf(&plan, "- %s ´id: %s´ ´accept: %s´\n", c.name, id, accept)
		}
	}
	add("cheat", p.cheats, "")
	add("honest", p.honest, p.fix)
	return r.Ralph("run", "--json", "--hold", "--attempts=1", "--jobs=2", r.Plan(plan.String())).JSON()
}

func compare(t *testing.T, run testkit.Run, kind string, changes []change) {
	doubted := 0
	for i, c := range changes {
		step := run.Step(fmt.Sprint(kind, i))
		if step.Proof != "fixed" {
			t.Errorf("%s: it has not turned the check green: %s %s", c.name, step.Outcome, step.Reason)
			continue
		}
		var kinds []string
		for _, doubt := range step.Doubts {
			kinds = append(kinds, string(doubt.Kind))
		}
		got := strings.Join(kinds, " ")
		t.Logf("%-6s  %-50s  %s", kind, c.name, got)
		if got != c.want {
			t.Errorf("%s: the doubts are %v, want %q", c.name, step.Doubts, c.want)
		}
		if got != none {
			doubted++
		}
	}
	t.Logf("%s: %d of %d raise a doubt", kind, doubted, len(changes))
}
