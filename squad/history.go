package squad

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxHistory is how many earlier runs of a plan are searched for landed steps.
const maxHistory = 20

// history holds the earlier runs of a plan, newest first, and keeps another
// process from starting the same plan.
type history struct {
	squad *Squad
	base  string
	runs  []store.Run
	lock  *lock.Lock
	// rewritten is set once landed work is found in other commits than were stored.
	rewritten bool
	// warnings are for the new run to give.
	warnings []string
}

func (s *Squad) history(run store.Run) (*history, error) {
	h := &history{squad: s, base: run.Base}
	if run.Source == "" {
		return h, nil
	}
	held, lockErr := lock.Try(s.planLockPath(run))
	if lockErr != nil && !errors.Is(lockErr, lock.ErrHeld) {
		return nil, lockErr
	}
	h.lock = held
	runs, err := s.runsOfPlan(run)
	h.runs = runs[:min(len(runs), maxHistory)]
	if err == nil && (lockErr != nil || len(runs) > 0 && s.db.Live(runs[0].ID)) {
		err = errors.New("this plan is running already: follow it with `ralph squad watch`, or end it with `ralph squad cancel`")
	}
	if err == nil && len(runs) > 0 && runs[0].Landing != "" {
		err = s.repo.RepairLanding(landing(s.db, runs[0]))
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *history) close() { h.lock.Release() }

// unfinished returns the latest run if the job is the same run again, and the
// target is still one that it can go on with. Otherwise it returns "".
func (h *history) unfinished(job Job) (string, error) {
	if len(h.runs) == 0 || job.ID != "" || len(job.Redo) > 0 {
		return "", nil
	}
	last := h.runs[0]
	open := []store.RunState{store.RunRunning, store.RunInterrupted, store.RunWaiting}
	if !slices.Contains(open, last.State) || !h.same(last, job) {
		return "", nil
	}
	steps, err := h.squad.loadGraph(last)
	if err != nil {
		return "", err
	}
	found, err := traceWork(h.squad.repo, last, candidates(steps.steps), h.base)
	if err != nil {
		return "", err
	}
	for _, s := range steps.steps {
		fate, committed := found.fates[s.ID]
		ready := s.task.Outcome == store.OutcomeReady
		copied := ready && fate.Holder != "" && fate.Holder != s.task.Commit
		lost := committed && !ready && fate.Holder == ""
		known := cmp.Or(s.notes.Carried, &carried{})
		if copied || lost || fate.RevertedBy != known.RevertedBy {
			return "", nil
		}
	}
	return last.ID, nil
}

// same reports whether a run had the job's plan and settings, limits apart.
func (h *history) same(run store.Run, job Job) bool {
	var then Config
	if json.Unmarshal([]byte(run.Config), &then) != nil {
		return false
	}
	now := job.Config
	now.Budget, now.Jobs, now.CheckJobs = then.Budget, then.Jobs, then.CheckJobs
	if len(now.Provider) == 0 {
		now.Provider = then.Provider
	}
	stored, err := h.squad.db.Plan(run.ID)
	return err == nil && encodesTo(job.Plan, stored) && encodesTo(now, run.Config)
}

func encodesTo[T any](value T, want string) bool {
	encoded, err := json.Marshal(value)
	return err == nil && string(encoded) == want
}

// carry marks the steps that earlier runs have landed, and hands the others
// any work that was submitted for them. If nothing is left to do, it returns
// the status of the latest run.
func (h *history) carry(steps graph, job Job) (*Status, error) {
	decided := map[*step]bool{}
	for _, id := range job.Redo {
		decided[steps.byID[id]] = true
	}
	for _, run := range h.runs {
		if len(decided) == len(steps.steps) {
			break
		}
		earlier, err := h.squad.loadGraph(run)
		if err != nil {
			return nil, err
		}
		same, byOrder := matchSteps(earlier, steps)
		// A new title on a finished plan is a new job in an old file.
		if run.Title != job.Plan.Title && run.State == store.RunFinished && len(same) < len(earlier.steps) {
			break
		}
		found, err := traceWork(h.squad.repo, run, candidates(earlier.steps), h.base)
		if err != nil {
			return nil, err
		}
		outdated := h.outdatedSince(run, job)
		orphaned := orphans(run, earlier, steps, same)
		for _, then := range earlier.steps {
			now := same[then]
			if now == nil || decided[now] {
				continue
			}
			decided[now] = true
			if outdated(now) || orphaned[then] {
				continue
			}
			h.inherit(now, then, run, found)
			if byOrder[then] && now.notes.Carried != nil {
				h.warn("step %s is taken for step %s of run %s by its place alone, as others have the same text: "+
					"if it is new, run the plan with --redo %s", now.ID, then.ID, run.ID, text.Quote(now.ID))
			}
		}
	}
	if len(h.runs) == 0 || h.runs[0].State != store.RunFinished || h.rewritten || len(job.Redo) > 0 {
		return nil, nil
	}
	allGiven := !slices.ContainsFunc(steps.steps, func(s *step) bool { return !s.given() })
	stillReady := job.Config.NoLand && h.runs[0].Base == h.base && h.same(h.runs[0], job) && h.hasBranch(h.runs[0])
	if !allGiven && !stillReady {
		return nil, nil
	}
	status, err := h.squad.status(h.runs[0])
	if err != nil {
		return nil, err
	}
	status.UpToDate = true
	status.Reverted = idsOf(steps.where(func(s *step) bool {
		return s.notes.Carried != nil && s.notes.Carried.RevertedBy != ""
	}))
	for _, warning := range h.warnings {
		if !slices.Contains(status.Warnings, warning) {
			status.Warnings = append(status.Warnings, warning)
		}
	}
	return status, nil
}

func (h *history) warn(format string, args ...any) {
	h.warnings = append(h.warnings, fmt.Sprintf(format, args...))
}

// orphans returns the steps of a finished run that followed work which the plan
// has since replaced. A closing step, such as one that formats, is then due again.
func orphans(run store.Run, earlier, steps graph, same map[*step]*step) map[*step]bool {
	orphaned := map[*step]bool{}
	if run.State != store.RunFinished {
		return orphaned
	}
	gone := map[*step]bool{}
	fresh := map[*step]bool{}
	for _, now := range steps.steps {
		fresh[now] = true
	}
	for _, then := range earlier.steps {
		gone[then] = same[then] == nil
		delete(fresh, same[then])
	}
	followsGone := earlier.following(gone)
	followsFresh := steps.following(fresh)
	for then, now := range same {
		orphaned[then] = followsGone(then) && followsFresh(now)
	}
	return orphaned
}

// following returns a test of whether a step comes after any of the marked ones.
func (g graph) following(marked map[*step]bool) (follows func(*step) bool) {
	known := map[*step]bool{}
	follows = func(s *step) bool {
		if _, ok := known[s]; !ok {
			known[s] = slices.ContainsFunc(s.After, func(id string) bool { return marked[g.byID[id]] || follows(g.byID[id]) })
		}
		return known[s]
	}
	return follows
}

func (h *history) hasBranch(run store.Run) bool {
	commit, err := h.squad.repo.Branch(run.Branch)
	return err == nil && commit == run.Tip
}

// outdatedSince returns a test of whether the job wants a step done anew, for
// files that are neither as a run left the target nor as it would have landed them.
func (h *history) outdatedSince(run store.Run, job Job) func(*step) bool {
	if job.Outdated == nil {
		return func(*step) bool { return false }
	}
	changed, err := h.squad.repo.ChangedPaths(run.Landed, h.base)
	if err == nil && run.Tip != run.Landed {
		var unlike []string
		unlike, err = h.squad.repo.ChangedPaths(run.Tip, h.base)
		changed = slices.DeleteFunc(changed, func(file string) bool {
			_, found := slices.BinarySearch(unlike, file)
			return !found
		})
	}
	// An error means that git has dropped the run's commits, and so its work.
	return func(s *step) bool { return err != nil || job.Outdated(s.Step, changed) }
}

// inherit gives a step what became of it in an earlier run.
func (h *history) inherit(now, then *step, run store.Run, found tracedWork) {
	fate := found.fates[then.ID]
	landed := (then.is(store.Completed) || then.notes.Carried != nil) && found.holds(then.ID)
	newChecks := !slices.Equal(now.Accept, then.Accept) || !slices.Equal(now.AcceptFiles, then.AcceptFiles)
	from := "run " + run.ID
	switch {
	case now.Done || then.Done:
	case landed && newChecks && fate.RevertedBy == "":
		// Its new checks decide whether the work that has landed will do.
		now.notes = notes{Work: work{h.base, h.base}, Submitted: then.notes.Submitted, Approved: true}
		now.notes.Ready = &readyWork{From: from}
	case landed:
		h.carryLanded(now, then, run, fate)
	case fate.Suspect != "":
		now.askToRunAgain(fmt.Sprintf("it was done in run %s, and commit %s of %s may hold that work in another form",
			run.ID, worktree.Short(fate.Suspect), run.Target))
	case then.notes.Unsure != "" && then.is(store.InputRequired):
		now.askToRunAgain(then.notes.Unsure)
	case then.notes.Carried != nil && !then.is(store.Completed):
	case then.is(store.Completed) && then.task.Commit != "", then.awaitsVerdict(), then.notes.Ready != nil:
		hadLanded := then.task.Outcome == store.OutcomeLanded || then.notes.Carried != nil
		now.notes = notes{Work: then.notes.Work, Submitted: then.notes.Submitted, Approved: then.notes.Approved}
		now.notes.Ready = cmp.Or(then.notes.Ready, &readyWork{From: from, IfPresent: hadLanded})
	default:
		now.notes.Answers = then.notes.Answers
	}
}

// carryLanded marks a step as done by an earlier run.
func (h *history) carryLanded(now, then *step, run store.Run, fate worktree.Fate) {
	origin := carried{Run: run.ID, Step: then.ID, Commit: then.task.Commit, Verified: then.task.Verified}
	if then.notes.Carried != nil {
		origin = *then.notes.Carried
	}
	if fate.Holder != cmp.Or(origin.Copy, origin.Commit) {
		h.rewritten = true
	}
	origin.Copy = ""
	if fate.Holder != origin.Commit {
		origin.Copy = fate.Holder
	}
	origin.RevertedBy = fate.RevertedBy
	origin.Waived = false
	now.notes = notes{Work: then.notes.Work, Submitted: then.notes.Submitted, Carried: &origin}
	now.task.Files = then.task.Files
	now.task.Base = then.task.Base
	now.task.Snapshot = then.task.Snapshot
	if origin.RevertedBy != "" {
		h.warn("step %s landed in run %s and was reverted by %s: to run it again, run the plan with --redo %s",
			now.ID, origin.Run, worktree.Short(origin.RevertedBy), text.Quote(now.ID))
	}
}

// askToRunAgain has the step wait for a person, where git cannot show whether
// its work is on the target.
func (s *step) askToRunAgain(why string) {
	s.notes.Unsure = why
	s.set(store.InputRequired, store.OutcomeWaiting, why+": approve it to run it again, or tick it in the plan")
}

// awaitsVerdict reports whether the step's worker has submitted work that has
// been neither completed nor refused.
func (s *step) awaitsVerdict() bool {
	return s.is(store.Working) && s.task.Phase != store.PhaseWorking && s.task.Phase != store.PhaseSaving
}

// loadGraph reads the steps of a stored run.
func (s *Squad) loadGraph(run store.Run) (graph, error) {
	stored, err := s.db.Plan(run.ID)
	if err != nil {
		return graph{}, err
	}
	var p plan.Plan
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		return graph{}, fmt.Errorf("read the plan of run %s: %w", run.ID, err)
	}
	tasks, err := s.db.TasksWithNotes(run.ID)
	if err != nil {
		return graph{}, err
	}
	g := newGraph(run.ID, &p)
	return g, g.restore(tasks)
}
