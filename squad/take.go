package squad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/local"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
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

// Take stops a step's worker, and makes a worktree with the step's work for a
// person. No run touches that worktree. The step waits until Submit, Retry or
// Cancel. Taking it again returns the same worktree. Take starts no work.
func (s *Squad) Take(ctx context.Context, run, step string) (Taken, error) {
	row, taken, err := s.storedStep(run, step)
	if err != nil {
		return Taken{}, err
	}
	details := commandDetails{Details: sched.Details{Folder: s.newFolderFor(row.ID, taken)}}
	command := storedCommand(sched.Take, details.encode(), step)
	if _, err := s.steer(ctx, row.ID, command, s.driveForCommand); err != nil {
		return Taken{}, err
	}
	// The worker's last files have been saved meanwhile.
	row, taken, err = s.storedStep(row.ID, step)
	if err != nil {
		return Taken{}, err
	}
	result := Taken{Run: row.ID, Step: step, Dir: taken.Folder}
	cfg, err := Limits{}.applyTo(&row)
	if err != nil {
		return result, err
	}
	result.Conversation = conversationCommand(cfg, taken.Attempt, result.Dir)
	making, err := lock.Wait(ctx, s.db.NamedLock("take", result.Dir))
	if err != nil {
		return result, err
	}
	defer making.Release()
	if _, err := readTakenRecord(result.Dir); !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	err = s.withEngine(row, func(e *engine) error { return e.makeOwnWorktree(ctx, row, taken, &result) })
	return result, err
}

// takenDir returns the folder of the worktrees that people have taken from a run.
func (s *Squad) takenDir(run string) string { return filepath.Join(s.db.Home(), "taken", run) }

// newFolderFor returns a folder for a step's worktree. One from before the step
// went back to its agent is left as it is, since it lacks the agent's later work.
func (s *Squad) newFolderFor(run string, step sched.Step) string {
	first := filepath.Join(s.takenDir(run), stored.Slug(step))
	folder := first
	for n := 2; ; n++ {
		if _, err := os.Lstat(folder); err != nil {
			return folder
		}
		folder = fmt.Sprintf("%s-take-%d", first, n)
	}
}

// storedStep returns a run and one of its steps, as the store has them.
func (s *Squad) storedStep(run, step string) (store.Run, sched.Step, error) {
	row, err := s.find(run)
	if err != nil {
		return row, sched.Step{}, err
	}
	if _, err := s.findStep(row.ID, step); err != nil {
		return row, sched.Step{}, err
	}
	steps, err := stored.Steps(s.db, row.ID)
	if err != nil {
		return row, sched.Step{}, err
	}
	return row, steps[slices.Index(sched.IDs(steps), step)], nil
}

// withEngine lends an engine with a run's settings to a process that is not its driver.
func (s *Squad) withEngine(run store.Run, use func(*engine) error) error {
	cfg, err := Limits{}.applyTo(&run)
	if err != nil {
		return err
	}
	cfg.Fleet = Fleet{} // a person works on this machine
	e, _, err := s.newEngine(run.ID+"-by-hand", cfg, agentSet{})
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.db.RunDir(e.id))
	return errors.Join(use(e), e.close())
}

// makeOwnWorktree checks out the run's tip with the step's latest work on top.
func (e *engine) makeOwnWorktree(ctx context.Context, run store.Run, s sched.Step, taken *Taken) error {
	// The attempt's branch also has what a stopped worker left, and a person's commits.
	latest, err := e.repo.Branch(stored.AttemptBranch(run.ID, s))
	if err != nil {
		return err
	}
	if latest != "" {
		s.Next.Work = sched.Change{Base: s.Attempt.Base, Snapshot: latest}
	}
	s.Attempt.Base = run.Tip
	s.Run = "" // or a command's work would be left out
	start, err := e.findStartingPoint(ctx, s)
	if err != nil {
		return err
	}
	taken.Conflicts = start.conflicts
	failure, err := e.machine.MakeOwnWorktree(ctx, local.OwnWorktree{
		Dir:    taken.Dir,
		Branch: stored.BranchPrefix(run.ID) + filepath.Base(taken.Dir) + "-by-hand",
		Commit: start.commit,
		Log:    store.MergeLogName,
	})
	if err != nil {
		return err
	}
	if failure != nil {
		taken.SetupFailure = failure.Brief()
	}
	provided, err := e.repo.Untracked(taken.Dir)
	if err != nil {
		return err
	}
	given := sched.Change{Base: run.Tip, Snapshot: start.commit}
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

// Submit sends what the worktree of a taken step holds, committed or not, through
// the same checks and merge queue as any other work. Work that fails goes back to
// the person, and to no agent. Submit returns as Answer does.
func (s *Squad) Submit(ctx context.Context, run, step string) (*Status, error) {
	row, taken, err := s.storedStep(run, step)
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
	work, err := s.commitOwnWorktree(row, taken, record)
	if err != nil {
		return nil, err
	}
	details := commandDetails{Details: sched.Details{Work: work}}
	return s.steer(ctx, row.ID, storedCommand(sched.Submit, details.encode(), step), s.driveForCommand)
}

func (s *Squad) commitOwnWorktree(run store.Run, taken sched.Step, record takenRecord) (sched.PersonsWork, error) {
	cfg, err := Limits{}.applyTo(&run)
	if err != nil {
		return sched.PersonsWork{}, err
	}
	copies, _, err := s.repo.Copies(cfg.Copy)
	if err != nil {
		return sched.PersonsWork{}, err
	}
	isNoWork := func(path string, tracked bool) bool {
		provided := slices.Contains(record.Provided, path) || glob.Match(cfg.Cache, path)
		return provided && !tracked || slices.Contains(copies, path)
	}
	repo, err := s.repo.ForRun(run.ID + "-by-hand")
	if err != nil {
		return sched.PersonsWork{}, err
	}
	commit, err := repo.CommitWorktree(taken.Folder, record.Start.Snapshot, taken.Title, isNoWork)
	if err != nil {
		return sched.PersonsWork{}, fmt.Errorf("read %s: %w", taken.Folder, err)
	}
	return personsWork(repo, record.Start, commit+"^", commit, run.Tip)
}

// personsWork describes the commit in which a person has gone on from some work.
// Their own commits end at lastOwn. They may have merged the run's tip meanwhile.
func personsWork(repo *worktree.Repo, start sched.Change, lastOwn, commit, tip string) (sched.PersonsWork, error) {
	base, err := repo.NewerBase(start.Base, commit, tip)
	if err != nil {
		return sched.PersonsWork{}, err
	}
	author, err := repo.AuthorSince(start.Snapshot, lastOwn)
	return sched.PersonsWork{Change: sched.Change{Base: base, Snapshot: commit}, Author: author}, err
}

// removeAllTaken deletes the worktrees that people have taken from this
// repository's runs for which of is true, but for those of a live one.
func (s *Squad) removeAllTaken(of func(store.Run) bool) error {
	entries, _ := os.ReadDir(s.takenDir("")) // there is no such folder until a step is taken
	for _, entry := range entries {
		run, err := s.db.Run(entry.Name())
		if err != nil || run.Repo != s.repo.Common || !of(run) || s.db.Live(run.ID) {
			continue
		}
		if err := s.removeTaken(run.ID); err != nil {
			return err
		}
	}
	return nil
}

// removeTaken deletes the worktrees that people have taken from a run.
func (s *Squad) removeTaken(run string) error {
	entries, _ := os.ReadDir(s.takenDir(run)) // most runs have no such folder
	for _, entry := range entries {
		if entry.IsDir() {
			if err := s.repo.RemoveWorktree(filepath.Join(s.takenDir(run), entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.takenDir(run))
}
