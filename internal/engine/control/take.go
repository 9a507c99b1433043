package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/local"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Taken is the worktree of a person who has taken a step.
type Taken struct {
	Run  string `json:"run"`
	Step string `json:"step"`
	Dir  string `json:"dir"`
	// Conflicts holds the files in which the step's work conflicts with what has landed.
	Conflicts []string `json:"conflicts,omitempty"`
	// SetupFailure says how set-up failed there, if it did.
	SetupFailure string `json:"setup_failure,omitempty"`
	// Conversation is a shell command that opens the agent's own conversation about
	// the step. It is empty if there is none.
	Conversation string `json:"conversation,omitempty"`
}

// takenRecord is kept beside a person's worktree, from the moment that it is whole.
type takenRecord struct {
	// Start is the step's work as the person got it.
	Start sched.Change `json:"start"`
	// Provided holds the files that were there from the start and are no work:
	// copies, and what set-up made.
	Provided []string `json:"provided,omitempty"`
}

// Take makes a person the worker of a step.
func (c *Control) Take(ctx context.Context, run, step string) (Taken, error) {
	row, taken, err := c.storedStep(run, step)
	if err != nil {
		return Taken{}, err
	}
	details := stored.CommandDetails{Details: sched.Details{Folder: c.newFolderFor(row.ID, taken)}}
	command := stored.Command(sched.Take, details.Encode(), step)
	if _, err := c.steer(ctx, row.ID, command, c.driveForCommand); err != nil {
		return Taken{}, err
	}
	// The worker's last files have been saved meanwhile.
	row, taken, err = c.storedStep(row.ID, step)
	if err != nil {
		return Taken{}, err
	}
	result := Taken{Run: row.ID, Step: step, Dir: taken.Folder}
	cfg, err := stored.Config(row)
	if err != nil {
		return result, err
	}
	result.Conversation = conversationCommand(cfg, taken.Attempt, result.Dir)
	making, err := lock.Wait(ctx, c.DB.NamedLock("take", result.Dir))
	if err != nil {
		return result, err
	}
	defer making.Release()
	if _, err := readTakenRecord(result.Dir); !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	row.Tip, err = c.startOf(row, taken)
	if err != nil {
		return result, err
	}
	err = c.withEngine(row, func(e *driver.Engine) error { return makeOwnWorktree(ctx, e, row, taken, &result) })
	return result, err
}

// startOf returns the commit that work on a step starts from: the run's tip, or what its section has gathered.
func (c *Control) startOf(run store.Run, s sched.Step) (string, error) {
	if !s.IsMember() {
		return run.Tip, nil
	}
	steps, err := stored.Steps(c.DB, run.ID)
	if err != nil {
		return "", err
	}
	return cmp.Or(sched.WholeOf(steps, s.Together).Section.Snapshot, run.Tip), nil
}

// newFolderFor returns a folder for a step's worktree. One from before the step
// went back to its agent is left as it is, since it lacks the agent's later work.
func (c *Control) newFolderFor(run string, step sched.Step) string {
	first := filepath.Join(c.DB.TakenDir(run), stored.Slug(step))
	folder := first
	for n := 2; ; n++ {
		if _, err := os.Lstat(folder); err != nil {
			return folder
		}
		folder = fmt.Sprintf("%s-take-%d", first, n)
	}
}

// storedStep returns a run and one of its steps, as the store has them.
func (c *Control) storedStep(run, step string) (store.Run, sched.Step, error) {
	row, err := c.Find(run)
	if err != nil {
		return row, sched.Step{}, err
	}
	if _, err := c.FindStep(row.ID, step); err != nil {
		return row, sched.Step{}, err
	}
	steps, err := stored.Steps(c.DB, row.ID)
	if err != nil {
		return row, sched.Step{}, err
	}
	return row, steps[slices.Index(sched.IDs(steps), step)], nil
}

// withEngine lends an engine with a run's settings to a process that is not its driver.
func (c *Control) withEngine(run store.Run, use func(*driver.Engine) error) error {
	cfg, err := stored.Config(run)
	if err != nil {
		return err
	}
	cfg.Fleet = config.Fleet{} // a person works on this machine
	e, _, err := c.NewEngine(run.ID+"-by-hand", cfg, driver.Agents{})
	if err != nil {
		return err
	}
	defer os.RemoveAll(c.DB.RunDir(e.ID))
	return errors.Join(use(e), e.Close())
}

// makeOwnWorktree checks out the run's tip with the step's latest work on top.
func makeOwnWorktree(ctx context.Context, e *driver.Engine, run store.Run, s sched.Step, taken *Taken) error {
	// The attempt's branch also has what a stopped worker left, and a person's commits.
	latest, err := e.Repo.Branch(stored.AttemptBranch(run.ID, s))
	if err != nil {
		return err
	}
	if latest != "" {
		s.Next.Work = sched.Change{Base: s.Attempt.Base, Snapshot: latest}
	}
	s.Attempt.Base = run.Tip
	s.Run = "" // or a command's work would be left out
	start, err := e.FindStartingPoint(ctx, s)
	if err != nil {
		return err
	}
	taken.Conflicts = start.Conflicts
	failure, err := e.Machine.MakeOwnWorktree(ctx, local.OwnWorktree{
		Dir:    taken.Dir,
		Branch: stored.BranchPrefix(run.ID) + filepath.Base(taken.Dir) + "-by-hand",
		Commit: start.Commit,
		Log:    store.MergeLogName,
	})
	if err != nil {
		return err
	}
	if failure != nil {
		taken.SetupFailure = failure.Brief()
	}
	provided, err := e.Repo.Untracked(taken.Dir)
	if err != nil {
		return err
	}
	given := sched.Change{Base: run.Tip, Snapshot: start.Commit}
	record, err := json.Marshal(takenRecord{Start: given, Provided: provided})
	if err != nil {
		return err
	}
	if err := os.WriteFile(taken.Dir+".json.new", record, 0o600); err != nil {
		return err
	}
	return os.Rename(taken.Dir+".json.new", taken.Dir+".json")
}

// readTakenRecord returns fs.ErrNotExist unless there is a whole worktree at dir.
func readTakenRecord(dir string) (takenRecord, error) {
	var record takenRecord
	if _, err := os.Stat(dir); err != nil {
		return record, err
	}
	encoded, err := os.ReadFile(dir + ".json")
	if err != nil {
		return record, err
	}
	return record, json.Unmarshal(encoded, &record)
}

// Submit sends what a person's worktree holds to the checks.
func (c *Control) Submit(ctx context.Context, run, step string) (*Result, error) {
	row, taken, err := c.storedStep(run, step)
	if err != nil {
		return nil, err
	}
	record, err := readTakenRecord(taken.Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, marked(ErrRefused, fmt.Errorf(
			"step %s has no worktree of yours: make one with `ralph squad take %s`", step, text.Quote(step)))
	}
	if err != nil {
		return nil, err
	}
	work, err := c.commitOwnWorktree(row, taken, record)
	if err != nil {
		return nil, err
	}
	details := stored.CommandDetails{Details: sched.Details{Work: work}}
	return c.steer(ctx, row.ID, stored.Command(sched.Submit, details.Encode(), step), c.driveForCommand)
}

func (c *Control) commitOwnWorktree(run store.Run, taken sched.Step, record takenRecord) (sched.PersonsWork, error) {
	cfg, err := stored.Config(run)
	if err != nil {
		return sched.PersonsWork{}, err
	}
	copies, _, err := c.Repo.Copies(cfg.Copy)
	if err != nil {
		return sched.PersonsWork{}, err
	}
	given := worktree.Provided{Base: record.Start.Snapshot, Copies: copies, Cache: cfg.Cache, Made: record.Provided}
	repo, err := c.Repo.ForRun(run.ID + "-by-hand")
	if err != nil {
		return sched.PersonsWork{}, err
	}
	commit, err := repo.CommitWorktree(taken.Folder, taken.Title, given)
	if err != nil {
		return sched.PersonsWork{}, fmt.Errorf("read %s: %w", taken.Folder, err)
	}
	return driver.PersonsWork(repo, record.Start, commit+"^", commit, run.Tip)
}
