package squad

import "io"

// DiffOptions says what kind of patch to write.
type DiffOptions struct {
	// Binary includes the content of binary files, which `git apply` needs.
	Binary bool
}

// WriteDiff writes the patch of a step's commit or, if it has none, of its
// latest saved attempt. It writes nothing for a step with no saved work.
func (s *Squad) WriteDiff(w io.Writer, run, step string, opts DiffOptions) error {
	from, to, err := s.diffRange(run, step)
	if err != nil || to == "" {
		return err
	}
	if opts.Binary {
		return s.repo.WriteExactDiff(w, from, to)
	}
	return s.repo.WriteDiff(w, from, to)
}

// DiffPreview returns a step's patch in a size that a page can show: it is cut
// after 256 KiB, and a very large file is only named. It is not for `git apply`.
func (s *Squad) DiffPreview(run, step string) (string, error) {
	from, to, err := s.diffRange(run, step)
	if err != nil || to == "" {
		return "", err
	}
	patch, err := s.repo.Patch(from, to)
	return patch.Text, err
}

// diffRange returns the revisions before and after a step's work. The second
// is empty if no work has been saved.
func (s *Squad) diffRange(run, step string) (from, to string, err error) {
	task, err := s.resolveStep(run, step)
	if err != nil {
		return "", "", err
	}
	isPart, err := s.db.SharesCommit(task)
	if err != nil {
		return "", "", err
	}
	// The commit of a section shows a step's part only once git has dropped the step's own.
	if isPart {
		if _, err := s.repo.Tree(task.Snapshot); err == nil {
			return task.Base, task.Snapshot, nil
		}
	}
	_, fixed, err := s.db.FixIn(task.Run, task.ID, task.Commit)
	if err != nil {
		return "", "", err
	}
	from, to = task.Change()
	if fixed {
		// The step made two commits: the merge of the branch, and the fix on top.
		from += "^"
	}
	return from, to, nil
}
