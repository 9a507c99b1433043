package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/worktree"
)

// runGather is the job of a StartGather. It runs no check, and completes nothing.
func (d *Driver) runGather(ctx context.Context, request sched.StartGather) (sched.Event, error) {
	ended, err := d.gather(ctx, request)
	if ctx.Err() != nil {
		return sched.GatherEnded{Job: request.Job, Interrupted: true}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("gather the steps of %q: %w", request.Whole.Together, err)
	}
	return ended, nil
}

func (d *Driver) gather(ctx context.Context, request sched.StartGather) (sched.GatherEnded, error) {
	ended := sched.GatherEnded{Job: request.Job, Refused: map[string]sched.MergeRefusal{}}
	var err error
	ended.Work, err = d.sectionOnTip(ctx, request)
	if err != nil {
		return ended, err
	}
	for _, s := range request.Members {
		if len(s.Attempt.Files) == 0 {
			continue
		}
		merged, err := d.settler.Merge(ctx, s, ended.Work.Snapshot)
		switch {
		case errors.Is(err, worktree.ErrUnmergeable):
			ended.Refused[s.ID] = sched.MergeRefusal{Failure: &work.Failure{Summary: err.Error()}}
			continue
		case err != nil:
			return ended, err
		case len(merged.Conflicts) > 0:
			ended.Refused[s.ID] = sched.MergeRefusal{Conflicts: merged.Conflicts}
			continue
		}
		ended.Work, err = d.commitSection(request.Whole, merged.Tree, ended.Work.Base)
		if err != nil {
			return ended, err
		}
	}
	return ended, d.Repo.SetBranch(stored.SectionBranch(d.ID, request.Whole), ended.Work.Snapshot)
}

// sectionOnTip returns what a section has gathered so far. If that conflicts with the tip,
// it stays where it is, and the conflict is the whole's to resolve.
func (d *Driver) sectionOnTip(ctx context.Context, request sched.StartGather) (sched.Change, error) {
	section := request.Whole.Section.Change
	if section.Snapshot == section.Base {
		return sched.Change{Base: request.Tip, Snapshot: request.Tip}, nil
	}
	if _, err := d.Repo.Tree(section.Snapshot); err != nil {
		return section, errors.New("the repository no longer has their work: run the plan with --again")
	}
	if section.Base == request.Tip {
		return section, nil
	}
	change := worktree.Change{Base: section.Base, Commit: section.Snapshot}
	merged, err := d.Machine.Workers().Apply(ctx, request.Tip, change)
	if errors.Is(err, worktree.ErrUnmergeable) || len(merged.Conflicts) > 0 {
		return section, nil
	}
	if err != nil {
		return section, err
	}
	return d.commitSection(request.Whole, merged.Tree, request.Tip)
}

func (d *Driver) commitSection(whole sched.Step, tree, base string) (sched.Change, error) {
	message := fmt.Sprintf("The work so far of step %s in run %s", text.Line(whole.ID, 500), d.ID)
	commit, err := d.Repo.Draft(tree, message, base)
	return sched.Change{Base: base, Snapshot: commit}, err
}

// doubtRepair doubts a repair that makes a section pass by taking its work back.
func (d *Driver) doubtRepair(whole sched.Step) ([]sched.Doubt, error) {
	if !whole.Whole || whole.IsUnrepairedWhole() {
		return nil, nil
	}
	gathered, err := d.Repo.ChangedPaths(whole.Section.Base, whole.Section.Snapshot)
	if err != nil {
		return nil, err
	}
	missing, err := d.Repo.ChangedPaths(whole.Section.Snapshot, whole.Attempt.Snapshot)
	takenBack := slices.DeleteFunc(gathered, func(file string) bool {
		return slices.Contains(whole.Attempt.Files, file) || !slices.Contains(missing, file)
	})
	if len(takenBack) == 0 || err != nil {
		return nil, err
	}
	told := "the repair takes back what the section's steps did to " + text.List(takenBack, 5)
	return []sched.Doubt{{Kind: sched.Undid, Text: told}}, nil
}
