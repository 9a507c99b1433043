package freshclone

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// The tools of the random project have the habits of real ones.
var tools = []string{
	".gitignore", "modules/\nbuild/\nreports/\n*.local\n.env\n",

	// Like pip, it installs what is listed and removes nothing.
	"install.sh", `mkdir -p modules
while read -r name; do
	case $name in "#"*) ;; *) : >"modules/$name" ;; esac
done <deps.txt
for extra in extras/*; do . "./$extra"; done
`,
	"extras/main", "true\n",

	// Like make, it goes by file times, leaves the output of a deleted source, and overlooks a new override.
	"build.sh", `mkdir -p build
for source in src/*; do
	output=build/${source#src/}
	[ "$output" -nt "$source" ] && continue
	[ ! -e "overrides/${source#src/}" ] || source=overrides/${source#src/}
	cp "$source" "$output"
done
`,

	// It runs what was built. Each line of a source is a shell command.
	"test.sh", `for source in src/*; do
	while read -r line; do
		eval "$line" || { echo "$source: $line: failed"; exit 1; }
	done <"build/${source#src/}" || exit 1
done
`,

	"generate.sh", `for schema in schema/*; do cp "$schema" "generated/${schema#schema/}"; done
`,

	// Like a lock file, the index has one line that every change rewrites.
	"index.sh", `echo $(ls entries) >index
`,
	"entries/first", "",
	"index", "first\n",

	// It fails the first time that it sees some of the commits. The oracle sets STEADY.
	"flaky.sh", `commit=$(git rev-parse HEAD)
case $STEADY$commit in [0-5]*) ! mkdir "$SCRATCH/seen-$commit" 2>/dev/null ;; esac
`,

	// Like a linter, it remembers that a command has passed. The first argument is where.
	"remember.sh", `memory=$1; shift
[ -e "$memory" ] || { "$@" && mkdir -p "$memory"; }
`,

	// It reports each case as a test. The oracle leaves out the known one until that is mended.
	"cases.sh", `mkdir -p reports; code=0
{
	echo '<testsuite>'
	for case in cases/*; do
		[ -n "$STEADY" ] && [ "$case" = cases/known ] && [ ! -e mended ] && continue
		failure=; sh "$case" || { failure='<failure/>'; code=1; }
		echo "<testcase name='$case'>$failure</testcase>"
	done
	echo '</testsuite>'
} >reports/cases.xml
exit $code
`,
	"cases/known", "test -e mended && test ! -e broken-again\n",
	"cases/other", "true\n",

	"src/main", "true\n",
	"schema/main", "1\n",
	"generated/main", "1\n",
}

const envFile = "MODE=test\n"

// project is a random repository, its settings, and the steps to run on it.
type project struct {
	random *rand.Rand

	cache       []string
	setup       []string
	setupInputs []string
	copies      bool
	generates   bool
	// retries is check_retries, and flakes is set if the gate fails the first time on some trees.
	retries int
	flakes  bool
	// hasKnownFailure is set if the gate has a test that fails from the start, and is excused.
	hasKnownFailure bool
	// tightened holds the commands that the user has added to the gate so far.
	tightened      []string
	jobs, attempts int

	// files holds the first commit, as path and content in turn.
	files []string
	// deps holds the lines of deps.txt.
	deps  []string
	steps []*step
	// rounds holds the steps again, split into runs.
	rounds []round
}

// round is one run, and what the user commits around it.
type round struct {
	steps []*step
	// commit is nil if the user does nothing. It comes before the run, unless during is set.
	commit func(r *testkit.Repo)
	during bool
}

// fate is what must become of a step.
type fate string

const (
	lands    fate = "lands"
	heldBack fate = "is held back"
	// races is the fate of two steps that pass alone and fail together.
	races fate = "races"
)

type step struct {
	id string
	// title says what the worker does, and script does it.
	title  string
	script string
	// byAgent is set if an agent runs the script, and not the key `run`.
	byAgent bool
	accept  []string
	after   []*step
	fate    fate
}

func newProject(seed uint64) *project {
	p := &project{random: rand.New(rand.NewPCG(seed, 0)), files: slices.Clone(tools)}
	p.retries = pick(p, 0, 1, 1, 2)
	p.flakes = p.retries > 0
	p.hasKnownFailure = p.oneIn(3)
	p.jobs = pick(p, 1, 2, 4)
	p.attempts = pick(p, 1, 1, 2)
	both := []string{"modules", "build"}
	p.cache = pick(p, nil, []string{"modules"}, []string{"build"}, both, both)
	p.copies = p.oneIn(2)
	p.generates = p.oneIn(2)
	if !p.oneIn(4) {
		p.setup = []string{"sh install.sh"}
		p.setupInputs = pick(p, nil, []string{"deps.txt"})
	}
	if p.copies {
		p.addFile("src/settings", "grep -q MODE .env")
	}

	for size := 6 + p.random.IntN(4); len(p.steps) < size; {
		pick(p, changes...)(p, fmt.Sprintf("s%d", len(p.steps)+1))
	}
	p.order()
	// The second run finds the worktrees and caches that the first has left.
	cut := 2 + p.random.IntN(len(p.steps)-3)
	p.rounds = []round{{steps: slices.Clone(p.steps[:cut])}, {steps: slices.Clone(p.steps[cut:])}}
	p.interfere(&p.rounds[p.random.IntN(len(p.rounds))])
	p.addFile("deps.txt", strings.Join(append(p.deps, "# end"), "\n"))
	return p
}

func (p *project) oneIn(n int) bool { return p.random.IntN(n) == 0 }

func pick[T any](p *project, options ...T) T { return options[p.random.IntN(len(options))] }

func (p *project) addFile(path, content string) { p.files = append(p.files, path, content+"\n") }

// addDep adds a line to deps.txt, far enough from the others for git to merge their edits.
func (p *project) addDep(line string) {
	p.deps = append(p.deps, fmt.Sprintf("# part %d", len(p.deps)), line, fmt.Sprintf("# end %d", len(p.deps)))
}

// addStep adds a step. Half of them have the tests as their acceptance, and the others rely on the gate.
func (p *project) addStep(id string, fate fate, title, script string) *step {
	s := &step{id: id, fate: fate, title: title, script: script, byAgent: p.oneIn(2)}
	if p.oneIn(2) {
		s.accept = p.tests()
	}
	p.steps = append(p.steps, s)
	return s
}

// tests returns the suite that builds and then tests. Without set-up, it installs first.
func (p *project) tests() []string {
	if len(p.setup) == 0 {
		return []string{"sh install.sh", "sh build.sh", "sh test.sh"}
	}
	return []string{"sh build.sh", "sh test.sh"}
}

func (p *project) gate() []string {
	gate := p.tests()
	if p.hasKnownFailure {
		gate = append(gate, "sh cases.sh")
	}
	if p.generates {
		gate = append([]string{"sh generate.sh", "git diff --exit-code"}, gate...)
	}
	if p.flakes {
		// It goes first, so that a retry has the real checks still to pass.
		gate = append([]string{"sh flaky.sh"}, gate...)
	}
	return append(gate, p.tightened...)
}

// order splits the steps into groups, each of which waits for the good steps of the last.
// Groups of one make a chain.
func (p *project) order() {
	var waitFor []*step
	for group := range slices.Chunk(p.steps, pick(p, 1, 2, 3, len(p.steps))) {
		var good []*step
		for _, s := range group {
			s.after = append(s.after, waitFor...)
			if s.fate == lands {
				good = append(good, s)
			}
		}
		if len(good) > 0 {
			waitFor = good
		}
	}
}

func (p *project) config() string {
	lines := []string{
		"gate = " + tomlList(p.gate()),
		"cache = " + tomlList(p.cache),
		"setup = " + tomlList(p.setup),
		"setup_inputs = " + tomlList(p.setupInputs),
		fmt.Sprintf("jobs = %d", p.jobs),
		fmt.Sprintf("attempts = %d", p.attempts),
		fmt.Sprintf("check_retries = %d", p.retries),
		`outage_wait = "0s"`,
		`regenerate = [{paths = ["index"], run = "sh index.sh"}]`,
	}
	if p.copies {
		lines = append(lines, `copy = [".env"]`)
	}
	if p.hasKnownFailure {
		lines = append(lines, `junit = ["reports/*.xml"]`, "allow_known_failures = true")
	}
	return strings.Join(lines, "\n") + "\n"
}

func tomlList(items []string) string {
	var quoted []string
	for _, item := range items {
		quoted = append(quoted, strconv.Quote(item))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// planText writes some of the steps as a plan. Those of an earlier plan need no waiting for.
func planText(steps []*step) string {
	var plan strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&plan, "- %s, as %s. `id: %s`", s.title, s.id, s.id)
		if !s.byAgent {
			fmt.Fprintf(&plan, " `run: %s`", s.script)
		}
		for _, command := range s.accept {
			fmt.Fprintf(&plan, " `accept: %s`", command)
		}
		for _, earlier := range steps {
			if slices.Contains(s.after, earlier) {
				fmt.Fprintf(&plan, " `after: %s`", earlier.id)
			}
		}
		plan.WriteString("\n")
	}
	return plan.String()
}
