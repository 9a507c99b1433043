package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/mending"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// runGather is the job of a StartGather. It runs only the checkers of steps that mend findings.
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

func (d *Driver) gather(ctx context.Context, request sched.StartGather) (ended sched.GatherEnded, err error) {
	ended = sched.GatherEnded{Job: request.Job, Refused: map[string]sched.MergeRefusal{}}
	section, err := d.sectionOnTip(ctx, request)
	if err != nil {
		return ended, err
	}
	stack := mending.Stack{
		Inquiry: d.Checks.NewInquiry(store.StageMerge, store.MergeLogName, 0),
		Base:    section.Snapshot,
		Done:    sched.Pointers(request.HandedIn),
		AtOnce:  d.Config.MaxCleanRoomChecks(),
	}
	defer func() { err = errors.Join(err, d.storeChecks(stack.Inquiry.TakeResults())) }()
	for unsteady := 0; ; {
		ended.Work = section
		stack.Layers, err = d.stackMembers(ctx, request, &ended)
		if err != nil {
			return ended, err
		}
		verdict, err := stack.Judge(ctx)
		if err != nil {
			return ended, err
		}
		if verdict.Passes() {
			break
		}
		for id, failure := range verdict.Refused {
			ended.Refused[id] = sched.MergeRefusal{Failure: failure}
		}
		if verdict.Block.Kind == queue.Unsteady && unsteady < queue.MaxRounds {
			unsteady++
		} else if verdict.Block.IsSet() {
			for _, l := range stack.Layers {
				ended.Refused[l.Step.ID] = sched.MergeRefusal{Block: verdict.Block}
			}
		}
	}
	if err := stack.Count(ctx, request.Job, d.send); err != nil {
		return ended, err
	}
	return ended, d.Repo.SetBranch(stored.SectionBranch(d.ID, request.Whole), ended.Work.Snapshot)
}

// stackMembers adds to a section's work that of each member which has not been refused.
func (d *Driver) stackMembers(
	ctx context.Context, request sched.StartGather, ended *sched.GatherEnded,
) (layers []mending.Layer, _ error) {
	for _, s := range sched.Pointers(request.Members) {
		if _, refused := ended.Refused[s.ID]; refused {
			continue
		}
		if len(s.Attempt.Files) == 0 {
			layers = append(layers, mending.Layer{Step: s, Commit: ended.Work.Snapshot})
			continue
		}
		merged, err := d.settler.Merge(ctx, *s, ended.Work.Snapshot)
		switch {
		case errors.Is(err, worktree.ErrUnmergeable):
			ended.Refused[s.ID] = sched.MergeRefusal{Failure: &work.Failure{Summary: err.Error()}}
			continue
		case err != nil:
			return nil, err
		case len(merged.Conflicts) > 0:
			ended.Refused[s.ID] = sched.MergeRefusal{Conflicts: merged.Conflicts}
			continue
		}
		ended.Work, err = d.commitSection(request.Whole, merged.Tree, ended.Work.Base)
		if err != nil {
			return nil, err
		}
		layers = append(layers, mending.Layer{Step: s, Commit: ended.Work.Snapshot})
	}
	return layers, nil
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
