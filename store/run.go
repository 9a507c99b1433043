package store

import (
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// RunState says how a run ended, or that it has not.
type RunState string

// The states of a run. A run that is stored as running, but for which Store.Live
// is false, has crashed. It counts as interrupted.
const (
	RunRunning     RunState = "running"
	RunFinished    RunState = "finished"
	RunFailed      RunState = "failed"
	RunWaiting     RunState = "waiting"
	RunInterrupted RunState = "interrupted"
	RunCanceled    RunState = "canceled"
	// RunReplaced means that a later run of the same plan has taken its work over.
	RunReplaced RunState = "replaced"
	// RunStarting means that the run has not begun: its base is being checked or, if
	// it is not live, that check has refused it.
	RunStarting RunState = "starting"
)

// Run is one run of a plan.
type Run struct {
	ID string
	// Repo is the repository's common git folder.
	Repo string
	// Worktree is git's name for the worktree that the run was started in, or empty if that is not known.
	Worktree string
	// Source says where the plan came from. Runs of the same plan have the same Source.
	Source string
	Title  string
	// Target is the branch to land on.
	Target string
	// Branch is the run's own branch, on which verified steps are merged.
	Branch string
	// Base is the commit that the run started from.
	Base string
	// Tip is the last commit that passed the merged checks.
	Tip string
	// Landed is the commit of the target that Tip is built on.
	Landed string
	// Landing is the commit that the target is being moved to, if any.
	Landing string
	// Red holds the gate commands that failed on Base and have not passed since.
	Red []string
	// WhyNotLanded says what keeps work off the target, if anything does, and Block is the kind of that.
	WhyNotLanded string
	Block        string
	// LastChecked is the latest Tip on which every step's acceptance has run.
	LastChecked string
	State       RunState
	// Config is the run's settings as JSON.
	Config  string
	Created time.Time
	Ended   time.Time
	// Pruned is set once the run's logs and history have been removed.
	Pruned bool
}

const selectRuns = "SELECT " + runColumns + " FROM runs"

const hasBegun = "(state != 'starting')"

const runColumns = "id, repo, source, title, target, branch, base, created, " +
	"tip, landed, landing, red, hold, state, config, ended, pruned, block, last_checked, worktree"

func (r *Run) fields() []any {
	return []any{&r.ID, &r.Repo, &r.Source, &r.Title, &r.Target, &r.Branch, &r.Base, database.Time(&r.Created),
		&r.Tip, &r.Landed, &r.Landing, database.Strings(&r.Red), &r.WhyNotLanded,
		&r.State, &r.Config, database.Time(&r.Ended), &r.Pruned, &r.Block, &r.LastChecked, &r.Worktree}
}

// CreateRun stores a new run with its plan, as JSON, and its tasks.
func (t *Tx) CreateRun(run Run, plan string, tasks []Task) error {
	if err := t.tx().Insert("runs", runColumns, run.fields()...); err != nil {
		return err
	}
	if err := t.tx().Insert("plans", "run, plan", run.ID, plan); err != nil {
		return err
	}
	for position, task := range tasks {
		if err := t.addTask(run.ID, position, task); err != nil {
			return err
		}
	}
	return nil
}

// ExtendRun adds tasks to a run, from the position first on, and replaces its plan.
func (t *Tx) ExtendRun(run, plan string, first int, tasks []Task) error {
	for i, task := range tasks {
		if err := t.addTask(run, first+i, task); err != nil {
			return err
		}
	}
	return t.tx().Exec("UPDATE plans SET plan = ? WHERE run = ?", plan, run)
}

// SaveRun stores the fields of a run that change: Tip, Landed, Landing, Red,
// WhyNotLanded, Block, LastChecked, State, Config and Ended.
func (t *Tx) SaveRun(run Run) error {
	const query = `UPDATE runs SET tip = ?, landed = ?, landing = ?, red = ?, hold = ?, state = ?,
		config = ?, ended = ?, block = ?, last_checked = ? WHERE id = ?`
	return t.tx().Exec(query, run.Tip, run.Landed, run.Landing, database.Strings(&run.Red), run.WhyNotLanded, run.State,
		run.Config, database.Time(&run.Ended), run.Block, run.LastChecked, run.ID)
}

// IsOf reports whether a run counts as a worktree's. An empty name, on either side, matches all.
func (r Run) IsOf(worktree string) bool {
	return worktree == "" || r.Worktree == "" || r.Worktree == worktree
}

// Run returns the run with exactly this id, if it has begun.
func (s *Store) Run(id string) (Run, error) {
	return database.One(s.db(), (*Run).fields, selectRuns+" WHERE id = ? AND "+hasBegun, id)
}

// Plan returns the plan that a run started with, as JSON.
func (s *Store) Plan(run string) (string, error) {
	return database.Value[string](s.db(), "SELECT plan FROM plans WHERE run = ?", run)
}

// Unfinished reports whether the run is going, or may be resumed.
func (r Run) Unfinished() bool {
	return r.State == RunRunning || r.State == RunInterrupted || r.State == RunWaiting
}
