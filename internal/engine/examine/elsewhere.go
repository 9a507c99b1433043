package examine

import (
	"os"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
)

// FilesElsewhere returns the files in which a step fails the gate, if they are all outside its
// paths. Only a compiler's or a linter's errors count: a test that fails is a sign of a fault
// within the paths, wherever the test is.
func (e *Examiner) FilesElsewhere(step sched.Step, failure *work.Failure) ([]string, error) {
	if failure == nil || !failure.Suite.IsGate || len(step.Paths) == 0 || len(failure.Tests) > 0 || failure.TimedOut {
		return nil, nil
	}
	if step.Mends != nil {
		return nil, nil // there are other ways to mend a finding
	}
	files, err := e.Repo.Files(failure.Commit)
	if err != nil {
		return nil, err
	}
	checkout := findings.Checkout{Disk: os.DirFS(e.Repo.Top), Command: failure.Command}
	for _, file := range files {
		checkout.Files = append(checkout.Files, file.Path)
	}
	found := findings.Read([]byte(failure.Excerpt()), checkout).Errors()
	mayBeOwn := func(f findings.Finding) bool {
		// A test runner names a line, but no column or rule.
		return f.Unplaced != "" || f.Column == 0 && f.Rule == "" || glob.Match(step.Paths, f.File)
	}
	if slices.ContainsFunc(found, mayBeOwn) {
		return nil, nil
	}
	return found.Files(), nil
}
