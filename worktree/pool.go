package worktree

import (
	"errors"

	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/clone"
	"github.com/ralph-squad/ralph/worktree/internal/lease"
	"github.com/ralph-squad/ralph/worktree/internal/merge"
	"github.com/ralph-squad/ralph/worktree/internal/pool"
)

// Where commands run.
type (
	// Workplace is a Slot or a Clone.
	Workplace = lease.Workplace
	// Place is what a command needs in order to run in a Workplace.
	Place = lease.Place

	// Slot is a worker's worktree.
	Slot = pool.Slot
	// Provisioning is what a Slot holds besides its commit.
	Provisioning = pool.Provisioning

	// CleanRoom hands out clones.
	CleanRoom = clone.Pool
	// Clone is a fresh clone of the repository, in which a check counts.
	Clone = clone.Clone
	// CloneSettings says what a Clone holds besides its commit.
	CloneSettings = clone.Settings

	// RefusedError says that git cannot check a commit out.
	RefusedError = checkout.RefusedError
)

// Pool hands out the workers' slots, and merges commits in them.
type Pool struct {
	*pool.Pool
	merge.Merger
}

// Pool returns the repository's pool under the state folder home.
func (r *Repo) Pool(home string, f Provisioning) *Pool {
	slots := pool.New(r.Repo, lease.HomeOf(r.Repo, home), f)
	return &Pool{Pool: slots, Merger: merge.New(r.Repo, slots.Lend)}
}

// CleanRoom returns the repository's clean room under the state folder home.
func (r *Repo) CleanRoom(home string, settings CloneSettings) *CleanRoom {
	return clone.New(r.Repo, lease.HomeOf(r.Repo, home), settings)
}

// Relink mends the worktrees under a state folder after the repository has moved from its former
// git folder. A person's stay. The pool is removed, once any work in it has been saved.
func (r *Repo) Relink(home, former string) error {
	// Git fails for any worktree that it cannot mend, such as one of the user's that is gone.
	_, _ = r.GitIn(r.UserDir(), "worktree", "repair")
	formerHome := lease.HomeAt(former, home)
	_, slotsErr := pool.New(r.Repo, formerHome, Provisioning{}).Remove()
	_, clonesErr := clone.New(r.Repo, formerHome, CloneSettings{}).Remove()
	return errors.Join(slotsErr, clonesErr)
}

// RemoveUnused deletes the slots and clones that no process is using, after saving any
// work in them. It returns how many there were.
func (r *Repo) RemoveUnused(home string) (int, error) {
	slots, slotsErr := r.Pool(home, Provisioning{}).Remove()
	clones, clonesErr := r.CleanRoom(home, CloneSettings{}).Remove()
	return slots + clones, errors.Join(slotsErr, clonesErr)
}
