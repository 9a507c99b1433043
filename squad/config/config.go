// Package config holds what a caller says about a run: its Job, Config and Limits.
// Package squad has each of these names too.
package config

import (
	"runtime"
	"slices"
	"time"

	"github.com/ralph-squad/ralph/squad/provider"
)

// Config holds the settings of a run. It is stored with the run, so that a
// resumed run behaves as it began, but see Origin. Start from DefaultConfig.
type Config struct {
	// Provider names the agents to use, in order of preference. Empty means
	// the first one that is installed.
	Provider []string `json:"provider,omitempty"`
	// Providers configures built-in agents and defines commands as agents.
	Providers map[string]provider.Config `json:"providers,omitempty"`
	// Review names an agent that reads each verified diff and may refuse it.
	Review     string     `json:"review,omitempty"`
	OnQuestion OnQuestion `json:"on_question"`
	Fanout     Fanout     `json:"fanout"`
	// FanoutSize is the most steps that one native invocation is given.
	FanoutSize int `json:"fanout_size"`

	// Gate holds commands that must pass on each merged result before it lands.
	Gate []string `json:"gate,omitempty"`
	// JUnit holds globs of the JUnit XML files that the checks write.
	JUnit []string `json:"junit,omitempty"`
	// MergeGate holds slow commands, which run after Gate on merged results only.
	MergeGate []string `json:"merge_gate,omitempty"`
	// CheckRetries is how often a failed suite is run again before anything is
	// blamed. Nil means DefaultCheckRetries.
	CheckRetries *int `json:"check_retries,omitempty"`
	// OutageWait is how long the run waits for a suite that fails without any new
	// work to pass again. Nil means DefaultOutageWait.
	OutageWait *time.Duration `json:"outage_wait,omitempty"`
	// AllowKnownFailures lets the gate pass although tests fail that failed on the
	// base. It needs JUnit.
	AllowKnownFailures bool `json:"allow_known_failures,omitempty"`
	// Protect holds globs that no step may change.
	Protect []string `json:"protect,omitempty"`
	// Tests holds globs of the files that the checks are made of. Empty means the
	// usual test paths of common languages.
	Tests []string `json:"tests,omitempty"`
	// OnDoubt says what becomes of a step that has doubts. Empty means warn.
	OnDoubt OnDoubt `json:"on_doubt,omitempty"`
	// Strict refuses a plan that has judgment-only steps.
	Strict bool `json:"strict,omitempty"`
	// AllowRedBase starts the run although the gate fails on the base commit.
	AllowRedBase bool `json:"allow_red_base,omitempty"`

	// Copy holds globs of untracked files that every worktree is given.
	Copy []string `json:"copy,omitempty"`
	// Setup holds commands that prepare a worktree for each tree it holds.
	Setup []string `json:"setup,omitempty"`
	// SetupInputs, when set, limits Setup to trees in which these globs differ.
	SetupInputs []string `json:"setup_inputs,omitempty"`
	// Services holds commands that serve on a port. Each worker and each suite has its own.
	Services []string `json:"services,omitempty"`
	// Cache holds untracked paths that a worktree keeps between steps.
	Cache []string `json:"cache,omitempty"`
	// CleanRoom says whether checks that count may find caches. Empty means cold.
	CleanRoom CleanRoom `json:"clean_room,omitempty"`
	// Regenerate holds the generated files whose conflicts a command settles.
	Regenerate []Regenerate `json:"regenerate,omitempty"`
	// Contain limits where workers and checks may write, if the system can.
	Contain bool `json:"contain"`
	// RefuseNested keeps an agent from starting a run in the same repository, also
	// where it is not contained.
	RefuseNested bool `json:"refuse_nested,omitempty"`
	// TryDrafts has Draft run set-up and the new plan's checks, as Try does. If some
	// pass already, the plan goes back once, for checks that fail first.
	TryDrafts bool `json:"try_drafts,omitempty"`
	// Writable holds further places that workers and checks may write.
	Writable []string `json:"writable,omitempty"`

	// Jobs and CheckJobs limit the workers and the checks that run at once.
	Jobs      int `json:"jobs"`
	CheckJobs int `json:"check_jobs"`
	// Attempts is how often a step may fail before it is given up.
	Attempts int `json:"attempts"`
	// Timeout limits a worker, and CheckTimeout a check or set-up command.
	Timeout      time.Duration `json:"timeout"`
	CheckTimeout time.Duration `json:"check_timeout"`
	// StallTimeout ends an agent that is silent for this long. Zero never does.
	StallTimeout time.Duration `json:"stall_timeout"`
	// RateLimitWait is the longest that the run waits for a rate limit to end.
	RateLimitWait time.Duration `json:"rate_limit_wait"`
	// ProgressInterval is the time between worker updates. Zero means none.
	ProgressInterval time.Duration `json:"progress_interval"`
	// Budget, in dollars, stops new work once it is spent. Zero is none.
	Budget float64 `json:"budget,omitempty"`

	// Hold has verified work wait until a person approves it.
	Hold bool `json:"hold,omitempty"`
	// Notify is a shell command that is told, as JSON on stdin, when a step needs a
	// person and when the run ends.
	Notify string `json:"notify,omitempty"`

	// Origin is set for settings that were read from the config files. The run's checks then follow those.
	Origin *Origin `json:"origin,omitempty"`

	// Fleet holds the settings for running on several machines.
	Fleet Fleet `json:"fleet,omitzero"`

	// Into is the target: a local branch, or a remote's such as origin/main. Empty
	// means the current branch.
	Into string `json:"into,omitempty"`
	// FromTarget says that these settings are the target's, and the same for every
	// worktree. The files of Copy then come from the main worktree.
	FromTarget bool `json:"from_target,omitempty"`
	// Squash lands each step's Branch as one commit, with no merge commit.
	Squash bool `json:"squash,omitempty"`
	// NoLand leaves the result on the run's branch.
	NoLand bool `json:"no_land,omitempty"`
	// PullRequest, with NoLand, has the ralph command open a pull request when
	// the run ends. A Squad only keeps the wish with the run.
	PullRequest bool `json:"pull_request,omitempty"`
	// CommitTemplate is a text/template for commit messages, with the fields
	// ID, Title, Body, Group, Plan, Run, Checks and Files.
	CommitTemplate string `json:"commit_template,omitempty"`
}

// Origin says how settings were read from the config files, so that they can be read again.
type Origin struct {
	// Branch is that of the checkout whose file was read. It is empty for a detached HEAD.
	Branch string `json:"branch,omitempty"`
	// Flags holds the keys that flags have set.
	Flags []string `json:"flags,omitempty"`
}

// Reread returns a run's settings with the checks that its config files have now, and the keys
// that have changed. The run began on the commit base of its target, which is now at head.
type Reread func(cfg Config, base, head string) (_ Config, changed []string, _ error)

// Fanout says how the ready steps of a group reach an agent.
type Fanout string

// The ways to fan out.
const (
	// FanoutAuto is native where the provider declares it, else workers.
	FanoutAuto Fanout = "auto"
	// FanoutNative gives one invocation the whole group.
	FanoutNative Fanout = "native"
	// FanoutWorkers gives each step an invocation of its own.
	FanoutWorkers Fanout = "workers"
)

// CleanRoom says whether the clean room keeps its caches from check to check.
type CleanRoom string

// The kinds of clean room.
const (
	// CleanRoomWarm keeps the clone's path and the Cache folders.
	CleanRoomWarm CleanRoom = "warm"
	// CleanRoomCold keeps neither: each check has a fresh clone.
	CleanRoomCold CleanRoom = "cold"
)

// TrustsCaches reports whether a check that counts may find what an earlier one has left.
func (c Config) TrustsCaches() bool { return c.CleanRoom == CleanRoomWarm }

// OnQuestion says what an agent is told to do when it is unsure.
type OnQuestion string

// The ways to treat a question.
const (
	// Ask holds the step until a person answers.
	Ask OnQuestion = "ask"
	// Decide has the agent take the most reasonable option and record it.
	Decide OnQuestion = "decide"
)

// DefaultConfig returns the settings that apply where nothing else is said.
func DefaultConfig() Config {
	return Config{
		OnQuestion:       Ask,
		OnDoubt:          OnDoubtAsk,
		Fanout:           FanoutAuto,
		FanoutSize:       8,
		Contain:          true,
		RefuseNested:     true,
		Jobs:             4,
		CheckJobs:        max(2, runtime.NumCPU()/2),
		Attempts:         3,
		Timeout:          30 * time.Minute,
		CheckTimeout:     10 * time.Minute,
		StallTimeout:     15 * time.Minute,
		RateLimitWait:    30 * time.Minute,
		ProgressInterval: 180 * time.Second,
	}
}

// OnDoubt says what becomes of a step that has doubts.
type OnDoubt string

// The ways to treat a doubt.
const (
	// OnDoubtWarn lands the step, and reports its doubts.
	OnDoubtWarn OnDoubt = "warn"
	// OnDoubtAsk holds the step until a person approves or rejects it.
	OnDoubtAsk OnDoubt = "ask"
)

// What Config.CheckRetries and Config.OutageWait are unless they are set.
const (
	DefaultCheckRetries = 2
	DefaultOutageWait   = 30 * time.Second
)

// maxServices is one less than a worktree has ports. The last is for a build tool's daemon.
const maxServices = 9

// maxCheckRetries is the most that Config.CheckRetries may be.
const maxCheckRetries = 100

func valueOr[T any](setting *T, fallback T) T {
	if setting == nil {
		return fallback
	}
	return *setting
}

// WholeGate returns the commands that a merged tree must pass.
func (c Config) WholeGate() []string { return slices.Concat(c.Gate, c.MergeGate) }

// Retries returns CheckRetries, or its default.
func (c Config) Retries() int { return valueOr(c.CheckRetries, DefaultCheckRetries) }

// WaitForOutage returns OutageWait, or its default.
func (c Config) WaitForOutage() time.Duration { return valueOr(c.OutageWait, DefaultOutageWait) }
