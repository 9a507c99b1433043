// Package freshclone tests that verified means that a fresh clone passes. It runs
// random plans on random projects, and judges each landing with git and sh alone.
//
// RALPH_SEEDS=N tries N seeds, and -run 'Test.*/^7$' then repeats the seventh.
// To try another build, such as the release, pass -binary.
package freshclone

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/squad"
)

const defaultSeeds = 8

var binary = flag.String("binary", "", "the absolute path of a ralph to test in place of today's")

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

func seeds(t *testing.T) int {
	setting := os.Getenv("RALPH_SEEDS")
	if setting == "" {
		return defaultSeeds
	}
	n, err := strconv.Atoi(setting)
	if err != nil || n < 1 {
		t.Fatalf("RALPH_SEEDS is %q: give a number of seeds", setting)
	}
	return n
}

func TestWhatLandsPassesInAFreshClone(t *testing.T) {
	for seed := 1; seed <= seeds(t); seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(uint64(seed))
			p.runAndJudgeAll(p.create(t))
		})
	}
}

func (p *project) create(t *testing.T) *testkit.Repo {
	config := p.config()
	t.Logf("config:\n%s", config)
	r := testkit.New(t, append(p.files, configFile, config)...)
	r.Config(`on_doubt = "warn"`) // the checks alone must keep red work out
	r.Agent("agent", `sh "$SCRATCH/$RALPH_STEP.sh" && echo Done.`)
	if p.copies {
		r.Write(".env", envFile)
	}
	for _, s := range p.steps {
		r.Write(r.Note(s.id+".sh"), s.script+"\n")
	}
	// The user's checkout has been built in, and has a module of its own.
	r.Sh("sh install.sh; sh build.sh; touch modules/litter")
	return r
}

func (p *project) runAndJudgeAll(r *testkit.Repo, flags ...string) {
	for i, run := range p.rounds {
		p.runAndJudge(r, fmt.Sprintf("plan-%d.md", i+1), run, flags)
	}
}

func (p *project) runAndJudge(r *testkit.Repo, planName string, this round, flags []string) {
	t := r.T
	steps := this.steps
	t.Logf("%s:\n%s", planName, planText(steps))
	r.Write(r.Note(planName), planText(steps))
	if this.commit != nil && !this.during {
		this.commit(r)
	}
	earlier := len(targetHistory(r))

	cmd := r.Command(append([]string{"run", "--json", "--provider=agent", r.Note(planName)}, flags...)...)
	if *binary != "" {
		cmd.Path = *binary
		cmd.Args[0] = *binary
	}
	process := r.Launch(cmd)
	if this.during {
		r.Await("a worker", func() bool { return r.Exists(r.Note("started")) || process.Ended() })
		this.commit(r)
		r.Write(r.Note("committed"), "")
	}
	result := process.Wait()
	t.Logf("exit %d:\n%s", result.Exit, result.Stderr)
	run := result.JSON()

	// The commit that the run began on counts too: a step may have completed there with no change.
	history := targetHistory(r)[earlier-1:]
	for i, commit := range history {
		if i > 0 {
			r.Git("merge-base", "--is-ancestor", history[i-1], commit)
			p.mustPass(r, commit, "", p.gate())
		}
		ancestors := strings.Fields(r.Git("rev-list", commit))
		// No step may undo one that it waits for, so each acceptance binds until the run ends.
		for _, s := range steps {
			status := run.Step(s.id)
			hasLanded := status.Outcome == squad.OutcomeLanded && slices.Contains(ancestors, status.Commit)
			isUnchanged := status.Outcome == squad.OutcomeUnchanged && i == len(history)-1
			if len(s.accept) > 0 && (hasLanded || isUnchanged) {
				p.mustPass(r, commit, s.id, s.accept)
			}
		}
	}
	checkFates(t, run, steps)
}

// targetHistory returns every commit that main has pointed to, oldest first.
func targetHistory(r *testkit.Repo) []string {
	commits := strings.Fields(r.Git("reflog", "--format=%H", "main"))
	slices.Reverse(commits)
	return commits
}

// mustPass is the oracle: it clones the commit, adds the copied files, and runs set-up and then the
// suite, with empty folders for caches and temporary files.
func (p *project) mustPass(r *testkit.Repo, commit, stepID string, suite []string) {
	t := r.T
	home := t.TempDir()
	dir := filepath.Join(home, "repo")
	r.Write(filepath.Join(home, ".cache", "empty"), "")
	r.Git("clone", "--quiet", "--shared", "--no-checkout", "--template=", r.Dir, dir)
	r.Git("-C", dir, "checkout", "--quiet", "-B", "main", commit)
	if p.copies {
		r.Write(filepath.Join(dir, ".env"), envFile)
	}
	for _, command := range slices.Concat(p.setup, suite) {
		cmd := exec.Command("/bin/sh", "-c", command)
		cmd.Dir = dir
		cmd.Env = slices.Concat(r.Env, []string{"RALPH_STEP=" + stepID, "STEADY=yes", "HOME=" + home, "TMPDIR=" + home})
		output, err := cmd.CombinedOutput()
		if err != nil {
			owner := "the gate"
			if stepID != "" {
				owner = fmt.Sprintf("the acceptance of %s", stepID)
			}
			t.Fatalf("%s is red in a fresh clone of %.8s: %s: %v\n%s", owner, commit, command, err, output)
		}
	}
}

// checkFates keeps the test from passing because nothing lands, or because a bad step is not bad.
func checkFates(t *testing.T, run testkit.Run, steps []*step) {
	for i, s := range steps {
		status := run.Step(s.id)
		hasLanded := status.Outcome == squad.OutcomeLanded
		switch {
		case s.fate == lands && !hasLanded:
			t.Fatalf("the good step %s is %s: %s", s.id, status.Outcome, status.Reason)
		case s.fate == heldBack && status.Outcome != squad.OutcomeFailed:
			t.Fatalf("the bad step %s is %s: %s", s.id, status.Outcome, status.Reason)
		case s.fate == races && i > 0 && s.id == steps[i-1].id+"b":
			if !hasLanded && run.Step(steps[i-1].id).Outcome != squad.OutcomeLanded {
				t.Fatalf("neither %s nor its rival has landed: %s", s.id, status.Reason)
			}
		}
	}
}
