package sched

// Kind says where a step's work comes from.
type Kind int

// The kinds of step. A person may take over any that has work to do.
const (
	// AgentStep is done by an agent.
	AgentStep Kind = iota
	// CommandStep is done by a shell command.
	CommandStep
	// BranchStep merges a branch, which an agent may mend.
	BranchStep
	// FixStep makes steps for what its checker reports, and is done when that passes.
	FixStep
	// UndoStep reverts other steps.
	UndoStep
	// WholeStep has the work of a section's steps, which an agent may repair.
	WholeStep
	// DoneStep is ticked in the plan, or was landed by an earlier run.
	DoneStep
)

// Kind returns the kind of the step.
func (s *Step) Kind() Kind {
	switch {
	case s.Done || s.Earlier != nil:
		return DoneStep
	case s.Whole:
		return WholeStep
	case len(s.Undoes) > 0:
		return UndoStep
	case s.Findings != "":
		return FixStep
	case s.Run != "":
		return CommandStep
	case s.Branch != "":
		return BranchStep
	}
	return AgentStep
}

// DoneBefore reports whether the step was done before the run began.
func (s *Step) DoneBefore() bool { return s.Kind() == DoneStep }

// MayNeedAgent reports whether the step may come to be given to an agent, in a
// run that allows each step so many attempts.
func (s *Step) MayNeedAgent(attempts int) bool {
	if s.Kind() == FixStep {
		return s.Fix == nil || s.Fix.Run == ""
	}
	return s.Kind() == AgentStep || s.Kind() == BranchStep && attempts > 1
}

// mayUseAgent is MayNeedAgent, and also holds of a whole if there is an agent to repair it.
func (r *Run) mayUseAgent(s *node) bool {
	canRepair := s.Kind() == WholeStep && len(s.Providers(r.settings.Providers)) > 0
	return canRepair || s.MayNeedAgent(r.settings.MaxFailures)
}

// HasWorker reports whether a command or an agent would do the step again, in a run
// that allows each step so many attempts. None would for a branch that is only gated.
func (s *Step) HasWorker(attempts int) bool {
	return s.Kind() == CommandStep || s.MayNeedAgent(attempts)
}

// IsPersonsWork reports whether a person has written the step's work, or has asked for it by `undo`.
func (s *Step) IsPersonsWork() bool { return s.Folder != "" || s.Kind() == UndoStep }

// IsAgentsWork reports whether the step's work comes from an agent, wholly or in part.
func (s *Step) IsAgentsWork() bool {
	isMended := (s.Kind() == BranchStep || s.Kind() == WholeStep) && s.Attempt.Provider != ""
	return !s.IsPersonsWork() && (s.Kind() == AgentStep || isMended || s.Section.ByAgent)
}

// IsPlainBranch reports whether the step is a branch that nobody has mended for it.
func (s *Step) IsPlainBranch() bool {
	return s.Kind() == BranchStep && !s.IsAgentsWork() && !s.IsPersonsWork() && s.Author == ""
}
