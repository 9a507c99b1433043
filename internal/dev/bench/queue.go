package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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

// build is a ralph binary.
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
		{"branches", b.goodBranches}, {"agents", b.goodAgents}, {"half", b.halfBreak},
		{"culprit", b.oneCulprit}, {"command", b.breakingCommand}, {"dependencies", b.dependencies},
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

func (b *bench) dependencies() error {
	fmt.Println("Six steps that each add a dependency, and so rewrite one lock file")
	const lock = "ls | grep ^dep | xargs >list"
	ours, err := b.compare("agent calls", func(binary build) (int, error) {
		t, err := b.newTrial(binary)
		if err != nil {
			return 0, err
		}
		keys := fmt.Sprintf(`regenerate = [{paths = ["list"], run = %q}]`, lock)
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
