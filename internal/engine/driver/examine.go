package driver

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/internal/engine/mergequeue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
)

// examine finds the proof and the doubts of an agent's work that has just passed in a session.
func (d *Driver) examine(
	ctx context.Context, request sched.StartVerify, gate []string, session *check.Session,
) (sched.Findings, *work.Failure, error) {
	s := request.Step
	passed := check.Passed{
		Step:     s,
		Gate:     gate,
		Session:  session,
		Before:   s.Attempt.Base,
		Earlier:  releasedBy(s, request.Complete),
		Branches: attemptBranches(d.ID, s),
		Note:     func(line string) error { return d.Machine.AppendLog(stored.AttemptLog(s), line) },
	}
	// What a branch's authors did to their tests is not the agent's doing.
	if s.Source != "" {
		merged, err := d.Machine.Workers().Merge(ctx, s.Attempt.Base, s.Source)
		if err != nil {
			return sched.Findings{}, nil, err
		}
		passed.Conflicts = merged.Conflicts
		passed.Before, err = d.Repo.Draft(merged.Tree, "Merge "+s.Source, snapshotParents(s)...)
		if err != nil {
			return sched.Findings{}, nil, err
		}
		if err := d.storeProposedFix(s, passed.Before); err != nil {
			return sched.Findings{}, nil, err
		}
	}
	return d.Examiner.Examine(ctx, passed)
}

// storeProposedFix stores what an agent has changed in the merge of a step's branch,
// for a person to read while it is held. The step's diff hides a fix that undoes
// a part of the branch.
func (d *Driver) storeProposedFix(s sched.Step, merge string) error {
	files, err := d.Repo.ChangedPaths(merge, s.Attempt.Snapshot)
	if err != nil || len(files) == 0 {
		return err
	}
	patch, err := d.Repo.Patch(merge, s.Attempt.Snapshot)
	if err != nil {
		return err
	}
	fix := store.Fix{Commit: s.Attempt.Snapshot, Files: files, Diff: d.Machine.Mask(patch.Text)}
	news := "the agent has changed " + text.List(files, 5)
	return d.DB.Write(func(tx *store.Tx) error { return tx.AddFix(stored.Task(d.ID, s), fix, news) })
}

// releasedBy returns the complete steps whose acceptance stops binding when s lands.
// Those that s depends on directly count even if one of its siblings lands first.
func releasedBy(s sched.Step, complete []sched.Step) []sched.Step {
	released := map[string]bool{}
	for _, other := range mergequeue.Binding(complete) {
		released[other.ID] = true
	}
	s.Commit = s.Attempt.Snapshot
	for _, other := range mergequeue.Binding(append(slices.Clone(complete), s)) {
		delete(released, other.ID)
	}
	for _, id := range s.After {
		released[id] = true
	}
	return slices.DeleteFunc(slices.Clone(complete), func(other sched.Step) bool {
		neverBound := other.Done || other.Earlier != nil && other.Earlier.Waived
		return neverBound || !released[other.ID]
	})
}

// attemptBranches returns the branch of each of a step's attempts so far.
func attemptBranches(run string, s sched.Step) []string {
	var branches []string
	latest := s.Attempt.Number
	for number := 1; number <= latest; number++ {
		s.Attempt.Number = number
		branches = append(branches, stored.AttemptBranch(run, s))
	}
	return branches
}
