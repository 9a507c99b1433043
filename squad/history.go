package squad

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/lock"
	"github.com/ralph-squad/ralph/internal/store"
	"github.com/ralph-squad/ralph/squad/plan"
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
}

func (s *Squad) history(run store.Run) (*history, error) {
	h := &history{squad: s, base: run.Base}
	if run.Source == "" {
		return h, nil
	}
	held, lockErr := lock.Try(s.db.NamedLock("plan", run.Repo, run.Source, run.Target))
	if lockErr != nil && !errors.Is(lockErr, lock.ErrHeld) {
		return nil, lockErr
	}
	h.lock = held
	runs, err := s.db.Runs(run.Repo)
	runs = slices.DeleteFunc(runs, func(r store.Run) bool { return r.Source != run.Source || r.Target != run.Target })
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

// unfinished returns the latest run if the job is the same run again.
func (h *history) unfinished(job Job) (id string, ok bool) {
	if len(h.runs) == 0 || job.ID != "" {
		return "", false
	}
	last := h.runs[0]
	if !slices.Contains([]store.RunState{store.RunRunning, store.RunInterrupted, store.RunWaiting}, last.State) {
		return "", false
	}
	return last.ID, h.same(last, job)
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

// fingerprints identifies steps from run to run by what they ask for, since an
// edit to the plan shifts their ids or mends their checks. Equal steps are told apart by their order.
func fingerprints(g graph) map[[sha256.Size]byte]*step {
	prints := map[[sha256.Size]byte]*step{}
	twins := map[string]int{}
	for _, s := range g.steps {
		what := fmt.Sprintf("%q %q %q", s.Title, s.Body, s.Run)
		twins[what]++
		prints[sha256.Sum256(fmt.Append(nil, what, twins[what]))] = s
	}
	return prints
}

// carry marks the steps that earlier runs have landed, and hands the others
// any work that was submitted for them. If nothing is left to do, it returns
// the status of the latest run.
func (h *history) carry(steps graph, job Job) (*Status, error) {
	open := fingerprints(steps)
	for _, run := range h.runs {
		if len(open) == 0 {
			break
		}
		earlier, err := h.squad.loadGraph(run)
		if err != nil {
			return nil, err
		}
		// A new title on a finished plan is a new job in an old file.
		if run.Title != job.Plan.Title && run.State == store.RunFinished && !h.onlyRetitled(earlier, steps) {
			break
		}
		landed, outdated := h.landedIn(run), h.outdatedSince(run, job)
		orphaned := orphans(run, earlier, steps)
		for print, then := range fingerprints(earlier) {
			if now := open[print]; now != nil {
				delete(open, print)
				if !outdated(now) && !orphaned[then] {
					h.inherit(now, then, run.ID, landed)
				}
			}
		}
	}
	if len(h.runs) == 0 || h.runs[0].State != store.RunFinished {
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
	return status, nil
}

// orphans returns the steps of a finished run that followed work which the plan
// has since replaced. A closing step, such as one that formats, is then due again.
func orphans(run store.Run, earlier, steps graph) map[*step]bool {
	orphaned := map[*step]bool{}
	if run.State != store.RunFinished {
		return orphaned
	}
	was, is := fingerprints(earlier), fingerprints(steps)
	gone, fresh := map[*step]bool{}, map[*step]bool{}
	for print, s := range was {
		gone[s] = is[print] == nil
	}
	for print, s := range is {
		fresh[s] = was[print] == nil
	}
	followsGone, followsFresh := earlier.following(gone), steps.following(fresh)
	for print, s := range was {
		orphaned[s] = is[print] != nil && followsGone(s) && followsFresh(is[print])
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

func (h *history) onlyRetitled(earlier, steps graph) bool {
	now := fingerprints(steps)
	for print := range fingerprints(earlier) {
		if now[print] == nil {
			return false
		}
	}
	return true
}

func (h *history) hasBranch(run store.Run) bool {
	commit, err := h.squad.repo.Branch(run.Branch)
	return err == nil && commit == run.Tip
}

// landedIn returns a test of whether the target holds a completed task of a run.
func (h *history) landedIn(run store.Run) func(store.Task) bool {
	repo := h.squad.repo
	all := repo.IsAncestor(run.Tip, h.base)
	some := all || repo.IsAncestor(run.Landed, h.base)
	return func(task store.Task) bool {
		return all || some && task.Outcome == store.OutcomeLanded || task.Commit != "" && repo.IsAncestor(task.Commit, h.base)
	}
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
func (h *history) inherit(now, then *step, run string, landed func(store.Task) bool) {
	switch {
	case now.Done || then.Done:
	case then.is(store.Completed) && landed(then.task) && (!slices.Equal(now.Accept, then.Accept) || !slices.Equal(now.AcceptFiles, then.AcceptFiles)):
		// Its new checks decide whether the work that has landed will do.
		now.notes = notes{Work: work{h.base, h.base}, Submitted: then.notes.Submitted, Approved: true, Ready: &readyWork{From: "run " + run}}
	case then.notes.Carried != nil && !then.is(store.Completed):
		if commit := then.notes.Carried.Commit; commit == "" || h.squad.repo.IsAncestor(commit, h.base) {
			now.notes, now.task.Files = then.notes, then.task.Files
			now.notes.Carried.Waived = false
		}
	case then.is(store.Completed) && landed(then.task):
		origin := cmp.Or(then.notes.Carried, &carried{Run: run})
		now.notes = notes{Work: then.notes.Work, Submitted: then.notes.Submitted,
			Carried: &carried{Run: origin.Run, Commit: then.task.Commit, Verified: then.task.Verified}}
		now.task.Files, now.task.Base, now.task.Snapshot = then.task.Files, then.task.Base, then.task.Snapshot
	case then.is(store.Completed) && then.task.Commit != "", then.awaitsVerdict(), then.notes.Ready != nil:
		now.notes = notes{Work: then.notes.Work, Submitted: then.notes.Submitted, Approved: then.notes.Approved,
			Ready: cmp.Or(then.notes.Ready, &readyWork{From: "run " + run, IfPresent: then.task.Outcome == store.OutcomeLanded})}
	default:
		now.notes.Answers = then.notes.Answers
	}
}

// awaitsVerdict reports whether the step's worker has submitted work that has
// been neither completed nor refused.
func (s *step) awaitsVerdict() bool {
	return s.is(store.Working) && s.task.Phase != store.PhaseWorking && s.task.Phase != store.PhaseSaving
}

// replace retires the latest run if the new one takes over steps that it has
// not landed, so that resuming it cannot land them twice.
func (h *history) replace(tx *store.Tx, steps graph, by string) error {
	if len(h.runs) == 0 {
		return nil
	}
	last := h.runs[0]
	if last.State == store.RunFinished && last.Tip == last.Landed {
		return nil
	}
	earlier, err := h.squad.loadGraph(last)
	if err != nil {
		return err
	}
	now := fingerprints(steps)
	for print := range fingerprints(earlier) {
		if now[print] != nil {
			last.State, last.Hold = store.RunReplaced, "run "+by+" has taken the plan over"
			return tx.SaveRun(last)
		}
	}
	return nil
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
