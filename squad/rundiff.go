package squad

import (
	"cmp"
	"io"
	"slices"

	"github.com/ralph-squad/ralph/store"
)

// WriteRunDiff writes the patch of all that a run has completed, and then that of
// each step whose work is held. Commits that others made meanwhile are left out.
func (s *Squad) WriteRunDiff(w io.Writer, run string, opts DiffOptions) error {
	row, err := s.find(run)
	if err != nil {
		return err
	}
	tasks, err := s.db.Tasks(row.ID)
	if err != nil {
		return err
	}
	var completed, held []store.Task
	for _, task := range tasks {
		switch {
		case task.Commit != "" && task.Attempt > 0:
			completed = append(completed, task)
		case task.Phase == phaseHeld:
			held = append(held, task)
		}
	}
	slices.SortFunc(completed, func(a, b store.Task) int { return cmp.Compare(a.Place, b.Place) })
	ranges, err := s.joinedRanges(row.ID, completed)
	if err != nil {
		return err
	}
	for _, task := range held {
		ranges = append(ranges, commitRange{from: task.Base, to: task.Snapshot})
	}
	write := s.repo.WriteDiff
	if opts.Binary {
		write = s.repo.WriteExactDiff
	}
	for _, r := range ranges {
		if err := write(w, r.from, r.to); err != nil {
			return err
		}
	}
	return nil
}

type commitRange struct{ from, to string }

// joinedRanges returns the commits of some steps, oldest first, with one range
// for each series that has no other commit between.
func (s *Squad) joinedRanges(run string, tasks []store.Task) ([]commitRange, error) {
	var commits []string
	for _, task := range tasks {
		commits = append(commits, task.Commit)
	}
	parents, err := s.repo.FirstParents(commits)
	if err != nil {
		return nil, err
	}
	var ranges []commitRange
	for i, task := range tasks {
		if i+1 < len(tasks) && tasks[i+1].Commit == task.Commit {
			continue // the last step of a section stands for it
		}
		from, to := parents[task.Commit], task.Commit
		_, fixed, err := s.db.FixIn(run, task.ID, task.Commit)
		if fixed && err == nil {
			from, err = s.repo.Resolve(from + "^") // the merge of the branch lies below the fix
		}
		if err != nil {
			return nil, err
		}
		if last := len(ranges) - 1; last >= 0 && ranges[last].to == from {
			ranges[last].to = to
		} else {
			ranges = append(ranges, commitRange{from: from, to: to})
		}
	}
	return ranges, nil
}
