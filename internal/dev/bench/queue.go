package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ralph-squad/ralph/squad"
)

// This file counts the suite runs and agent calls that the merge queue needs.
// docs/queue.md describes the cases.

// queueOptions holds the flags of the measure queue.
type queueOptions struct {
	// released is the binary of the release, or empty.
	released string
	// only, if set, is the name of the one case to run.
	only          string
	seeds         int
	releasedSeeds int
}

// build is a ralph binary. The release lacks the flags that came later.
type build struct {
	label, path string
	isRelease   bool
}

func (b *bench) builds() []build {
	builds := []build{{label: "ralph", path: b.ralph}}
	if b.released != "" {
		builds = append(builds, build{label: "the release", path: b.released, isRelease: true})
	}
	return builds
}

func (b *bench) queue() error {
	cases := []struct {
		name string
		run  func() error
	}{
		{"slow", b.slowGate}, {"culprit", b.oneCulprit}, {"dependencies", b.dependencies},
		{"outage", b.outage}, {"append", b.appends}, {"flaky", b.flakyGate},
		{"crowd", b.eightRuns},
	}
	found := false
	for _, c := range cases {
		if b.only != "" && b.only != c.name {
			continue
		}
		found = true
		if err := c.run(); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if !found {
		return fmt.Errorf("no case is called %q", b.only)
	}
	return nil
}

func printCount(label string, count int, unit string) {
	fmt.Printf("  %-34s %8d %s\n", label, count, unit)
}

// trial is a repository of its own, with a folder $NOTES that its commands may write.
type trial struct {
	world
	build
	notes string
}

// newTrial makes a repository with a branch for each name, which adds a file of that name.
func (b *bench) newTrial(binary build, branches ...string) (trial, error) {
	dir, err := os.MkdirTemp(b.dir, "queue-")
	if err != nil {
		return trial{}, err
	}
	t := trial{build: binary, notes: filepath.Join(dir, "notes")}
	t.world = world{bench: b, home: filepath.Join(dir, "home"), repo: filepath.Join(dir, "repo")}
	const commit = "commit refs/heads/%s\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 0\n%s" +
		"M 644 inline %s\ndata 6\nstart\n\n"
	history := fmt.Sprintf(commit, "main", "", "list")
	for _, name := range branches {
		history += fmt.Sprintf(commit, name, "from refs/heads/main\n", name)
	}
	if err := errors.Join(os.Mkdir(t.notes, 0o777), os.Mkdir(t.repo, 0o777), t.configure("", "true")); err != nil {
		return t, err
	}
	create := t.command("sh", "-c", "git init -qb main --template= && git fast-import --quiet && git reset -q --hard")
	create.Stdin = strings.NewReader(history)
	_, err = output(create)
	return t, err
}

// configure writes the user's config: some keys, and a script as the agent that counts its calls.
func (t trial) configure(keys, agent string) error {
	script := strconv.Quote("echo >>$NOTES/calls; " + agent + "; echo Done.")
	const format = "%s\nwritable = [%q]\nprovider = \"agent\"\n[providers.agent]\ncommand = %s\n"
	config := fmt.Sprintf(format, keys, t.notes, script)
	return write(filepath.Join(t.home, ".config/ralph/squad.toml"), config)
}

// squad runs a command, and returns how many steps have landed. A run that is refused lands none.
func (t trial) squad(args ...string) (landed int, err error) {
	cmd := t.command(t.path, slices.Concat([]string{"squad"}, args, []string{"--json"})...)
	cmd.Env = append(cmd.Env, "NOTES="+t.notes)
	stdout, err := cmd.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == 2 {
		if strings.Contains(string(exit.Stderr), "already red") {
			return 0, nil
		}
		return 0, fmt.Errorf("%s: %s", cmd, exit.Stderr)
	}
	var status squad.Status
	if decodeErr := json.Unmarshal(stdout, &status); decodeErr != nil {
		return 0, errors.Join(err, decodeErr)
	}
	for _, step := range status.Steps {
		if step.Outcome == squad.OutcomeLanded {
			landed++
		}
	}
	return landed, nil
}

// mustLand is squad for a command that must land so many steps.
func (t trial) mustLand(want int, args ...string) error {
	landed, err := t.squad(args...)
	if err == nil && landed != want {
		err = fmt.Errorf("%s landed %d steps, and not %d", t.label, landed, want)
	}
	return err
}

// plan writes a plan with a line for each of the numbers from 1 to n, and returns its path.
func (t trial) plan(first string, n int, format string) (string, error) {
	path := filepath.Join(t.home, "plan.md")
	return path, write(path, first+strings.Join(numbered(n, format), ""))
}

// count returns the number of lines of a file in $NOTES.
func (t trial) count(name string) int {
	content, _ := os.ReadFile(filepath.Join(t.notes, name)) // with no line, there is no file
	return strings.Count(string(content), "\n")
}

// slowFlag returns the flag that gives the build a slow command, which counts its runs.
func (t trial) slowFlag(command string) string {
	if t.isRelease {
		return "--gate=echo >>$NOTES/slow; " + command
	}
	return "--merge-gate=echo >>$NOTES/slow; " + command
}

func numbered(n int, format string) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i+1)
	}
	return names
}

// compare prints a count for each build, and returns that of today's.
func (b *bench) compare(unit string, count func(build) (int, error)) (ours int, err error) {
	for _, binary := range b.builds() {
		n, err := count(binary)
		if err != nil {
			return 0, err
		}
		printCount(binary.label, n, unit)
		if !binary.isRelease {
			ours = n
		}
	}
	return ours, nil
}

// bors models that queue: it tests a batch once, lands it if it passes, and else
// does the same with each half. It returns the runs, and the branches that land.
func bors(batch []string, passes func([]string) bool) (runs, landed int) {
	switch {
	case passes(batch):
		return 1, len(batch)
	case len(batch) == 1:
		return 1, 0
	}
	firstRuns, firstLanded := bors(batch[:len(batch)/2], passes)
	secondRuns, secondLanded := bors(batch[len(batch)/2:], passes)
	return 1 + firstRuns + secondRuns, firstLanded + secondLanded
}

func (b *bench) slowGate() error {
	fmt.Println("8 good branches and a slow gate, on a known base")
	branches := numbered(8, "b%d")
	ours, err := b.compare("slow runs", func(binary build) (int, error) {
		t, err := b.newTrial(binary, append(branches, "first")...)
		if err != nil {
			return 0, err
		}
		if err := t.mustLand(1, "gate", "first", t.slowFlag("true")); err != nil {
			return 0, err
		}
		before := t.count("slow")
		err = t.mustLand(len(branches), "gate", "b*", t.slowFlag("true"))
		return t.count("slow") - before, err
	})
	if err != nil {
		return err
	}
	runs, _ := bors(branches, func([]string) bool { return true })
	printCount("a model of bors", runs, "slow runs")
	verdict(ours == 1, "%.0f, target 1", float64(ours))
	return nil
}

func (b *bench) oneCulprit() error {
	fmt.Println("One culprit among 32 branches, one check job: the worst of three places, with the base's run")
	branches := numbered(32, "b%02d")
	ours, err := b.compare("slow runs", func(binary build) (worst int, err error) {
		for _, culprit := range []string{"b01", "b19", "b32"} {
			t, err := b.newTrial(binary, branches...)
			if err != nil {
				return 0, err
			}
			if err := t.mustLand(31, "gate", "b*", "--check-jobs=1", t.slowFlag("test ! -e "+culprit)); err != nil {
				return 0, err
			}
			worst = max(worst, t.count("slow"))
		}
		return worst, nil
	})
	if err != nil {
		return err
	}
	runs, _ := bors(branches, func(batch []string) bool { return !slices.Contains(batch, "b19") })
	printCount("a model of bors", runs, "slow runs")
	verdict(ours <= 12, "%.0f, target at most 12", float64(ours))
	return nil
}

func (b *bench) dependencies() error {
	fmt.Println("Six steps that each add a dependency, and so rewrite one lock file")
	const lock = "ls | grep ^dep | xargs >list"
	ours, err := b.compare("agent calls", func(binary build) (int, error) {
		t, err := b.newTrial(binary)
		if err != nil {
			return 0, err
		}
		keys := fmt.Sprintf(`regenerate = [{paths = ["list"], run = %q}]`, lock)
		if t.isRelease {
			keys = ""
		}
		plan, err := t.plan("", 6, "- Add it. `id: dep%d` `accept: grep -q dep%[1]d list`\n")
		if err := errors.Join(err, t.configure(keys, "touch $RALPH_STEP; "+lock)); err != nil {
			return 0, err
		}
		err = t.mustLand(6, "run", plan, "--jobs=6")
		return t.count("calls"), err
	})
	if err == nil {
		verdict(ours == 6, "%.0f, target 6", float64(ours))
	}
	return err
}

func (b *bench) outage() error {
	fmt.Println("A landed step's check needs a service that is down for 10 calls, with four steps under way")
	const service = "touch $NOTES/used; test -e $NOTES/down || exit 0; " +
		"echo >>$NOTES/refused; test $(wc -l <$NOTES/refused) -gt 10"
	ours, err := b.compare("wasted agent calls", func(binary build) (int, error) {
		t, err := b.newTrial(binary)
		if err != nil {
			return 0, err
		}
		// The first step has no dependent, so its check binds to the end.
		first := "- Use the service. `run: touch user` `accept: " + service + "`\n" +
			"- Begin. `id: begin` `run: until test -e $NOTES/used; do sleep 0.1; done; sleep 1; touch begun`\n"
		plan, err := t.plan(first, 4, "- Add it. `id: s%d` `after: begin` `accept: test -e s%[1]d`\n")
		const agent = "test -e user && touch $NOTES/down; touch $RALPH_STEP"
		if err := errors.Join(err, t.configure("", agent)); err != nil {
			return 0, err
		}
		landed, err := t.squad("run", plan)
		if err == nil && t.count("refused") == 0 {
			err = errors.New("the service never went down")
		}
		// A call is wasted unless its work has landed.
		return t.count("calls") - (landed - 2), err
	})
	if err == nil {
		verdict(ours == 0, "%.0f, target 0", float64(ours))
	}
	return err
}

func (b *bench) appends() error {
	const steps = 200
	fmt.Printf("%d steps that append to one file\n", steps)
	ours, err := b.compare("check runs", func(binary build) (int, error) {
		t, err := b.newTrial(binary)
		if err != nil {
			return 0, err
		}
		const step = "- Add it. `run: echo %d >>list` `accept: echo >>$NOTES/checks; grep -qx %[1]d list`\n"
		plan, err := t.plan("", steps, step)
		if err != nil {
			return 0, err
		}
		err = t.mustLand(steps, "run", plan, "--jobs=8")
		return t.count("checks"), err
	})
	if err == nil {
		verdict(ours <= 12*steps, "%.1f a step, target at most 12", float64(ours)/steps)
	}
	return err
}

func (b *bench) flakyGate() error {
	fmt.Println("Six good branches, and a gate that fails one time in four")
	good := numbered(6, "b%d")
	landsWhole := func(_ trial, landed int) bool { return landed == len(good) }
	builds := b.builds()
	for _, c := range []struct {
		retries string
		target  float64
	}{{"2", 90}, {"4", 99}} {
		whole, err := b.countSeeds(builds[0], b.seeds, good, landsWhole, "--check-retries="+c.retries)
		if err != nil {
			return err
		}
		printCount("ralph, check_retries = "+c.retries, whole, fmt.Sprintf("of %d land whole", b.seeds))
		share := 100 * float64(whole) / float64(b.seeds)
		verdict(share >= c.target, fmt.Sprintf("%%.1f%%%%, target %.0f%%%%", c.target), share)
	}

	const badSeeds = 20
	landsBad := func(t trial, _ int) bool { return t.sh("git cat-file -e main:bad") == nil }
	bad, err := b.countSeeds(builds[0], badSeeds, slices.Insert(slices.Clone(good), 3, "bad"), landsBad)
	if err != nil {
		return err
	}
	printCount("a seventh branch that always fails", bad, fmt.Sprintf("of %d land it", badSeeds))
	verdict(bad == 0, "%.0f, target 0", float64(bad))

	for _, release := range builds[1:] {
		whole, err := b.countSeeds(release, b.releasedSeeds, good, landsWhole)
		if err != nil {
			return err
		}
		printCount(release.label, whole, fmt.Sprintf("of %d land whole", b.releasedSeeds))
	}
	whole := 0
	for seed := range b.seeds {
		flakes := flakesOf(seed)
		if _, landed := bors(good, func([]string) bool { return !flakes() }); landed == len(good) {
			whole++
		}
	}
	printCount("a model of bors", whole, fmt.Sprintf("of %d land whole", b.seeds))
	return nil
}

// flakesOf returns a function that says whether the gate's next run flakes.
func flakesOf(seed int) func() bool {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return func() bool { return random.IntN(4) == 0 }
}

// flakyCommand returns a gate that flakes as a seed says, and fails on the branch bad.
// Each run takes the next number by making a file that must not exist yet.
func flakyCommand(seed int) string {
	const mostRuns = 400
	flakes := flakesOf(seed)
	var failing []string
	for run := range mostRuns {
		if flakes() {
			failing = append(failing, strconv.Itoa(run))
		}
	}
	const format = "set -C; n=0; until true 2>/dev/null >$NOTES/$n; do n=$((n+1)); test $n -lt %d || exit; done; " +
		"case $n in %s) exit 1;; esac; test ! -e bad"
	return fmt.Sprintf(format, mostRuns, strings.Join(failing, "|"))
}

// countSeeds gates the branches in a new repository for each seed, and counts the results that match.
func (b *bench) countSeeds(
	binary build, seeds int, branches []string, matches func(t trial, landed int) bool, flags ...string,
) (int, error) {
	var count atomic.Int64
	var trials errgroup.Group
	trials.SetLimit(jobs)
	for seed := range seeds {
		trials.Go(func() error {
			t, err := b.newTrial(binary, branches...)
			if err != nil {
				return err
			}
			landed, err := t.squad(slices.Concat([]string{"gate", "--gate=" + flakyCommand(seed)}, branches, flags)...)
			if err == nil && matches(t, landed) {
				count.Add(1)
			}
			return errors.Join(err, os.RemoveAll(filepath.Dir(t.repo)))
		})
	}
	err := trials.Wait()
	return int(count.Load()), err
}
