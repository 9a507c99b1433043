package check

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// This file guesses which earlier steps a step has broken. The guess decides only
// whose acceptance runs first.

// closeness says how near a step's change comes to the work of an earlier step.
type closeness int

const (
	unrelated closeness = iota
	sameFolder
	namedByCheck
	sameFile
	// removedLines means that the step removes lines which the earlier one added.
	removedLines
)

// maxCompared is the most earlier steps whose lines are read.
const maxCompared = 50

// mostLikelyUndoneFirst returns the earlier steps, the closest first, and the
// latest first among equals.
func (x *examination) mostLikelyUndoneFirst() ([]sched.Step, error) {
	earlier := slices.Clone(x.Earlier)
	slices.Reverse(earlier)
	folders := map[string]bool{}
	for _, file := range x.attempt.Files {
		folders[path.Dir(file)] = true
	}
	rank := map[string]closeness{}
	var sharingFiles []sched.Step
	for _, other := range earlier {
		rank[other.ID] = x.closenessByPaths(other, folders)
		if rank[other.ID] == sameFile && len(other.Accept) > 0 && other.Commit != "" {
			sharingFiles = append(sharingFiles, other)
		}
	}
	// Lines cost a process for each step, so they are read only if there is a choice to make.
	if len(sharingFiles) > x.runsLeft {
		removed, err := x.changedLines(x.attempt.Base, x.attempt.Snapshot)
		if err != nil {
			return nil, err
		}
		for _, other := range sharingFiles[:min(len(sharingFiles), maxCompared)] {
			// A commit that cannot be read only keeps the rank that it has.
			added, _ := x.changedLines(other.Commit+"^", other.Commit)
			if removed.takesAwayFrom(added) {
				rank[other.ID] = removedLines
			}
		}
	}
	slices.SortStableFunc(earlier, func(a, b sched.Step) int { return cmp.Compare(rank[b.ID], rank[a.ID]) })
	return earlier, nil
}

// closenessByPaths is given the folders in which the step changes files.
func (x *examination) closenessByPaths(other sched.Step, folders map[string]bool) closeness {
	isChanged := func(word string) bool { return x.changes(strings.TrimSuffix(word, "/...")) }
	inChangedFolder := func(file string) bool { return folders[path.Dir(file)] }
	switch {
	case slices.ContainsFunc(other.Attempt.Files, x.changes):
		return sameFile
	case slices.ContainsFunc(NamedPaths(other.Accept), isChanged):
		return namedByCheck
	case slices.ContainsFunc(other.Attempt.Files, inChangedFolder):
		return sameFolder
	}
	return unrelated
}

// lineBalance says for each line of text how often a change adds it, less how
// often it removes it. A line that has only moved comes to zero.
type lineBalance map[string]int

func (x *examination) changedLines(from, to string) (lineBalance, error) {
	patch := &text.HeadBuffer{Size: maxRead}
	if err := x.Repo.WriteDiff(patch, from, to); err != nil {
		return nil, err
	}
	balance := lineBalance{}
	for line := range strings.Lines(patch.String()) {
		content := strings.TrimSpace(line[1:])
		switch {
		case !hasWord.MatchString(content), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		case line[0] == '+':
			balance[content]++
		case line[0] == '-':
			balance[content]--
		}
	}
	return balance, nil
}

// hasWord tells a line that means something from one such as a closing brace.
var hasWord = regexp.MustCompile(`[\pL\d]`)

// takesAwayFrom reports whether a change removes a line that an earlier one added.
func (b lineBalance) takesAwayFrom(earlier lineBalance) bool {
	for line, count := range earlier {
		if count > 0 && b[line] < 0 {
			return true
		}
	}
	return false
}
