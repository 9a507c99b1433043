package sched

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

// simulation plays the driver, the store, git, the workers and a person, at random.
type simulation struct {
	rng      *rand.Rand
	now      time.Time
	settings Settings
	run      *Run
	drivers  int
	ended    EndRun

	// These stand for the store and git, and so survive a crash.
	steps    []Step
	progress Progress
	commands []Command
	landings map[string]int

	jobs []*simulatedJob
	// late holds events of jobs that have ended, or whose driver has died.
	late []Event
	// troubles is how many more crashes, cancels and the like may happen.
	troubles int
	seq      int64
	seen     map[[2]Stage]bool
}

// simulatedJob is a job with the events that it has yet to send.
type simulatedJob struct {
	start  StartJob
	events []Event
}

// require ends the simulation if an invariant does not hold.
func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}

// TestSimulation holds the state machine to its invariants over random runs.
func TestSimulation(t *testing.T) {
	seen := map[[2]Stage]bool{}
	for seed := range uint64(10_000) {
		func() {
			defer func() {
				if failure := recover(); failure != nil {
					t.Fatalf("seed %d: %v", seed, failure)
				}
			}()
			newSimulation(seed, seen).play()
		}()
	}
	// A simulation that never makes a move proves nothing about it.
	for from, all := range transitions {
		for _, to := range all {
			if !seen[[2]Stage{from, to}] {
				t.Errorf("no run went from %s to %s", from, to)
			}
		}
	}
}

func newSimulation(seed uint64, seen map[[2]Stage]bool) *simulation {
	rng := rand.New(rand.NewPCG(seed, 1))
	m := &simulation{
		rng: rng, now: time.Unix(1e9, 0), settings: defaultSettings(), progress: Progress{Tip: "0", TargetBase: "0"},
		landings: map[string]int{}, troubles: rng.IntN(8), seen: seen,
	}
	m.settings.MaxWorkers = 1 + rng.IntN(3)
	m.settings.MaxChecks = 1 + rng.IntN(2)
	m.settings.MaxFailures = 1 + rng.IntN(3)
	m.settings.DecideQuestions = m.oneIn(5)
	m.settings.HoldDoubts = m.oneIn(2)
	m.settings.BaseCheck = BaseCheck(rng.IntN(4))
	m.settings.RateLimitWait = time.Hour
	if m.oneIn(4) {
		m.settings.Reviewer = "second"
	}
	for i := range 1 + rng.IntN(6) {
		s := Step{Step: plan.Step{ID: fmt.Sprint("s", i), Approval: m.oneIn(8), Done: m.oneIn(12), Hold: m.oneIn(4)}, Stage: Pending}
		for _, earlier := range m.steps {
			if m.oneIn(3) {
				s.After = append(s.After, earlier.ID)
			}
		}
		s.Accept = []string{"check"}
		switch rng.IntN(12) {
		case 0:
			s.Run = "command"
		case 1:
			s.Earlier = &EarlierLanding{Commit: "old"}
		case 2, 3:
			s.Next.Existing = &ExistingWork{From: "a run"}
		case 4:
			s.Findings = "checker"
		}
		m.steps = append(m.steps, s)
	}
	if m.oneIn(3) {
		m.addSection()
	}
	return m
}

// addSection has a run of neighbours land together.
func (m *simulation) addSection() {
	first := m.rng.IntN(len(m.steps))
	members := m.steps[first : first+1+m.rng.IntN(len(m.steps)-first)]
	for i := range members {
		members[i].Together = "section"
	}
	if slices.ContainsFunc(members, func(s Step) bool { return s.IsMember() }) {
		m.steps = append(m.steps, Step{Step: plan.Step{ID: WholeID, Together: "section", Whole: true}, Stage: Pending})
	}
}

func (m *simulation) oneIn(n int) bool { return m.rng.IntN(n) == 0 }

// trouble reports whether something is to go wrong now. That happens only so often.
func (m *simulation) trouble(oneIn int) bool {
	if m.troubles == 0 || !m.oneIn(oneIn) {
		return false
	}
	m.troubles--
	return true
}

// play drives the run until every step has ended. No run may be stuck: whenever
// it stops short of that, something must be waiting for a person.
func (m *simulation) play() {
	m.openDriver()
	for moves := 0; ; moves++ {
		require(moves < 5000, "the run does not end")
		m.now = m.now.Add(time.Duration(m.rng.IntN(800)) * time.Millisecond)
		switch {
		case m.trouble(30):
			m.crash()
		case m.trouble(10):
			m.steerAtRandom()
		case m.trouble(60):
			m.apply(Stop{})
		case len(m.late) > 0 && m.oneIn(8):
			m.sendLateEvent()
		case len(m.jobs) > 0 && !m.oneIn(6):
			m.advanceJob()
		default:
			m.apply(Tick{Commands: slices.Clone(m.commands)})
			if m.run.Idle() && m.stop() {
				return
			}
		}
	}
}

func (m *simulation) openDriver() {
	m.drivers++
	m.settings.JobPrefix = fmt.Sprint("driver", m.drivers)
	m.settings.Resumed = m.drivers > 1
	providers := []Provider{{Name: "first"}, {Name: "second"}}
	providers[0].Capabilities = provider.Capabilities{NativeFanout: m.oneIn(3), Resume: m.oneIn(2)}
	m.run = New(m.settings, m.progress, m.steps, providers)
	var recovered Recovered
	for _, s := range m.steps {
		result := AttemptResult{Step: s.ID, Files: []string{"file"}}
		result.Interrupted = s.Stage == Working || m.oneIn(4)
		if !result.Interrupted {
			result.Snapshot = "snapshot"
			result.Exit = s.Attempt.Exit
		}
		if s.Stage == Working || s.Stage == Saving {
			recovered.Results = append(recovered.Results, result)
		}
	}
	m.apply(recovered)
	m.apply(Start{Commands: slices.Clone(m.commands)})
}

func (m *simulation) crash() {
	requireWayOn(m.settings, EndRun{State: RunInterrupted, Progress: m.progress}, m.steps)
	for _, job := range m.jobs {
		m.late = append(m.late, job.events...)
	}
	m.jobs = nil
	m.openDriver()
}

// stop ends an idle driver, and reports whether the run is over. If it is not, a
// person does what it waits for.
func (m *simulation) stop() (over bool) {
	require(len(m.jobs) == 0, "the run is idle with a job under way")
	interrupted := m.run.stopping
	m.apply(Finish{})
	if m.seq%4 == 0 { // a sample of the stops is enough, and quicker
		m.requireWaysOn()
	}
	waitsForPerson := false
	for _, s := range m.steps {
		waitsForPerson = waitsForPerson || s.Stalled || slices.Contains([]Stage{NeedsAnswer, NeedsApproval, Held, Taken}, s.Stage)
		switch s.Stage {
		case NeedsAnswer:
			m.addCommand(AnswerQuestion, s.ID)
		case NeedsApproval, Held:
			m.addCommand(Approve, s.ID)
		case Taken:
			m.addCommand(Submit, s.ID)
		case Merged:
			require(interrupted || m.run.base.block.IsSet(), "step %s was left unlanded", s.ID)
		}
	}
	if !interrupted && !slices.ContainsFunc(m.steps, func(s Step) bool { return !s.Stage.Ended() }) {
		return true
	}
	require(interrupted || waitsForPerson, "the run is stuck with nothing for a person to do")
	m.openDriver()
	return false
}

func (m *simulation) addCommand(verb Verb, steps ...string) {
	m.seq++
	m.commands = append(m.commands, Command{Seq: m.seq, Verb: verb, Steps: steps, Text: "yes", Details: Details{Folder: "folder"}})
}

func (m *simulation) steerAtRandom() {
	verbs := []Verb{Cancel, Cancel, Retry, Retry, Take, Take, Submit, Approve, Reject, AnswerQuestion, Land, Add}
	verb := verbs[m.rng.IntN(len(verbs))]
	if verb == Add {
		m.addCommand(verb)
		added := plan.Step{ID: fmt.Sprint("added", m.seq), After: []string{m.steps[m.rng.IntN(len(m.steps))].ID}}
		if need := m.stored(added.After[0]); need.IsMember() && m.oneIn(2) {
			added.Together = need.Together
		}
		m.commands[len(m.commands)-1].NewSteps = []Step{{Step: added, Stage: Pending}}
	} else if verb == Land || m.oneIn(5) {
		m.addCommand(verb)
	} else {
		m.addCommand(verb, m.steps[m.rng.IntN(len(m.steps))].ID)
	}
	m.apply(Tick{Commands: slices.Clone(m.commands)})
}

func (m *simulation) sendLateEvent() {
	m.apply(Tick{})
	before := m.run.Steps()
	event := m.late[m.rng.IntN(len(m.late))]
	effects, err := m.run.Apply(m.now, event)
	sameStage := func(a, b Step) bool { return a.Stage == b.Stage && a.Attempt.Number == b.Attempt.Number }
	require(err == nil && len(effects) == 0 && slices.EqualFunc(before, m.run.Steps(), sameStage), "a late %T counted", event)
}

func (m *simulation) advanceJob() {
	at := m.rng.IntN(len(m.jobs))
	job := m.jobs[at]
	event := job.events[0]
	job.events = job.events[1:]
	if len(job.events) == 0 {
		m.jobs = slices.Delete(m.jobs, at, at+1)
		m.late = append(m.late, event)
	}
	m.storeMergeEvent(event)
	m.apply(event)
}

// storeMergeEvent does to the store what a merge does before it sends an event.
func (m *simulation) storeMergeEvent(event Event) {
	switch e := event.(type) {
	case StepsCompleted:
		m.progress = e.Progress
		for _, c := range e.Steps {
			s := m.stored(c.Step)
			require(!s.Stage.GivenUp(), "step %s was completed after it was given up", s.ID)
			m.store(s.With(c))
		}
		for _, s := range m.steps {
			require(!s.IsMember() || s.Stage.Complete() == m.stored(WholeID).Stage.Complete(), "step %s is not complete with its whole", s.ID)
		}
	case TipLanded:
		m.progress = e.Progress
		for _, s := range m.steps {
			if s.Stage == Merged {
				m.landings[s.ID]++
				require(m.landings[s.ID] == 1, "step %s landed twice", s.ID)
				s.Stage = Landed
				m.store(s)
			}
		}
	}
}

func (m *simulation) stored(id string) *Step {
	return &m.steps[m.run.byID[id].position]
}

func (m *simulation) store(s Step) {
	from := m.stored(s.ID).Stage
	m.seen[[2]Stage{from, s.Stage}] = true
	// The move from Pending to Carried is not stored by itself.
	require(from.mayBecome(s.Stage) || from == Pending && s.DoneBefore(), "step %s went from %s to %s", s.ID, from, s.Stage)
	*m.stored(s.ID) = s
}

func (m *simulation) apply(event Event) {
	effects, err := m.run.Apply(m.now, event)
	require(err == nil, "%T: %v", event, err)
	for _, effect := range effects {
		switch e := effect.(type) {
		case SaveStep:
			require(!e.Step.Stage.Complete() && !m.stored(e.Step.ID).Stage.Complete(), "sched wrote a complete step")
			m.store(e.Step)
		case BeginAttempt:
			m.onBeginAttempt(e.Step)
		case AddSteps:
			m.steps = append(m.steps, e.Steps[len(e.Steps)-e.New:]...)
		case CloseCommand:
			m.commands = slices.DeleteFunc(m.commands, func(c Command) bool { return c.Seq == e.Seq })
		case EndRun:
			m.ended = e
		case StartJob:
			m.onStartJob(e)
		}
	}
	for _, s := range m.run.steps {
		if s.Stage == Carried && m.stored(s.ID).Stage == Pending {
			m.store(s.Step)
		}
		if stored := m.stored(s.ID).Stage; stored != s.Stage {
			require(false, "step %s is %s, and stored as %s", s.ID, s.Stage, stored)
		}
	}
}

func (m *simulation) onBeginAttempt(s Step) {
	require(s.Attempt.Number == m.stored(s.ID).Attempt.Number+1, "step %s skipped an attempt's number", s.ID)
	require(s.Failures < m.settings.MaxFailures && !s.DoneBefore(), "step %s got an attempt too many", s.ID)
	require(!s.Approval || s.Approved, "step %s started without approval", s.ID)
	for _, id := range s.After {
		need := m.stored(id)
		isGathered := need.HandedIn && s.IsMember()
		require(need.Stage.Complete() || need.DoneBefore() || isGathered, "step %s started before %s was complete", s.ID, id)
		require(!isGathered || s.Attempt.Base == m.stored(WholeID).Section.Snapshot, "step %s started without %s", s.ID, id)
	}
	require(!s.HandedIn, "step %s was done again after it was gathered", s.ID)
	for _, other := range m.steps {
		require(!s.Whole || !other.IsMember() || other.Stage == Gathered, "the whole started without %s", other.ID)
	}
	m.store(s)
}

func (m *simulation) onStartJob(start StartJob) {
	counts := map[string]int{}
	for _, job := range append(slices.Clone(m.jobs), &simulatedJob{start: start}) {
		counts[fmt.Sprintf("%T", job.start)]++
		for _, s := range stepsIn(job.start) {
			counts[s.ID]++
			require(counts[s.ID] == 1, "step %s is in two jobs", s.ID)
		}
	}
	require(counts["sched.StartWork"]+counts["sched.StartReview"] <= m.settings.MaxWorkers, "there are too many workers")
	require(counts["sched.StartVerify"] <= m.settings.MaxChecks, "there are too many checks")
	require(counts["sched.StartMerge"] <= 1, "there are two merges")

	job := &simulatedJob{start: start}
	switch e := start.(type) {
	case StartWork:
		job.events = m.workEvents(e)
	case StartGather:
		require(counts["sched.StartGather"] == 1 && e.Whole.Attempt.Number == 0, "a section is gathered at the wrong time")
		ended := GatherEnded{Job: e.Job, Refused: map[string]MergeRefusal{}}
		// At times it conflicts with the tip, and stays where it is.
		ended.Work = Change{Base: []string{e.Tip, "0"}[m.rng.IntN(2)], Snapshot: e.Job}
		for _, s := range e.Members {
			if m.trouble(6) {
				ended.Refused[s.ID] = MergeRefusal{Conflicts: []string{"file"}}
			}
		}
		job.events = []Event{ended}
	case StartVerify:
		require(!e.Step.IsMember() || e.Step.Attempt.GateLeftOut, "step %s meets the gate alone", e.Step.ID)
		ended := VerifyEnded{Job: e.Job, Failure: m.maybeFailure()}
		if ended.Failure == nil && m.trouble(8) {
			ended.Block = blocked(queue.Outage, "a service is down")
		}
		job.events = []Event{ended}
	case StartReview:
		ended := ReviewEnded{Job: e.Job, Failure: m.maybeFailure()}
		if ended.Failure == nil && m.trouble(6) {
			ended.Undecided = "it mumbled"
		}
		job.events = []Event{ended}
	case StartTargetCheck:
		job.events = []Event{TargetChecked{Job: e.Job, DoneIn: []string{"", e.Tip}[m.rng.IntN(2)]}}
	case StartBaseCheck:
		checked := BaseChecked{Job: e.Job}
		if m.trouble(4) {
			checked.Block = blocked(queue.RedBase, "it is red")
		}
		job.events = []Event{checked}
	case StartRound:
		job.events = []Event{m.roundPlanned(e)}
	case StartLastCheck:
		job.events = []Event{LastChecked{Job: e.Job}}
	case StartMerge:
		job.events = m.mergeEvents(e)
	}
	if m.trouble(25) {
		job.events[len(job.events)-1] = JobFailed{Job: start.JobID()}
		job.events = job.events[m.rng.IntN(2)*(len(job.events)-1):]
	}
	m.jobs = append(m.jobs, job)
}

func (m *simulation) roundPlanned(job StartRound) RoundPlanned {
	for _, s := range m.steps {
		require(!s.IsPartOf(job.Step.ID) || s.Stage.Ended() || s.HandedIn, "a round began before %s had ended", s.ID)
	}
	planned := RoundPlanned{Job: job.Job, Commit: job.Commit, Failure: m.maybeFailure()}
	switch {
	case planned.Failure != nil:
	case m.trouble(8):
		planned.Block = blocked(queue.Outage, "a service is down")
	case job.Step.Count.Round < 2:
		for i := range m.rng.IntN(3) {
			part := plan.Step{ID: fmt.Sprint(job.Job, "-", i), Together: job.Step.Together, Mends: new(job.Step.Checker())}
			planned.Parts = append(planned.Parts, Step{Step: part, Stage: Pending})
		}
	}
	return planned
}

func (m *simulation) maybeFailure() *work.Failure {
	if m.oneIn(5) {
		return &work.Failure{Summary: "red"}
	}
	return nil
}

func (m *simulation) workEvents(job StartWork) []Event {
	exited := WorkerExited{Job: job.Job}
	ended := WorkEnded{Job: job.Job}
	for _, s := range job.Steps {
		result := AttemptResult{Step: s.ID, Files: []string{"file"}}
		exit := work.Exit{Shared: len(job.Steps) > 1}
		switch {
		case job.Agent != "" && m.trouble(10):
			result.Refusal = &provider.Error{Kind: []provider.Failure{provider.Unusable, provider.RateLimited}[m.rng.IntN(2)]}
		case s.Next.Existing != nil && m.oneIn(3):
			result.WorkGone = true
		case m.oneIn(15):
			result.Failure = &work.Failure{Summary: "set-up failed"}
		case m.oneIn(12):
			exit.Error = "crashed"
			result.Exit = &exit
		case m.trouble(5):
			exit.Question = "which?"
			result.Exit = &exit
		default:
			result.Exit = &exit
		}
		if result.Exit != nil {
			result.Snapshot = fmt.Sprint(s.ID, "-", s.Attempt.Number)
			result.Tree = fmt.Sprint(m.rng.IntN(3))
		}
		if result.Exit != nil && s.Next.Existing == nil {
			exited.Steps = append(exited.Steps, work.Exited{Step: s.ID, Exit: exit})
		}
		ended.Results = append(ended.Results, result)
	}
	return []Event{exited, ended}
}

func (m *simulation) mergeEvents(job StartMerge) []Event {
	m.seq++
	progress := Progress{Tip: fmt.Sprint(m.seq), TargetBase: job.Progress.TargetBase}
	completed := StepsCompleted{Job: job.Job, Progress: progress}
	refused := map[string]MergeRefusal{}
	for _, s := range job.Batch {
		wasRead := s.ApprovedSnapshot == s.Attempt.Snapshot || s.Folder != "" || s.DoneBefore()
		isHeld := func(member Step) bool { return s.Whole && member.Hold }
		require(!s.Hold && !slices.ContainsFunc(job.Members, isHeld) || wasRead, "step %s is merged unread", s.ID)
		require(!s.IsMember(), "step %s is merged without its section", s.ID)
		stage := []Stage{Merged, Merged, Unchanged}[m.rng.IntN(3)]
		switch {
		case s.DoneBefore():
			stage = []Stage{Landed, Unchanged}[m.rng.IntN(2)]
		case m.trouble(6):
			refused[s.ID] = MergeRefusal{Conflicts: []string{"file"}}
			continue
		case m.trouble(12):
			refused[s.ID] = MergeRefusal{Block: blocked([]queue.BlockKind{queue.Outage, queue.TooSlow}[m.rng.IntN(2)], "down")}
			continue
		case m.trouble(12):
			refused[s.ID] = MergeRefusal{Findings: Findings{Doubts: []Doubt{{Kind: Undid}}}}
			continue
		case m.oneIn(10):
			refused[s.ID] = MergeRefusal{Failure: &work.Failure{Summary: "red"}, LostRace: m.trouble(2)}
			continue
		}
		completed.Steps = append(completed.Steps, Completion{Step: s.ID, Stage: stage, Commit: s.Attempt.Snapshot})
		for _, member := range job.Members {
			if s.Whole {
				completed.Steps = append(completed.Steps, Completion{Step: member.ID, Stage: stage, Commit: s.Attempt.Snapshot})
			}
		}
	}
	// After a crash, the target may have gained an unlanded step's change meanwhile.
	for _, s := range job.Complete {
		if s.Stage == Merged && m.oneIn(3) {
			completed.Steps = append(completed.Steps, Completion{Step: s.ID, Stage: Unchanged})
		}
	}
	progress.TargetBase = progress.Tip
	return []Event{completed, TipLanded{Job: job.Job, Progress: progress}, MergeEnded{Job: job.Job, Progress: progress, Refused: refused}}
}
