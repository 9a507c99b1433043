package queue

// Effect is something that the queue asks for. Of the effects of one event, at most the
// last is a question: Look, Stack, Check or Land. With no question, the turn is over.
type Effect interface{ isEffect() }

// Look asks where the target is. Looked or Blocked must follow.
type Look struct{}

// Stack asks for entries to be put on a commit, in order. Stacked must follow.
type Stack struct {
	On      string
	Entries []Entry
}

// Check asks for a verdict on the latest stack. Passed, Blamed, Unexplained, Blocked or Moved must follow.
type Check struct {
	// Target is the commit of the target that the stack is built for.
	Target string
	// MayLand is set unless something keeps the stack off the target.
	MayLand bool
	// EndsRun is set if the stack holds the run's last work.
	EndsRun bool
	// Shared is set if the stack holds a guest. A pass then completes nothing until it has landed.
	Shared bool
}

// Land asks for the target to be moved. Landed, Moved or Blocked must follow.
type Land struct {
	From   string
	To     string
	Shared bool
}

// Refuse says that an entry is out of the queue, for its conflicts or what it was Blamed for.
type Refuse struct{ ID ID }

// Release says that guests are left to their own runs, with no verdict.
type Release struct{ IDs []ID }

// Follow says that the work goes on top of commits that others have made.
type Follow struct{ From, To string }

// Arrived says that the target holds the verified entries already.
type Arrived struct{}

// Event answers a question, or begins the turn.
type Event interface{ isEvent() }

// Begin begins the turn.
type Begin struct{}

// Looked says where the target is. The flags are needed only if it has moved.
type Looked struct {
	// Head is empty if there is no such branch.
	Head string
	// HoldsLanded is set if Head has all the run's work that has landed, and HoldsTip if
	// it has the verified entries too.
	HoldsLanded bool
	HoldsTip    bool
	// MovedBack is set if Head is an ancestor of the commit that the run builds on.
	MovedBack bool
}

// Stacked gives the stack that was built.
type Stacked struct {
	Top string
	// Order holds the entries that are in it, lowest first.
	Order []ID
	// Conflicts holds the others, with the files in which they conflict.
	Conflicts map[ID][]string
}

// Passed says that the stack has passed.
type Passed struct {
	// Red holds the gate's commands that are still excused, and fail.
	Red []string
	// AfterOutage is set if an outage has ended during the turn.
	AfterOutage bool
}

// Blamed names entries that must come out of the stack.
type Blamed struct {
	IDs []ID
	// AtFault is not set for entries that are only in doubt, or cannot be judged.
	AtFault bool
}

// Unexplained says that the stack failed, and that nothing is to blame.
type Unexplained struct {
	// Block is what to say if that happens too often.
	Block Block
}

// Withdrawn says, in place of Landed, that runs have taken their entries back.
type Withdrawn struct{ IDs []ID }

// Blocked says that the question cannot be answered until a person acts.
type Blocked struct{ Block Block }

// Moved says that the target is no longer where the stack was built for.
type Moved struct{}

// Landed says that the target has been moved.
type Landed struct{}

func (Look) isEffect()    {}
func (Stack) isEffect()   {}
func (Check) isEffect()   {}
func (Land) isEffect()    {}
func (Refuse) isEffect()  {}
func (Release) isEffect() {}
func (Follow) isEffect()  {}
func (Arrived) isEffect() {}

func (Begin) isEvent()       {}
func (Looked) isEvent()      {}
func (Stacked) isEvent()     {}
func (Passed) isEvent()      {}
func (Blamed) isEvent()      {}
func (Unexplained) isEvent() {}
func (Withdrawn) isEvent()   {}
func (Blocked) isEvent()     {}
func (Moved) isEvent()       {}
func (Landed) isEvent()      {}
