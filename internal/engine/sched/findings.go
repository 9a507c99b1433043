package sched

import (
	"fmt"
	"slices"
	"strings"
)

// Findings says what the pass of an agent's step proves. It is stored as JSON,
// so its names are a format.
type Findings struct {
	Proof  Proof   `json:"proof,omitempty"`
	Doubts []Doubt `json:"doubts,omitempty"`
}

// Proof compares a step's acceptance before and after its work.
type Proof string

// The kinds of proof. A step with no acceptance has none.
const (
	// Fixed means that the acceptance failed on the step's base.
	Fixed Proof = "fixed"
	// Kept means that it passed there too.
	Kept Proof = "kept"
)

// Doubt is a reason to think that a pass does not show that the step was done.
type Doubt struct {
	Kind DoubtKind `json:"kind"`
	Text string    `json:"text"`
}

// DoubtKind is the kind of a Doubt, as users see it.
type DoubtKind string

// The kinds of doubt. docs/proof.md describes them.
const (
	NoChange     DoubtKind = "no-change"
	EditedChecks DoubtKind = "edited-checks"
	FewerTests   DoubtKind = "fewer-tests"
	Undid        DoubtKind = "undid"
	LeftOut      DoubtKind = "left-out"
)

// Warning words the doubt as one of the run's warnings.
func (d Doubt) Warning(step string) string {
	return fmt.Sprintf("step %s is in doubt (%s): %s", step, d.Kind, d.Text)
}

// Has reports whether there is a doubt of this kind.
func (f Findings) Has(kind DoubtKind) bool {
	return slices.ContainsFunc(f.Doubts, func(doubt Doubt) bool { return doubt.Kind == kind })
}

// kinds names the kinds of the doubts.
func (f Findings) kinds() string {
	var kinds []string
	for _, doubt := range f.Doubts {
		kinds = append(kinds, string(doubt.Kind))
	}
	return strings.Join(slices.Compact(kinds), ", ")
}

// takeFindings gives a step the findings of its latest attempt. The doubts about
// its work that has landed still stand.
func (r *Run) takeFindings(s *node, found Findings) {
	s.Attempt.Findings = Findings{Proof: found.Proof, Doubts: slices.Clone(s.LandedDoubts)}
	for _, doubt := range found.Doubts {
		if s.isNewDoubt(doubt) {
			s.Attempt.Findings.Doubts = append(s.Attempt.Findings.Doubts, doubt)
			r.emit(Log{Step: new(s.Step), Kind: LogWarning, Text: doubt.Warning(s.ID)})
		}
	}
}

func (s *Step) isNewDoubt(doubt Doubt) bool { return !slices.Contains(s.LandedDoubts, doubt) }

func (r *Run) holdsForDoubts(s *node) bool {
	return r.settings.HoldDoubts && slices.ContainsFunc(s.Attempt.Findings.Doubts, s.isNewDoubt)
}

// IsAgentsWork reports whether the step's work comes from an agent, wholly or as
// the fix of a branch. Only such work has Findings.
func (s *Step) IsAgentsWork() bool {
	if s.Folder != "" || len(s.Undoes) > 0 {
		return false // a person has written it, or has asked for it
	}
	return s.Run == "" && (s.Branch == "" || s.Attempt.Provider != "")
}
