package squad

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// undoID starts the id of each step that Undo adds.
const undoID = "undo"

// Undo reverts steps that a run has completed or, with none named, all of them.
// It adds a step to the run whose work is the revert, and which goes through the
// same checks and merge queue as any other. The reverted steps then count as not
// done: the next run of the plan does them again.
//
// Undo returns as Answer does, but on a stopped run it starts no other work.
func (s *Squad) Undo(ctx context.Context, run string, steps ...string) (*Status, error) {
	row, err := s.find(run)
	if err != nil {
		return nil, err
	}
	for _, id := range steps {
		if _, err := s.findStep(row.ID, id); err != nil {
			return nil, err
		}
	}
	all, err := stored.Steps(s.db, row.ID)
	if err != nil {
		return nil, err
	}
	u := undoing{run: row, all: all}
	if err := u.choose(steps); err != nil {
		return nil, marked(ErrRefused, err)
	}
	var revert sched.Change
	err = s.withEngine(row, func(e *engine) (err error) {
		revert, err = u.revert(ctx, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	details := commandDetails{Steps: []plan.Step{u.step()}, Undoes: sched.IDs(u.chosen)}
	details.Work.Change = revert
	return s.steer(ctx, row.ID, storedCommand(sched.Undo, details.encode()), s.driveForCommand)
}

// undoing is one call of Undo.
type undoing struct {
	run store.Run
	all []sched.Step
	// chosen holds the steps to revert, newest first.
	chosen []sched.Step
}

func (u *undoing) choose(ids []string) error {
	undone := map[string]bool{}
	for _, s := range u.all {
		for _, id := range s.Undoes {
			undone[id] = undone[id] || s.Stage.Complete()
		}
	}
	for _, s := range slices.Backward(u.all) {
		named := slices.Contains(ids, s.ID)
		hasCommit := s.Stage.Complete() && s.Commit != "" && len(s.Undoes) == 0
		switch {
		case named && !hasCommit:
			return fmt.Errorf("in run %s, step %s has landed nothing that could be undone", u.run.ID, s.ID)
		case named && undone[s.ID]:
			return fmt.Errorf("in run %s, step %s has been undone already", u.run.ID, s.ID)
		case named, len(ids) == 0 && hasCommit && !undone[s.ID] && !s.DoneBefore():
			u.chosen = append(u.chosen, s)
		}
	}
	if len(u.chosen) == 0 {
		return fmt.Errorf("run %s has landed nothing that could be undone", u.run.ID)
	}
	// Steps that landed together are stacked in plan order, which is reversed already.
	slices.SortStableFunc(u.chosen, func(a, b sched.Step) int { return b.Ended.Compare(a.Ended) })
	return nil
}

// revert returns the change that takes the chosen steps out of the run's work.
func (u *undoing) revert(ctx context.Context, e *engine) (sched.Change, error) {
	base := u.run.Tip
	if base == u.run.Landed {
		target, err := e.repo.Branch(u.run.Target)
		if err != nil {
			return sched.Change{}, err
		}
		base = cmp.Or(target, base)
	}
	reverted := base
	for _, s := range u.chosen {
		inverse, err := u.inverse(e, s)
		if err != nil {
			return sched.Change{}, err
		}
		merged, err := e.machine.Workers().Apply(ctx, reverted, inverse)
		if err != nil {
			return sched.Change{}, err
		}
		if len(merged.Conflicts) > 0 {
			return sched.Change{}, marked(ErrRefused, u.inTheWay(s, merged.Conflicts))
		}
		reverted, err = e.repo.Draft(merged.Tree, "Revert "+s.ID, base)
		if err != nil {
			return sched.Change{}, err
		}
	}
	return sched.Change{Base: base, Snapshot: reverted}, nil
}

// inverse returns the change that leads from a step's commit back to what was before it.
func (u *undoing) inverse(e *engine, s sched.Step) (worktree.Change, error) {
	commit := s.FirstCommit()
	before := commit + "^"
	_, fixed, err := e.db.FixIn(u.run.ID, s.ID, commit)
	if err != nil {
		return worktree.Change{}, err
	}
	if fixed {
		before += "^" // the merge of the step's branch lies below the fix
	}
	before, err = e.repo.Resolve(before)
	if err != nil {
		return worktree.Change{}, err
	}
	tree, err := e.repo.Tree(before)
	if err != nil {
		return worktree.Change{}, fmt.Errorf("the repository no longer has the commit of step %s: %w", s.ID, err)
	}
	inverse, err := e.repo.Draft(tree, "Revert "+s.ID, commit)
	return worktree.Change{Base: commit, Commit: inverse}, err
}

// inTheWay names the later steps that have changed the same files as one that is
// to be undone.
func (u *undoing) inTheWay(s sched.Step, conflicts []string) error {
	var later []string
	afterIt := false
	inConflict := func(file string) bool { return slices.Contains(conflicts, file) }
	for _, other := range u.all {
		isLater := other.Ended.After(s.Ended) || afterIt && other.Ended.Equal(s.Ended)
		touches := slices.ContainsFunc(other.Attempt.Files, inConflict)
		if other.Commit != "" && isLater && touches && !slices.Contains(sched.IDs(u.chosen), other.ID) {
			later = append(later, other.ID)
		}
		afterIt = afterIt || other.ID == s.ID
	}
	files := text.List(conflicts, 5)
	if len(later) == 0 {
		return fmt.Errorf("step %s cannot be undone, as later commits of %s have changed the same lines of %s: "+
			"revert it by hand, with `git revert %s`", s.ID, u.run.Target, files, text.ShortCommit(s.Commit))
	}
	return fmt.Errorf("step %s cannot be undone by itself, as later work has changed the same lines of %s: "+
		"undo it together with %s", s.ID, files, text.List(later, 10))
}

// step returns the step whose work is the revert.
func (u *undoing) step() plan.Step {
	used := map[string]bool{}
	for _, s := range u.all {
		used[s.ID] = true
	}
	var body strings.Builder
	for _, s := range u.chosen {
		fmt.Fprintf(&body, "This reverts commit %s.\n", s.Commit)
	}
	title := `Revert "` + text.Line(u.chosen[0].Title, 60) + `"`
	if len(u.chosen) > 1 {
		title = fmt.Sprintf("Revert %s of run %s", text.Count(len(u.chosen), "step"), u.run.ID)
	}
	// Like a command's, its work needs no agent and no account. The command never
	// runs: the work exists already, and an undo that fails is given up at once.
	return plan.Step{
		ID:    rerun.UnusedID(undoID, used),
		Title: title,
		Body:  strings.TrimSpace(body.String()),
		Run:   "false",
	}
}

// markUndone shows the steps that have been reverted as not done. In the store
// they stay complete, since nothing changes a complete step.
func (s *Squad) markUndone(run string, shown []StepStatus) error {
	// Reading the whole steps costs more, and few runs need it.
	if !slices.ContainsFunc(shown, func(step StepStatus) bool { return strings.HasPrefix(step.ID, undoID) }) {
		return nil
	}
	steps, err := stored.Steps(s.db, run)
	if err != nil {
		return err
	}
	undoes := map[string][]string{}
	undoneBy := map[string]string{}
	isBranch := map[string]bool{}
	for _, step := range steps {
		isBranch[step.ID] = step.Branch != ""
		undoes[step.ID] = step.Undoes
		for _, id := range step.Undoes {
			if step.Stage.Complete() {
				undoneBy[id] = step.ID
			}
		}
	}
	for i := range shown {
		step := &shown[i]
		step.Undoes = undoes[step.ID]
		if undo := undoneBy[step.ID]; undo != "" {
			step.Undone = true
			step.State = StateCanceled
			step.Outcome = OutcomeSkipped
			step.Reason = "step " + undo + " has reverted it, so the next run of the plan does it again"
			if isBranch[step.ID] {
				step.Reason = "step " + undo + " has reverted it. Git still counts the branch as merged: " +
					"to bring it back, revert that step's commit"
			}
			step.Verified = false
			step.Proof = ""
			step.Doubts = []Doubt{}
		}
	}
	return nil
}
