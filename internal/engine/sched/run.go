// Package sched is the state machine of a run, and the only code that changes a
// step, but for completing and landing it: the merge job stores those two, and then
// tells sched. Events go in and effects come out. It has no git, SQL, clock or
// goroutine, so that every decision can be tested with plain values.
package sched

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/engine/queue"
)

// Settings holds what the state machine needs to know of a run.
type Settings struct {
	Run    string
	Target string
	// JobPrefix tells this driver's jobs from those of the run's earlier drivers.
	JobPrefix string

	// MaxWorkers limits the workers and reviewers, and MaxChecks the steps being verified.
	MaxWorkers int
	MaxChecks  int
	// MaxFailures is how often a step may fail before it is given up.
	MaxFailures int
	// Budget is in dollars. Zero is none.
	Budget        float64
	RateLimitWait time.Duration
	// OutageWait is how long set-up is tried again when it fails before any work.
	OutageWait time.Duration

	// Providers names the agents to use, in order of preference.
	Providers []string
	Reviewer  string
	// FanoutSize is the most steps that an agent with a native fan-out is given.
	FanoutSize int
	// DecideQuestions sends a worker's question back to it, not to a person.
	DecideQuestions bool

	Gate []string
	// BaseCheck says when the gate runs on the base.
	BaseCheck BaseCheck
	// GateNamesStep is set if the gate may do something else for each step.
	GateNamesStep bool
	// HoldDoubts has work that is in doubt wait for a person.
	HoldDoubts bool
	// HasMergeGate is set if merges are slow, and so should be few.
	HasMergeGate bool
	// Hold has all verified work wait for a person.
	Hold   bool
	NoLand bool
	// HasCaller is set if the run lands a worktree's own commit, whose author mends it and calls again.
	HasCaller bool

	// Resumed is set if the run has had a driver before.
	Resumed bool
	// OnlyCommand is set for a driver that applies one kind of command and
	// starts no worker.
	OnlyCommand Verb
	// WasCanceled is set if the run had been canceled when it last ended.
	WasCanceled bool
}

// Progress says how far the run's work has come towards the target.
type Progress struct {
	// Tip is the last commit that passed in the clean room.
	Tip string
	// TargetBase is the commit of the target that Tip is built on. They are the
	// same once Tip has landed.
	TargetBase string
	// Landing is the commit that the target is being moved to, if any.
	Landing string
	// Red holds the gate commands that failed on the base and have not passed since.
	Red []string
	// Block says why the target is not at Tip, or why nothing can be merged.
	Block queue.Block
	// LastChecked is the latest Tip on which every step's acceptance has run.
	LastChecked string
}

// Run is the state of one run. It is not safe for concurrent use.
type Run struct {
	graph
	settings  Settings
	progress  Progress
	providers providerSet
	spent     float64

	// workerQueue holds the steps that wait for a worker or a reviewer, most
	// urgent first. checkQueue holds those that wait to be verified, oldest first.
	workerQueue []*node
	checkQueue  []*node
	mergeQueue  mergeQueue
	base        base
	// lastTip is the tip of the latest StartLastCheck.
	lastTip string
	// tipMoves counts the run's tips, from 1.
	tipMoves int
	// justExited holds when each worker exited, for as long as reserveTime.
	justExited map[*node]time.Time
	// rateLimited is set while a step in workerQueue waits for a rate limit, or a pause, to end.
	rateLimited bool
	// anyLostRace is set if some step may have to wait its turn.
	anyLostRace bool
	// anyBlocked is set if some step may have a block that can lift.
	anyBlocked bool
	// setupFailingSince is when set-up began to fail for workers, or zero.
	setupFailingSince time.Time

	jobs        map[string]*job
	jobsStarted int
	// toJoin holds, until Start, the steps whose attempt has outlived its driver.
	toJoin []string

	started  bool
	stopping bool
	canceled bool
	// hasOldChecks is set once the config has other checks than settings.
	hasOldChecks bool
	// editWaits is set while an edit of the plan waits for jobs to end.
	editWaits bool

	// The rest lasts for one call of Apply.
	now     time.Time
	effects []Effect
	err     error
}

// New returns a run whose steps are as given: new, or as they were stored.
func New(settings Settings, progress Progress, steps []Step, providers []Provider) *Run {
	r := &Run{
		graph:      newGraph(steps),
		settings:   settings,
		progress:   progress,
		providers:  newProviderSet(providers),
		tipMoves:   1,
		justExited: map[*node]time.Time{},
		jobs:       map[string]*job{},
		canceled:   settings.WasCanceled && settings.OnlyCommand != "" && settings.OnlyCommand != Take,
	}
	if progress.Block.StopsMerging() && !settings.OnlyCommand.mergesNothing() {
		r.progress.Block = queue.Block{} // a person has asked to try again
	}
	r.base.when = settings.BaseCheck
	r.mergeQueue.catchUp = settings.Resumed && !settings.OnlyCommand.mergesNothing()
	return r
}

// Apply changes the run by one event, starts what can then start, and returns
// the effects. An error is a bug of ours, such as a move between two stages
// that is not allowed. The effects must then be dropped.
func (r *Run) Apply(now time.Time, e Event) ([]Effect, error) {
	r.now = now
	r.effects = nil
	r.err = nil
	r.handle(e)
	if r.started && !r.stopping && !r.hasOldChecks && !r.editWaits {
		r.dispatch()
		r.maybeStartMerge()
		r.maybeStartLastCheck()
	}
	return r.effects, r.err
}

func (r *Run) handle(event Event) {
	switch e := event.(type) {
	case Recovered:
		r.onRecovered(e)
	case Start:
		r.onStart(e)
	case Tick:
		r.applyCommands(e.Commands)
	case CostCounted:
		r.spent = e.USD
	case Stop:
		r.stopping = true
	case Finish:
		r.onFinish(e)
	case WorkerExited:
		r.onWorkerExited(e)
	case WorkEnded:
		r.onWorkEnded(e)
	case VerifyEnded:
		r.onVerifyEnded(e)
	case ReviewEnded:
		r.onReviewEnded(e)
	case StepsCompleted:
		r.onStepsCompleted(e)
	case TipLanded:
		r.onTipLanded(e)
	case MergeEnded:
		r.onMergeEnded(e)
	case GatherEnded:
		r.onGatherEnded(e)
	case TargetChecked:
		r.onTargetChecked(e)
	case BaseChecked:
		r.onBaseChecked(e)
	case LastChecked:
		r.onLastChecked(e)
	case ChecksChanged:
		r.onChecksChanged()
	case RoundPlanned:
		r.onRoundPlanned(e)
	case FindingsCounted:
		r.onFindingsCounted(e)
	case JobFailed:
		r.onJobFailed(e)
	}
}

func (r *Run) onStart(e Start) {
	r.started = true
	for _, s := range r.steps {
		r.enqueue(s)
	}
	r.joinAttempts(e.Commands)
	r.applyCommands(e.Commands)
}

// Idle reports whether nothing is under way, and waiting would change nothing.
func (r *Run) Idle() bool { return len(r.jobs) == 0 && (!r.rateLimited || r.stopping) }

// Steps returns the steps as they are now, in plan order.
func (r *Run) Steps() []Step { return copies(r.steps) }

// Progress returns how far the run's work has come.
func (r *Run) Progress() Progress { return r.progress }

// move is the one place where a step changes its stage.
func (r *Run) move(s *node, to Stage) {
	if !s.Stage.mayBecome(to) {
		r.err = fmt.Errorf("step %s cannot go from %s to %s", s.ID, s.Stage, to)
		return
	}
	r.inStage[s.Stage]--
	r.inStage[to]++
	s.Stage = to
	s.Stalled = false
	s.block = queue.Block{}
	s.Question = ""
	s.SkippedFor = ""
	s.Ended = time.Time{}
	if to.Ended() {
		s.Ended = r.now
	}
}

func (r *Run) emit(effect Effect) { r.effects = append(r.effects, effect) }

func (r *Run) save(s *node) { r.emit(SaveStep{Step: s.Step}) }

// announce stores a step, with an event that tells users what happened to it.
func (r *Run) announce(s *node, kind LogKind, text string) {
	r.save(s)
	r.emit(Log{Step: new(s.Step), Kind: kind, Text: text})
}

func (r *Run) warn(text string) { r.emit(Log{Kind: LogWarning, Text: text}) }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// gate returns the commands that a step must pass by itself. Those that are
// still red on the run's tip are excused.
func (r *Run) gate() []string {
	return slices.DeleteFunc(slices.Clone(r.settings.Gate), func(command string) bool {
		return slices.Contains(r.progress.Red, command)
	})
}
