package freshclone

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// The tools of the random project have the habits of real ones.
var tools = []string{
	".gitignore", "modules/\nbuild/\n*.local\n.env\n",

	// Like pip, it installs what is listed and removes nothing.
	"install.sh", `mkdir -p modules
while read -r name; do
	case $name in "#"*) ;; *) : >"modules/$name" ;; esac
done <deps.txt
`,

	// Like make, it goes by file times and leaves the output of a deleted source.
	"build.sh", `mkdir -p build
for source in src/*; do
	output=build/${source#src/}
	[ "$output" -nt "$source" ] || cp "$source" "$output"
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

	"src/main", "true\n",
	"schema/main", "1\n",
	"generated/main", "1\n",
}

const envFile = "MODE=test\n"

// project is a random repository, its settings, and the steps to run on it.
type project struct {
	random *rand.Rand

	cold        bool
	cache       []string
	setup       []string
	setupInputs []string
	copies      bool
	generates   bool
	// retries is check_retries, and flakes is set if the gate fails the first time on some trees.
	retries int
	flakes  bool
	// isToday is set if the build is today's, and so knows every key.
	isToday bool

	// files holds the first commit, as path and content in turn.
	files []string
	// deps holds the lines of deps.txt.
	deps  []string
	steps []*step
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

func newProject(seed uint64, isToday bool) *project {
	p := &project{random: rand.New(rand.NewPCG(seed, 0)), files: slices.Clone(tools), isToday: isToday}
	p.cold = p.oneIn(3) && isToday
	p.retries = pick(p, 0, 1, 1, 2)
	p.flakes = p.retries > 0 && isToday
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
	if p.generates {
		gate = append([]string{"sh generate.sh", "git diff --exit-code"}, gate...)
	}
	if p.flakes {
		// It goes first, so that a retry has the real checks still to pass.
		gate = append([]string{"sh flaky.sh"}, gate...)
	}
	return gate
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
		fmt.Sprintf("jobs = %d", pick(p, 1, 2, 4)),
		fmt.Sprintf("attempts = %d", pick(p, 1, 1, 2)),
	}
	if p.copies {
		lines = append(lines, `copy = [".env"]`)
	}
	if p.isToday {
		lines = append(lines, fmt.Sprintf("check_retries = %d", p.retries), `outage_wait = "0s"`,
			`regenerate = [{paths = ["index"], run = "sh index.sh"}]`)
	}
	if p.cold {
		lines = append(lines, `clean_room = "cold"`)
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
