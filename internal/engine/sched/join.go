package sched

import "slices"

// This file takes over the attempts that have outlived their driver, on other machines.

// joinAttempts starts a job for each such attempt, which goes on under its own
// number. A driver that starts no worker joins only those that its command stops.
func (r *Run) joinAttempts(commands []Command) {
	for _, id := range r.toJoin {
		s := r.byID[id]
		stopsIt := func(c Command) bool {
			isNamed := slices.Contains(c.Steps, id) || c.Verb == Cancel && len(c.Steps) == 0
			return isNamed && !r.leavesToNextDriver(c) && r.ValidateCommand(c) == ""
		}
		if r.settings.OnlyCommand != "" && !slices.ContainsFunc(commands, stopsIt) {
			continue
		}
		agent := s.Attempt.Provider
		if s.Kind() == CommandStep {
			agent = ""
		}
		j := r.beginJob(workJob, s)
		r.emit(StartWork{Job: j.id, Steps: copies([]*node{s}), Agent: agent, Gate: r.gate()})
	}
	r.toJoin = nil
}
