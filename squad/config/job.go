package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/squad/plan"
)

// Job is a plan to run.
type Job struct {
	Plan   *plan.Plan
	Config Config
	// Source names the plan. Runs of the same Source and target build on each
	// other: a step that has landed does not run again. An absolute path in the
	// repository is also protected. Empty links the run to no other.
	Source string
	// Again runs every step, whatever earlier runs have done.
	Again bool
	// Redo holds the ids of steps to run whatever earlier runs have done, such
	// as one that was reverted.
	Redo []string
	// Outdated, if set, is asked of each step that an earlier run has done, with
	// the files that have changed on the target since. True runs the step again.
	Outdated func(step plan.Step, changed []string) bool
	// ID, if set, is the new run's id: letters, digits and "-".
	ID string
	// Pinned holds the commit to merge for a step's Branch, by the step's id. Without
	// one, the branch is taken as it is when the run begins.
	Pinned map[string]string
	// Worktree is the worktree whose run this is: "main-worktree" or "worktrees/NAME".
	// Empty means the one that the Squad was opened in.
	Worktree string
}

var validRunID = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9-]{0,79})?$`)

// Validate reports why the job could not run in any repository. Run calls it.
func (job Job) Validate() error {
	if job.Plan == nil {
		return errors.New("the job has no plan")
	}
	if !validRunID.MatchString(job.ID) {
		return fmt.Errorf("%q cannot be a run's id: use at most 80 letters, digits and dashes", job.ID)
	}
	if err := job.Plan.Validate(); err != nil {
		return err
	}
	if err := job.Config.Validate(); err != nil {
		return err
	}
	var ids, judged []string
	for _, step := range job.Plan.Steps {
		ids = append(ids, step.ID)
		if !step.Done && !step.Whole && job.Config.Judges(step) {
			judged = append(judged, step.ID)
		}
	}
	for _, id := range job.Redo {
		if !slices.Contains(ids, id) {
			return fmt.Errorf("--redo: the plan has no step %q: its steps are %s", id, text.List(ids, 10))
		}
	}
	if job.Config.Strict && len(judged) > 0 {
		return fmt.Errorf("--strict refuses judgment-only steps, and nothing checks %s: "+
			"give each an `accept:` or an `accept-file:`", text.List(judged, 10))
	}
	return nil
}

// Judges reports whether nothing can verify a step under these settings, so that only
// its worker's account speaks for it.
func (c Config) Judges(step plan.Step) bool {
	return sched.Judged(step, c.WholeGate())
}

// Gaps returns a warning if nothing would check any of the open steps under these settings.
func (c Config) Gaps(steps []plan.Step) []string {
	return sched.Gaps(steps, c.WholeGate())
}
