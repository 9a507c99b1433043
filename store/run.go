package store

import "time"

// RunState says how a run ended, or that it has not.
type RunState string

// The states of a run. One that is stored as running but is not Live has
// crashed, and counts as interrupted.
const (
	RunRunning     RunState = "running"
	RunFinished    RunState = "finished"
	RunFailed      RunState = "failed"
	RunWaiting     RunState = "waiting"
	RunInterrupted RunState = "interrupted"
	RunCanceled    RunState = "canceled"
	// RunReplaced means that a later run of the same plan has taken its work over.
	RunReplaced RunState = "replaced"
)

// Run is one run of a plan.
type Run struct {
	ID string
	// Repo is the repository's common git folder.
	Repo string
	// Source says where the plan came from, and links runs of the same plan.
	Source string
	Title  string
	// Target is the branch to land on, and Branch the run's own.
	Target, Branch string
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
	// Hold says why Tip has not landed.
	Hold  string
	State RunState
	// Config is the run's settings as JSON.
	Config         string
	Created, Ended time.Time
}

const runColumns = "id, repo, source, title, target, branch, base, created, " +
	"tip, landed, landing, red, hold, state, config, ended"

func (r *Run) fields() []any {
	return []any{&r.ID, &r.Repo, &r.Source, &r.Title, &r.Target, &r.Branch, &r.Base, stamp{&r.Created},
		&r.Tip, &r.Landed, &r.Landing, words{&r.Red}, &r.Hold, &r.State, &r.Config, stamp{&r.Ended}}
}

// CreateRun stores a new run with its plan, as JSON, and its tasks.
func (t *Tx) CreateRun(run Run, plan string, tasks []Task) error {
	if _, err := t.exec("INSERT INTO runs ("+runColumns+") VALUES ("+marks(len(run.fields()))+")", run.fields()...); err != nil {
		return err
	}
	if _, err := t.exec("INSERT INTO plans (run, plan) VALUES (?, ?)", run.ID, plan); err != nil {
		return err
	}
	for position, task := range tasks {
		if err := t.addTask(run.ID, position, task); err != nil {
			return err
		}
	}
	return nil
}

// SaveRun stores the parts of a run that change.
func (t *Tx) SaveRun(run Run) error {
	_, err := t.exec(`UPDATE runs SET tip = ?, landed = ?, landing = ?, red = ?, hold = ?, state = ?,
		config = ?, ended = ? WHERE id = ?`,
		run.Tip, run.Landed, run.Landing, words{&run.Red}, run.Hold, run.State, run.Config, stamp{&run.Ended}, run.ID)
	return err
}

// Run returns the run with exactly this id.
func (s *Store) Run(id string) (Run, error) {
	return one(s, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE id = ?", id)
}

// LatestRun returns the newest run of a repository.
func (s *Store) LatestRun(repo string) (Run, error) {
	return one(s, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE repo = ? ORDER BY seq DESC LIMIT 1", repo)
}

// Runs returns the runs of a repository, newest first.
func (s *Store) Runs(repo string) ([]Run, error) {
	return list(s, (*Run).fields, "SELECT "+runColumns+" FROM runs WHERE repo = ? ORDER BY seq DESC", repo)
}

// Plan returns the plan that a run started with, as JSON.
func (s *Store) Plan(run string) (string, error) {
	return one(s, func(plan *string) []any { return []any{plan} }, "SELECT plan FROM plans WHERE run = ?", run)
}
