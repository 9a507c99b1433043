package sched

import (
	"fmt"
	"slices"
	"strings"
)

// Findings says what the pass of a step proves. It is stored as JSON,
// so its names are a format.
type Findings struct {
	Proof  Proof   `json:"proof,omitempty"`
	Doubts []Doubt `json:"doubts,omitempty"`
	// Breaks holds the ids of the steps that its doubts of the kind Undid are about.
	Breaks []string `json:"breaks,omitempty"`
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
	Flaky        DoubtKind = "flaky"
	Secret       DoubtKind = "secret"
	Silenced     DoubtKind = "silenced"
	Reverted     DoubtKind = "reverted"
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
	r.addDoubts(s, found)
}

func (r *Run) addDoubts(s *node, found Findings) {
	findings := &s.Attempt.Findings
	findings.Breaks = slices.Concat(findings.Breaks, found.Breaks)
	for _, doubt := range found.Doubts {
		if !slices.Contains(findings.Doubts, doubt) {
			findings.Doubts = append(slices.Clone(findings.Doubts), doubt)
			r.emit(Log{Step: new(s.Step), Kind: LogWarning, Text: doubt.Warning(s.ID)})
		}
	}
}

// onDoubtsInMerge takes in doubts that only a merged tree could show. An earlier approval
// did not know of them.
func (r *Run) onDoubtsInMerge(s *node, found Findings) {
	r.addDoubts(s, found)
	if r.holdsFor(s, found) || found.Has(Secret) {
		s.ApprovedSnapshot = ""
		r.holdForDoubts(s)
		return
	}
	r.save(s)
	r.enqueue(s)
}

func (s *Step) isNewDoubt(doubt Doubt) bool { return !slices.Contains(s.LandedDoubts, doubt) }

func (r *Run) holdsForDoubts(s *node) bool { return r.holdsFor(s, s.Attempt.Findings) }

// holdsFor reports whether some doubts about a step are for a person to decide. A secret
// always is, and so is a branch that would land in part.
func (r *Run) holdsFor(s *node, found Findings) bool {
	holds := func(doubt Doubt) bool {
		if doubt.Kind == Secret {
			return s.isNewDoubt(doubt) && s.whole == nil // a section is searched and held as a whole
		}
		return s.isNewDoubt(doubt) && (doubt.Kind == Reverted || r.settings.HoldDoubts && !s.IsPersonsWork())
	}
	return slices.ContainsFunc(found.Doubts, holds)
}

// HasApproved reports whether a person has approved the step's work with this doubt before them.
func (s *Step) HasApproved(doubt Doubt) bool {
	return s.ApprovedSnapshot == s.Attempt.Snapshot && slices.Contains(s.Attempt.Findings.Doubts, doubt)
}
