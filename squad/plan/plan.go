// Package plan turns the text of a plan into steps and their graph. It knows
// nothing of git or of the database.
package plan

// Plan is a list of steps in document order. The steps' After fields form an
// acyclic graph.
type Plan struct {
	// Format names the dialect that the plan was read from.
	Format Format `json:"format"`
	// Title is the plan's first heading or name. It may be empty.
	Title string `json:"title,omitempty"`
	Steps []Step `json:"steps"`

	// warnings describe text that Parse saw and did not read as work.
	warnings []string
	guesses  []string
}

// Format names a plan dialect.
type Format string

// Step is one unit of work: one worktree, one worker, one commit.
type Step struct {
	ID string `json:"id"`
	// Title is one line, without keys and marks.
	Title string `json:"title"`
	// Body is the rest of the step's own text, without keys and marks.
	Body string `json:"body,omitempty"`
	// Context is the text that the step inherits from the headings above it.
	Context string `json:"context,omitempty"`
	// Group is the heading that the step stands under.
	Group string `json:"group,omitempty"`
	// Line is where the step starts in its file, counted from 1.
	Line int `json:"line,omitempty"`
	// After holds the ids of the step's direct dependencies, whether they were
	// written out or follow from the order of the document.
	After []string `json:"after,omitempty"`
	// Accept holds shell commands that must exit 0.
	Accept []string `json:"accept,omitempty"`
	// AcceptFiles holds paths that must exist.
	AcceptFiles []string `json:"accept_files,omitempty"`
	// Paths holds the globs that the step may change. Empty means any path.
	Paths []string `json:"paths,omitempty"`
	// Run is a shell command that does the work in place of an agent.
	Run string `json:"run,omitempty"`
	// Findings is a shell command that reports faults. When the step's turn comes, agents
	// mend what it reports until it passes.
	Findings string `json:"findings,omitempty"`
	Fix      *Fix   `json:"fix,omitempty"`
	// Mends is set on a step that a run has made for some of those faults.
	Mends *Mending `json:"mends,omitempty"`
	// Items holds the files that `each` or `fix` has made the step for. No plan file sets it.
	Items []string `json:"items,omitempty"`
	// Branch is an existing branch that holds the work already. It is merged
	// with its commits kept. No plan file sets it.
	Branch   string `json:"branch,omitempty"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	// Done marks a step that the plan's author has ticked.
	Done bool `json:"done,omitempty"`
	// Dropped marks a step of a run that an edit has taken out of its plan. No plan file sets it.
	Dropped bool `json:"dropped,omitempty"`
	// Approval holds the step until a person approves it.
	Approval bool `json:"approval,omitempty"`
	// Hold keeps the step's verified work from landing until a person has read it.
	Hold bool `json:"hold,omitempty"`
	// Together names a set of steps that pass the gate only as a whole, and land as one
	// commit or not at all. It is empty for a step that lands by itself.
	Together string `json:"together,omitempty"`
	// Whole marks the step that a run adds to such a set. It takes their work through the
	// gate, and is where an agent repairs that. No plan file sets it.
	Whole bool `json:"whole,omitempty"`
}
