package store

import (
	"time"

	"github.com/ralph-squad/ralph/internal/database"
)

// This file stores what a repository's checks have done, from run to
// run: which commands have flaked, and on which commits the gate has passed.

// FlakyFor is how long a command counts as flaky after it has flaked.
const FlakyFor = 30 * 24 * time.Hour

// Flake is a command that failed and then passed on one commit.
type Flake struct {
	// Step is the step whose work was being checked. It is empty for the base, and
	// for a tree with the new work of several steps.
	Step    string
	Command string
	Commit  string
	// First is set, on reading, if the command had never flaked in the repository.
	First bool
}

// FlakyCommand sums up the recent flakes of one command.
type FlakyCommand struct {
	Command string
	Flakes  int
	Latest  time.Time
}

// History is the history of one repository, as one run adds to it.
type History struct {
	DB *Store
	// Repo is the repository's common git folder.
	Repo string
	Run  string
	// Settings identifies all that a pass of the gate depends on, besides the commit.
	Settings string
}

func (h History) exec(query string, args ...any) error {
	return h.DB.Write(func(tx *Tx) error { return tx.tx().Exec(query, args...) })
}

// AddFlake stores a flake of the run.
func (h History) AddFlake(f Flake) error {
	const query = "INSERT INTO flakes (repo, run, task, command, checked, seen) VALUES (?, ?, ?, ?, ?, ?)"
	return h.exec(query, h.Repo, h.Run, f.Step, f.Command, f.Commit, database.Time(new(time.Now())))
}

// Flakes returns the run's flakes, oldest first.
func (h History) Flakes() ([]Flake, error) {
	const query = `SELECT task, command, checked,
		NOT EXISTS (SELECT 1 FROM flakes AS o WHERE o.repo = f.repo AND o.command = f.command AND o.seq < f.seq)
		FROM flakes AS f WHERE run = ? ORDER BY seq`
	fields := func(f *Flake) []any { return []any{&f.Step, &f.Command, &f.Commit, &f.First} }
	return database.List(h.DB.db(), fields, query, h.Run)
}

// FlakyCommands returns the commands that count as flaky, the worst first.
func (h History) FlakyCommands() ([]FlakyCommand, error) {
	const query = `SELECT command, count(*), max(seen) FROM flakes WHERE repo = ? AND seen > ?
		GROUP BY command ORDER BY count(*) DESC, command`
	fields := func(c *FlakyCommand) []any { return []any{&c.Command, &c.Flakes, database.Time(&c.Latest)} }
	since := time.Now().Add(-FlakyFor)
	return database.List(h.DB.db(), fields, query, h.Repo, database.Time(&since))
}

// AddPass stores that the whole gate has passed on a commit in the clean room.
func (h History) AddPass(commit string) error {
	const query = "INSERT OR IGNORE INTO gate_passes (repo, checked, settings) VALUES (?, ?, ?)"
	return h.exec(query, h.Repo, commit, h.Settings)
}

// HasPass reports whether AddPass has been called for a commit under the same settings.
func (h History) HasPass(commit string) (bool, error) {
	const query = "SELECT 1 FROM gate_passes WHERE repo = ? AND checked = ? AND settings = ?"
	return database.Exists(h.DB.db(), query, h.Repo, commit, h.Settings)
}
