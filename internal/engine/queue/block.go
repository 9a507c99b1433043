package queue

// Block is what keeps work from going on, through no fault of its own. The zero value is none.
type Block struct {
	Kind BlockKind
	// Reason tells a person what has happened, and what to do.
	Reason string
	// Commit is set with TargetUnfit.
	Commit string `json:",omitempty"`
}

// BlockKind is stored with a run, so its values are a format.
type BlockKind string

// These blocks keep verified work off the target.
const (
	// Obstructed means that the target refuses to move, as a checkout with edits in the way does.
	Obstructed BlockKind = "obstructed"
	// GateRed means that a gate which was red on the base still is.
	GateRed BlockKind = "gate-red"
	// TipUnfit means that work which is complete fails checks that have changed since.
	TipUnfit BlockKind = "tip-unfit"
	// TargetMissing means that there is no such branch.
	TargetMissing BlockKind = "target-missing"
	// TargetRewritten means that the target has lost commits during the run.
	TargetRewritten BlockKind = "target-rewritten"
	// TargetUnfit means that the run's work conflicts or fails on the target's new commit.
	TargetUnfit BlockKind = "target-unfit"
	// TargetRestless means that the target moved again each time that its checks had passed.
	TargetRestless BlockKind = "target-restless"
	// TargetUnverified means that a worker has moved the target itself.
	TargetUnverified BlockKind = "target-unverified"
)

// These blocks keep work from being judged at all.
const (
	// RedBase means that set-up or the gate fails on the base, and has never passed there.
	RedBase BlockKind = "red-base"
	// Outage means that a suite fails without the work too, where it has passed before.
	Outage BlockKind = "outage"
	// TooSlow is an Outage in which the suite times out.
	TooSlow BlockKind = "too-slow"
	// Unsteady means that a suite fails and passes too often to judge by.
	Unsteady BlockKind = "unsteady"
	// NoVerdict means that a step's reviewer has not decided.
	NoVerdict BlockKind = "no-verdict"
)

// IsSet reports whether anything is blocked.
func (b Block) IsSet() bool { return b.Kind != "" }

// StopsMerging reports whether the block keeps work from being judged.
func (b Block) StopsMerging() bool { return b.Kind == RedBase || b.Kind == TooSlow || b.MayLift() }

// MayLift reports whether the block may go with nobody's help.
func (b Block) MayLift() bool { return b.Kind == Outage || b.Kind == Unsteady }
