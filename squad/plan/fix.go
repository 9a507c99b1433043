package plan

// Fix says how a step with Findings makes the steps that mend them. Its fields are
// the flags of `ralph squad fix`. No plan file sets it.
type Fix struct {
	// Dir is the folder in which the commands start, and the paths below but for Only and Exclude.
	Dir string `json:"dir,omitempty"`

	// In these, {} stands for a step's file.
	Prompt      string   `json:"prompt,omitempty"`
	Run         string   `json:"run,omitempty"`
	Title       string   `json:"title,omitempty"`
	Accept      []string `json:"accept,omitempty"`
	AcceptFiles []string `json:"accept_files,omitempty"`
	Paths       []string `json:"paths,omitempty"`

	// A file gets a step if it matches Only and holds Grep, where they are set, and does not match Exclude.
	Only    []string `json:"only,omitempty"`
	Grep    string   `json:"grep,omitempty"`
	Exclude []string `json:"exclude,omitempty"`

	// ByDir gives the files of a folder to one step.
	ByDir  bool  `json:"by_dir,omitempty"`
	Batch  int   `json:"batch,omitempty"`
	Canary int   `json:"canary,omitempty"`
	Order  Order `json:"order,omitempty"`
}

// Mending says which findings a step is to mend: those in its Items. A run sets
// it on the steps that it makes.
type Mending struct {
	// Step is the id of the step whose Findings is Command.
	Step    string `json:"step"`
	Command string `json:"command"`
	// Round counts from 1.
	Round int `json:"round"`
}
