package sched

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
)

// harness drives a Run by hand, and remembers the jobs that it has started.
type harness struct {
	*testing.T
	run  *Run
	now  time.Time
	jobs []StartJob
	// effects holds those of the latest event.
	effects []Effect
	commits int
	// tree is what workers hand back, if a test cares.
	tree string
}

func defaultSettings() Settings {
	return Settings{
		Run: "run", Target: "main", JobPrefix: "job", MaxWorkers: 4, MaxChecks: 2, MaxFailures: 2, FanoutSize: 8,
		RateLimitWait: time.Minute, Providers: []string{"first", "second"},
	}
}

// stepsOf reads steps such as "a b c:a,b", in which c comes after a and b. Those that start with + land together.
func stepsOf(graph string) []Step {
	var p plan.Plan
	for word := range strings.FieldsSeq(graph) {
		id, after, _ := strings.Cut(word, ":")
		needs := strings.FieldsFunc(after, func(r rune) bool { return r == ',' })
		id, isMember := strings.CutPrefix(id, "+")
		step := plan.Step{ID: id, Title: id, After: needs}
		if isMember {
			step.Together = "section"
		}
		p.Steps = append(p.Steps, step)
	}
	return NewSteps(WithWholes(&p))
}

// setup is what a test may change before the run starts.
type setup struct {
	Settings
	steps     []Step
	providers []Provider
}

func start(t *testing.T, graph string, adjust func(*setup)) *harness {
	s := setup{Settings: defaultSettings(), steps: stepsOf(graph), providers: []Provider{{Name: "first"}, {Name: "second"}}}
	if adjust != nil {
		adjust(&s)
	}
	h := &harness{T: t, now: time.Unix(1e9, 0)}
	h.run = New(s.Settings, Progress{Tip: "base", TargetBase: "base"}, s.steps, s.providers)
	h.apply(Start{})
	return h
}

func (h *harness) apply(e Event) {
	h.Helper()
	var err error
	h.effects, err = h.run.Apply(h.now, e)
	if err != nil {
		h.Fatal(err)
	}
	for _, effect := range h.effects {
		if job, ok := effect.(StartJob); ok {
			h.jobs = append(h.jobs, job)
		}
	}
}

func (h *harness) wait(d time.Duration) {
	h.now = h.now.Add(d)
	h.apply(Tick{})
}

func stepsIn(job StartJob) []Step {
	switch j := job.(type) {
	case StartWork:
		return j.Steps
	case StartVerify:
		return []Step{j.Step}
	case StartTargetCheck:
		return []Step{j.Step}
	case StartReview:
		return []Step{j.Step}
	case StartRound:
		return []Step{j.Step}
	case StartGather:
		return j.Members
	case StartBaseCheck, StartLastCheck:
		return nil
	}
	return job.(StartMerge).Batch
}

// take returns the job of a kind that has a step, and forgets it.
func take[T StartJob](h *harness, id string) T {
	h.Helper()
	for i, job := range h.jobs {
		if wanted, ok := job.(T); ok && (id == "" || slices.Contains(IDs(stepsIn(job)), id)) {
			h.jobs = slices.Delete(h.jobs, i, i+1)
			return wanted
		}
	}
	var none T
	h.Fatalf("there is no %T for %q: the steps are %s", none, id, h.stages())
	return none
}

// exit ends a step's worker, which has changed a file named after each of its steps.
func (h *harness) exit(id string, exit work.Exit) {
	h.Helper()
	job := take[StartWork](h, id)
	exited := WorkerExited{Job: job.Job}
	ended := WorkEnded{Job: job.Job}
	for _, s := range job.Steps {
		exited.Steps = append(exited.Steps, work.Exited{Step: s.ID, Exit: exit})
		edited := work.Edited{Snapshot: fmt.Sprint(s.ID, s.Attempt.Number), Exit: &exit}
		ended.Results = append(ended.Results, AttemptResult{Step: s.ID, Edited: edited, Tree: h.tree, Files: []string{s.ID}})
	}
	h.apply(exited)
	h.apply(ended)
}

// cutShort ends a step's worker without an exit.
func (h *harness) cutShort(id string, edited work.Edited) {
	h.Helper()
	result := AttemptResult{Step: id, Edited: edited, Branch: "saved", Files: []string{id}}
	h.apply(WorkEnded{Job: take[StartWork](h, id).Job, Results: []AttemptResult{result}})
}

// pass takes steps through their workers and their own checks.
func (h *harness) pass(ids ...string) {
	h.Helper()
	for _, id := range ids {
		h.exit(id, work.Exit{})
		h.apply(VerifyEnded{Job: take[StartVerify](h, id).Job})
	}
}

func (h *harness) failChecks(id string) {
	h.Helper()
	h.exit(id, work.Exit{})
	h.apply(VerifyEnded{Job: take[StartVerify](h, id).Job, Failure: &work.Failure{Summary: "red"}})
}

// merge lands the batch of the merge under way, less the steps that it refuses.
func (h *harness) merge(refused map[string]MergeRefusal) {
	h.Helper()
	job := take[StartMerge](h, "")
	h.commits++
	progress := Progress{Tip: fmt.Sprint("tip", h.commits), TargetBase: job.Progress.TargetBase}
	completed := StepsCompleted{Job: job.Job, Progress: progress}
	for _, s := range slices.Concat(job.Members, job.Batch) {
		_, wholeIsOut := refused[WholeID]
		if _, out := refused[s.ID]; !out && (!s.HandedIn || !wholeIsOut) {
			completion := Completion{Step: s.ID, Stage: completedStage(s), Commit: s.Attempt.Snapshot, Ended: h.now}
			completed.Steps = append(completed.Steps, completion)
		}
	}
	h.apply(completed)
	progress.TargetBase = progress.Tip
	h.apply(TipLanded{Job: job.Job, Progress: progress})
	h.apply(MergeEnded{Job: job.Job, Progress: progress, Refused: refused})
}

func completedStage(s Step) Stage {
	if s.DoneBefore() {
		return Unchanged
	}
	return Merged
}

// command returns "applied", "open" or the refusal.
func (h *harness) command(verb Verb, steps ...string) string {
	h.apply(Tick{Commands: []Command{{Verb: verb, Steps: steps, Text: "yes", Details: Details{Folder: "folder"}}}})
	closed, found := effectOf[CloseCommand](h)
	switch {
	case !found:
		return "open"
	case closed.Refusal == "":
		return "applied"
	}
	return closed.Refusal
}

func effectOf[T Effect](h *harness) (T, bool) {
	for _, effect := range h.effects {
		if wanted, ok := effect.(T); ok {
			return wanted, true
		}
	}
	var none T
	return none, false
}

func blocked(kind queue.BlockKind, reason string) queue.Block {
	return queue.Block{Kind: kind, Reason: reason}
}

// blockMerge ends the merge under way with nothing judged, and returns its request.
func (h *harness) blockMerge(block queue.Block) StartMerge {
	job := take[StartMerge](h, "")
	progress := job.Progress
	progress.Block = block
	h.apply(MergeEnded{Job: job.Job, Progress: progress})
	return job
}

func (h *harness) finish() RunState {
	h.Helper()
	if !h.run.Idle() {
		h.Fatalf("the run is not idle: %s", h.stages())
	}
	h.apply(Finish{})
	ended, _ := effectOf[EndRun](h)
	return ended.State
}

func (h *harness) step(id string) Step { return h.run.byID[id].Step }

func (h *harness) stages() string {
	var stages []string
	for _, s := range h.run.Steps() {
		stages = append(stages, string(s.Stage))
	}
	return strings.Join(stages, " ")
}

func (h *harness) wantStages(want string) {
	h.Helper()
	h.equal(h.stages(), want)
}

func (h *harness) equal(got, want any) {
	h.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		h.Fatalf("got %v, want %v", got, want)
	}
}
