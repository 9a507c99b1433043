package check

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// tryEarlierSteps raises a doubt for each earlier step whose acceptance passes on
// the base and fails with this step. Accept-files cost no run. The runs that are
// left go to the steps that this one is most likely to have broken.
func (x *examination) tryEarlierSteps(ctx context.Context) error {
	if len(x.attempt.Files) == 0 {
		return nil
	}
	earlier, err := x.mostLikelyUndoneFirst()
	if err != nil {
		return err
	}

	tried := map[string]bool{}
	var untried []string
	for _, other := range earlier {
		failure, err := x.lostFile(other)
		if err != nil {
			return err
		}
		switch {
		case failure != nil || !x.needsRun(other, tried):
		case x.takeRun():
			failure, err = x.tryAcceptance(ctx, other)
		default:
			untried = append(untried, other.ID)
		}
		if err != nil {
			return err
		}
		if failure != nil {
			x.doubt(sched.Undid, "it breaks the acceptance of step %s (%s): %s",
				other.ID, text.Line(other.Title, 60), failure.Summary)
		}
	}
	if len(untried) == 0 {
		return nil
	}
	return x.Note("to keep to three extra suite runs, the acceptance of these steps was not tried: " +
		text.List(untried, 20))
}

// changes reports whether the step changes a file, or anything in a folder.
func (x *examination) changes(name string) bool {
	files := x.attempt.Files // they are sorted
	if _, found := slices.BinarySearch(files, name); found {
		return true
	}
	at, _ := slices.BinarySearch(files, name+"/")
	return at < len(files) && strings.HasPrefix(files[at], name+"/")
}

// lostFile returns a failure if the step has removed an accept-file of another.
func (x *examination) lostFile(other sched.Step) (*work.Failure, error) {
	var changed work.Suite
	for _, file := range other.AcceptFiles {
		if x.changes(path.Clean(file)) {
			changed.Files = append(changed.Files, file)
		}
	}
	return missingFile(x.Repo, x.attempt.Snapshot, changed)
}

// needsRun reports whether running an earlier acceptance could tell anything new.
// It adds those of which it says so to tried.
func (x *examination) needsRun(other sched.Step, tried map[string]bool) bool {
	if len(other.Accept) == 0 {
		return false
	}
	if NamesStep(other.Accept, x.Repo.Top) {
		return true
	}
	mustPassAnyway := slices.Concat(x.Step.Accept, x.Gate)
	isNew := func(command string) bool { return !slices.Contains(mustPassAnyway, command) }
	key := fmt.Sprintf("%q", other.Accept)
	if tried[key] || !slices.ContainsFunc(other.Accept, isNew) {
		return false
	}
	tried[key] = true
	return true
}

// tryAcceptance returns how an earlier acceptance fails with this step, if it
// passes without it.
func (x *examination) tryAcceptance(ctx context.Context, other sched.Step) (*work.Failure, error) {
	suite := other.Acceptance()
	suite.Files = nil
	why := "the acceptance of step " + other.ID + " runs, to see whether this step undoes it"
	with, err := x.runInOwnWorktree(ctx, why, x.attempt.Snapshot, suite)
	if err != nil || with.Failure == nil || with.SetupFailed() {
		return nil, err
	}
	if x.Baselines.sawAccepted(x.attempt.Base, other.ID) {
		return with.Failure, nil
	}
	if !x.takeRun() {
		with.Failure.Summary += " (not tried without this step)"
		return with.Failure, nil
	}
	suite.Base = x.attempt.Base
	without, err := x.Baselines.Wait(ctx, suite)
	if err != nil || without.Failure != nil {
		return nil, err
	}
	return with.Failure, nil
}
