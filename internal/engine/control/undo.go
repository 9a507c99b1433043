package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/driver"
	"github.com/ralph-squad/ralph/internal/engine/rerun"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// UndoID starts the id of each step that Undo adds.
const UndoID = "undo"

// Undo adds a step that reverts others.
func (c *Control) Undo(ctx context.Context, run string, steps ...string) (*Result, error) {
	row, err := c.Find(run)
	if err != nil {
		return nil, err
	}
	for _, id := range steps {
		if _, err := c.FindStep(row.ID, id); err != nil {
			return nil, err
		}
	}
	all, err := stored.Steps(c.DB, row.ID)
	if err != nil {
		return nil, err
	}
	u := undoing{run: row, all: all}
	if err := u.choose(steps); err != nil {
		return nil, marked(ErrRefused, err)
	}
	var revert sched.Change
	err = c.withEngine(row, func(e *driver.Engine) (err error) {
		revert, err = u.revert(ctx, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	details := stored.CommandDetails{Steps: []plan.Step{u.step()}, Undoes: sched.IDs(u.chosen)}
	details.Work.Change = revert
	return c.steer(ctx, row.ID, stored.Command(sched.Undo, details.Encode()), c.driveForCommand)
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
	ids, err := u.withWholeSections(ids)
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(u.all) {
		named := slices.Contains(ids, s.ID)
		hasCommit := s.Stage.Complete() && s.Commit != "" && s.Kind() != sched.UndoStep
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
	slices.SortFunc(u.chosen, func(a, b sched.Step) int { return cmp.Compare(b.Place, a.Place) })
	return nil
}

// withWholeSections adds to a whole the steps that share its commit, and refuses only some of those.
func (u *undoing) withWholeSections(ids []string) ([]string, error) {
	sharing := map[string][]sched.Step{}
	for _, s := range u.all {
		if commit := s.FirstCommit(); commit != "" {
			sharing[commit] = append(sharing[commit], s)
		}
	}
	all := slices.Clone(ids)
	isNamed := func(s sched.Step) bool { return slices.Contains(ids, s.ID) }
	for _, steps := range sharing {
		named := slices.IndexFunc(steps, isNamed)
		others := slices.DeleteFunc(slices.Clone(steps), func(s sched.Step) bool { return isNamed(s) || s.Whole })
		whole := sched.WholeOf(steps, steps[0].Together)
		switch {
		case named < 0:
		case len(others) == 0 || whole != nil && isNamed(*whole):
			all = append(all, sched.IDs(steps)...)
		case whole != nil:
			return nil, fmt.Errorf("step %s landed in one commit with the rest of its section: "+
				"undo them all with `ralph squad undo %s`", steps[named].ID, whole.ID)
		default:
			return nil, fmt.Errorf("step %s landed in one commit with %s: name them too",
				steps[named].ID, text.List(sched.IDs(others), 10))
		}
	}
	return all, nil
}

// commits returns one of the chosen steps for each commit to revert, newest first.
func (u *undoing) commits() []sched.Step {
	sameCommit := func(a, b sched.Step) bool { return a.FirstCommit() == b.FirstCommit() }
	return slices.CompactFunc(slices.Clone(u.chosen), sameCommit)
}

// revert returns the change that takes the chosen steps out of the run's work.
func (u *undoing) revert(ctx context.Context, e *driver.Engine) (sched.Change, error) {
	base := u.run.Tip
	if base == u.run.Landed {
		target, err := e.TargetOf(u.run).Head(ctx)
		if err != nil {
			return sched.Change{}, err
		}
		base = cmp.Or(target, base)
	}
	reverted := base
	for _, s := range u.commits() {
		inverse, err := u.inverse(e, s)
		if err != nil {
			return sched.Change{}, err
		}
		merged, err := e.Machine.Workers().Apply(ctx, reverted, inverse)
		if err != nil {
			return sched.Change{}, err
		}
		if len(merged.Conflicts) > 0 {
			return sched.Change{}, marked(ErrRefused, u.inTheWay(s, merged.Conflicts))
		}
		reverted, err = e.Repo.Draft(merged.Tree, "Revert "+s.ID, base)
		if err != nil {
			return sched.Change{}, err
		}
	}
	return sched.Change{Base: base, Snapshot: reverted}, nil
}

// inverse returns the change that leads from a step's commit back to what was before it.
func (u *undoing) inverse(e *driver.Engine, s sched.Step) (worktree.Change, error) {
	commit := s.FirstCommit()
	before := commit + "^"
	_, fixed, err := e.DB.FixIn(u.run.ID, s.ID, commit)
	if err != nil {
		return worktree.Change{}, err
	}
	if fixed {
		before += "^" // the merge of the step's branch lies below the fix
	}
	before, err = e.Repo.Resolve(before)
	if err != nil {
		return worktree.Change{}, err
	}
	tree, err := e.Repo.Tree(before)
	if err != nil {
		return worktree.Change{}, fmt.Errorf("the repository no longer has the commit of step %s: %w", s.ID, err)
	}
	inverse, err := e.Repo.Draft(tree, "Revert "+s.ID, commit)
	return worktree.Change{Base: commit, Commit: inverse}, err
}

// inTheWay names the later steps that have changed the same files as one that is
// to be undone.
func (u *undoing) inTheWay(s sched.Step, conflicts []string) error {
	var later []string
	inConflict := func(file string) bool { return slices.Contains(conflicts, file) }
	for _, other := range u.all {
		touches := slices.ContainsFunc(other.Attempt.Files, inConflict)
		if other.Commit != "" && other.Place > s.Place && touches && !slices.Contains(sched.IDs(u.chosen), other.ID) {
			later = append(later, other.ID)
		}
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
	for _, s := range u.commits() {
		fmt.Fprintf(&body, "This reverts commit %s.\n", s.Commit)
	}
	title := `Revert "` + text.Line(u.chosen[0].Title, 60) + `"`
	if len(u.commits()) > 1 {
		title = fmt.Sprintf("Revert %s of run %s", text.Count(len(u.chosen), "step"), u.run.ID)
	}
	// Like a command's, its work needs no agent and no account. The command never
	// runs: the work exists already, and an undo that fails is given up at once.
	return plan.Step{
		ID:    rerun.UnusedID(UndoID, used),
		Title: title,
		Body:  strings.TrimSpace(body.String()),
		Run:   "false",
	}
}
