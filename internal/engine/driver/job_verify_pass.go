package driver

import (
	"context"
	"maps"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/examine"
	"github.com/ralph-squad/ralph/internal/engine/leak"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/store"
)

// examine finds the proof and the doubts of work that has just passed by itself.
func (v *verification) examine(ctx context.Context, verdict evidence.Verdict) (sched.Findings, error) {
	s := v.snapshot.Step
	var found sched.Findings
	if s.IsAgentsWork() {
		if v.examined == nil {
			examined, err := v.examineAgentsWork(ctx)
			if err != nil {
				return found, err
			}
			v.examined = &examined
		}
		found = sched.Findings{Proof: v.examined.Proof, Doubts: slices.Clone(v.examined.Doubts)}
		fewer, lost, err := v.Examiner.CompareTests(ctx, s, v.request.Gate, verdict)
		if err != nil {
			return found, err
		}
		if lost {
			found.Doubts = append(found.Doubts, fewer)
		}
	}
	if len(v.secrets.Leaks) > 0 {
		found.Doubts = slices.Insert(found.Doubts, 0, v.secrets.Doubt())
	}
	reverted, err := v.findRevert(s)
	if err != nil {
		return found, err
	}
	found.Doubts = append(found.Doubts, reverted...)
	for _, flake := range v.inquiry.Flakes() {
		if flake.Commit == s.Attempt.Snapshot {
			found.Doubts = slices.AppendSeq(found.Doubts, maps.Values(v.Examiner.Flaky(flake, []sched.Step{s})))
		}
	}
	return found, nil
}

// findSecrets looks for secrets in the work, and gives an agent one chance to take them out.
// A command would only write them again.
func (v *verification) findSecrets(ctx context.Context) (err error) {
	s := v.request.Step
	added := leak.Work{Base: s.Attempt.Base, Snapshot: s.Attempt.Snapshot, History: s.Source}
	v.secrets, err = leak.Find(ctx, v.Repo, v.Machine.Secrets(), added)
	// The members of a section have had their chance.
	mayTakeOut := s.IsAgentsWork() && !s.Next.ToldOfSecret && !s.IsUnrepairedWhole()
	if len(v.secrets.Leaks) > 0 && !v.secrets.InHistory && mayTakeOut {
		v.ended.Failure = v.secrets.Failure()
		v.ended.HasSecret = true
	}
	return err
}

func (v *verification) examineAgentsWork(ctx context.Context) (sched.Findings, error) {
	s := v.request.Step
	passed := examine.Passed{
		Step:     s,
		Inquiry:  v.inquiry,
		Before:   s.Attempt.Base,
		Branches: attemptBranches(v.ID, s),
		Note:     func(line string) error { return v.Machine.AppendLog(stored.AttemptLog(s), line) },
	}
	if !v.gateIsRedBelow {
		passed.Gate = v.request.Gate
	}
	if s.Whole {
		steps, err := stored.Steps(v.DB, v.ID)
		if err != nil {
			return sched.Findings{}, err
		}
		passed.Members = slices.DeleteFunc(steps, func(m sched.Step) bool { return m.Together != s.Together })
	}
	// What a branch's authors did to their tests is not the agent's doing.
	if s.Kind() == sched.BranchStep {
		merged, err := v.Machine.Workers().Merge(ctx, s.Attempt.Base, s.Source)
		if err != nil {
			return sched.Findings{}, err
		}
		passed.Conflicts = merged.Conflicts
		passed.Before, err = v.Repo.Draft(merged.Tree, "Merge "+s.Source, snapshotParents(s)...)
		if err != nil {
			return sched.Findings{}, err
		}
		if err := v.storeProposedFix(s, passed.Before); err != nil {
			return sched.Findings{}, err
		}
	}
	found, err := v.Examiner.Examine(ctx, passed)
	if err != nil {
		return found, err
	}
	takenBack, err := v.doubtRepair(s)
	found.Doubts = append(found.Doubts, takenBack...)
	return found, err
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
