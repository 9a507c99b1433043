// Package worktree is all of Ralph's git: a pool of worktrees, snapshots of what
// a worker left in one, diffs, merges, and landing on the user's branch. It knows
// nothing of plans, agents or the store. It needs git 2.38 or newer on PATH.
//
// Commits and trees are passed as full hashes. Branches are passed by their short
// names, such as "main". Paths use slashes and start at the top of the repository.
// No hook ever runs, and git never prompts.
//
// # Opening a repository
//
// [Open] returns a [Repo], which is enough for reading: see Repo.Branch,
// Repo.ChangedPaths and [Repo.Patch]. Before writing, call [Repo.ForRun], which
// reads the user's settings, and then Repo.CheckCommitting.
//
// # Running a worker
//
// A [Pool] leases worktrees, which it calls slots. They lie outside the user's
// checkout and are recycled, so that a lease costs only the size of the change.
// [Provisioning] says what a slot holds besides its commit. With errors left out:
//
//	pool := repo.Pool(stateDir, worktree.Provisioning{})
//	defer pool.Close()
//
//	slot, _ := pool.Acquire(ctx, base, 0)
//	defer slot.Release()
//	slot.Reset(ctx, base)
//	slot.Assign(worktree.Assignment{Run: run, Branch: "work/1", Message: "Work", Parents: []string{base}})
//	runWorker(slot.Use().Dir)
//	snapshot, _ := slot.Snapshot()
//
// Call Slot.Use before every command, or the slot may overlook what the command
// changes. Slot.Snapshot commits the files as they are, whatever the worker did
// with git.
//
// # Running checks
//
// [Repo.CleanRoom] hands out fresh clones, which are never given to a worker. Call
// a [Clone]'s Reset before each suite. If another suite is to follow, call Mark
// before this one to hide what it makes, or Keep after it to pass that on.
//
// # Merging and landing
//
// Pool.Merge and Pool.Apply return a tree, and Repo.Commit makes a commit of
// it. [Repo.Land] moves a branch forward to that commit. Where the branch is checked
// out it updates the files too, or returns a [BlockedError] if the user's work is
// in the way. [Repo.Trace] finds landed work again after the user has rebased,
// squashed or reverted it.
//
// # After a crash
//
// The process may be killed at any point without loss of work. Its successor calls
// Repo.AwaitOrphans to let stray git commands end, Repo.UnlockBranches to remove
// their locks, Pool.Rescue to save what the workers left, and [Repo.RepairLanding]
// if a landing was under way.
//
// # Concurrency
//
// A Repo and a Pool are safe for concurrent use, and several processes may share
// a pool's folder. A Slot has one user at a time.
//
// # Inside
//
// This package is only a front. Each package under internal has one job, and imports
// only those above it here:
//
//	disk, gitcmd, objects              files, running git, reading objects
//	manifest, watch                    finding what has changed
//	repo                               refs, commits and trees
//	exchange, history, patch, land     a repository as a whole
//	lease                              numbers, locks and ports
//	checkout, linked                   a folder's files; a worktree's git state
//	merge, snapshot                    making commits
//	pool                               the workers' slots
//	rewind, clone                      the clean room
package worktree
