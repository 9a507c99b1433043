package squad

import (
	"github.com/ralph-squad/ralph/internal/engine/clean"
	"github.com/ralph-squad/ralph/internal/engine/control"
	"github.com/ralph-squad/ralph/squad/config"
)

// These names are defined, and described, in package config.
type (
	// Job is config.Job.
	Job = config.Job
	// Config is config.Config.
	Config = config.Config
	// Limits is config.Limits.
	Limits = config.Limits
	// Origin is config.Origin.
	Origin = config.Origin
	// Reread is config.Reread.
	Reread = config.Reread
	// Fleet is config.Fleet.
	Fleet = config.Fleet
	// Regenerate is config.Regenerate.
	Regenerate = config.Regenerate
	// Fanout is config.Fanout.
	Fanout = config.Fanout
	// CleanRoom is config.CleanRoom.
	CleanRoom = config.CleanRoom
	// OnQuestion is config.OnQuestion.
	OnQuestion = config.OnQuestion
	// OnDoubt is config.OnDoubt.
	OnDoubt = config.OnDoubt
)

// The values of those types, and the defaults.
const (
	FanoutAuto          = config.FanoutAuto
	FanoutNative        = config.FanoutNative
	FanoutWorkers       = config.FanoutWorkers
	CleanRoomWarm       = config.CleanRoomWarm
	CleanRoomCold       = config.CleanRoomCold
	Ask                 = config.Ask
	Decide              = config.Decide
	OnDoubtWarn         = config.OnDoubtWarn
	OnDoubtAsk          = config.OnDoubtAsk
	DefaultCheckRetries = config.DefaultCheckRetries
	DefaultOutageWait   = config.DefaultOutageWait
)

// DefaultConfig returns the settings that apply where nothing else is said.
func DefaultConfig() Config { return config.DefaultConfig() }

type (
	// Taken is the worktree of a person who has taken a step: its Run, Step and Dir, its
	// Conflicts with what has landed, its SetupFailure, and the command that opens the
	// agent's Conversation.
	Taken = control.Taken
	// Trial says how a plan's checks end on its Target, at Commit: GateFailure, and Steps.
	Trial = control.Trial
	// CommandTrial is one command of a Trial's Gate: the end of its Output, and the Tests in its reports.
	CommandTrial = control.CommandTrial
	// StepTrial is one step of a Trial: its ID, the Proof that a pass would give, and its Failure now.
	StepTrial = control.StepTrial
	// Cleaned is what Clean has removed (Worktrees, Branches, Runs) and kept (Kept, Saved, KeptRuns).
	Cleaned = clean.Cleaned
)
