package main

import (
	"errors"
	"fmt"
	"slices"
)

// This file counts the runs of the gate that batches need, under the default settings.

// countingGate returns the flag of a gate that counts its runs, and then runs a command.
func countingGate(command string) string { return "--gate=echo >>$NOTES/gates; " + command }

// bors models that queue: it tests a batch once, lands it if it passes, and else
// does the same with each half. It returns the runs, and the branches that land.
func bors(batch []string, passes func([]string) bool) (runs, landed int) {
	switch {
	case passes(batch):
		return 1, len(batch)
	case len(batch) == 1:
		return 1, 0
	}
	firstRuns, firstLanded := bors(batch[:len(batch)/2], passes)
	secondRuns, secondLanded := bors(batch[len(batch)/2:], passes)
	return 1 + firstRuns + secondRuns, firstLanded + secondLanded
}

func (b *bench) goodBranches() error {
	fmt.Println("Eight good branches")
	branches := numbered(8, "b%d")
	ours, err := b.compare("gate runs", func(binary build) (int, error) {
		t, err := b.newTrial(binary, branches...)
		if err != nil {
			return 0, err
		}
		err = t.mustLand(len(branches), "gate", "b*", countingGate("true"))
		return t.count("gates"), err
	})
	if err == nil {
		verdict(ours == 1, "%.0f, target 1", float64(ours))
	}
	return err
}

// twelveAgents runs twelve steps whose agents take three seconds, and returns the runs of the gate.
func (b *bench) twelveAgents(binary build, gate string, landing int) (int, error) {
	t, err := b.newTrial(binary)
	if err != nil {
		return 0, err
	}
	plan, err := t.plan("", 12, "- Add it. `id: s%d` `accept: test -e s%[1]d`\n")
	// Each attempt hands back other work, so none is spared its verdict.
	if err := errors.Join(err, t.configure("", "sleep 3; echo $RALPH_ATTEMPT >$RALPH_STEP")); err != nil {
		return 0, err
	}
	err = t.mustLand(landing, "run", plan, countingGate(gate))
	return t.count("gates"), err
}

func (b *bench) goodAgents() error {
	fmt.Println("Twelve good steps of agents that end together, with the base's run")
	ours, err := b.compare("gate runs", func(binary build) (int, error) { return b.twelveAgents(binary, "true", 12) })
	if err == nil {
		verdict(ours <= 4, "%.0f, target at most 4", float64(ours))
	}
	return err
}

func (b *bench) halfBreak() error {
	fmt.Println("Twelve steps, of which six always break the gate")
	var theirs int
	ours, err := b.compare("gate runs", func(binary build) (runs int, err error) {
		runs, err = b.twelveAgents(binary, "! ls | grep -q '^s.*[02468]$'", 6)
		if binary.isRelease {
			theirs = runs
		}
		return runs, err
	})
	if err == nil && b.released != "" {
		verdict(ours <= theirs, "%.0f, target no more than the release", float64(ours))
	}
	return err
}

func (b *bench) oneCulprit() error {
	fmt.Println("One culprit among 32 branches, one check job: the worst of three places")
	branches := numbered(32, "b%02d")
	ours, err := b.compare("gate runs", func(binary build) (worst int, err error) {
		for _, culprit := range []string{"b01", "b19", "b32"} {
			t, err := b.newTrial(binary, branches...)
			if err != nil {
				return 0, err
			}
			if err := t.mustLand(31, "gate", "b*", "--check-jobs=1", countingGate("test ! -e "+culprit)); err != nil {
				return 0, err
			}
			worst = max(worst, t.count("gates"))
		}
		return worst, nil
	})
	if err != nil {
		return err
	}
	runs, _ := bors(branches, func(batch []string) bool { return !slices.Contains(batch, "b19") })
	printCount("a model of bors", runs, "gate runs")
	verdict(ours <= 12, "%.0f, target at most 12", float64(ours))
	return nil
}

func (b *bench) breakingCommand() error {
	fmt.Println("A command that always breaks the gate")
	var ownRuns int
	ours, err := b.compare("gate runs", func(binary build) (int, error) {
		t, err := b.newTrial(binary)
		if err != nil {
			return 0, err
		}
		plan, err := t.plan("", 1, "- Break it. `run: echo >>$NOTES/runs; touch broken%d`\n")
		if err != nil {
			return 0, err
		}
		err = t.mustLand(0, "run", plan, countingGate("test ! -e broken1"))
		printCount(binary.label, t.count("runs"), "runs of the command")
		if !binary.isRelease {
			ownRuns = t.count("runs")
		}
		return t.count("gates"), err
	})
	if err == nil {
		verdict(ours <= 5 && ownRuns <= 2, fmt.Sprintf("%d and %%.0f, target at most 2 and 5", ownRuns), float64(ours))
	}
	return err
}
