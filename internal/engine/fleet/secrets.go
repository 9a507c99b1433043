package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/leak"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

// withholdSecrets takes out of an attempt's branches and record all that holds one of this
// worker's secrets, which the driver does not know. Those branches stay in the worker's clone.
func (j *servedJob) withholdSecrets(
	secrets *secret.Masker, task work.Task, branches map[string]string, r *record,
) error {
	start := cmp.Or(task.Start, task.Base)
	for name, commit := range branches {
		found, err := leak.Find(j.leased, j.repo, secrets, leak.Work{Base: start, Snapshot: commit})
		if err != nil {
			return err
		}
		if len(found.Leaks) == 0 {
			continue
		}
		delete(branches, name)
		delete(r.Beside, name[len(task.Branch):])
		summary := found.Failure().Summary
		r.Events = append(r.Events, work.Event{Warning: fmt.Sprintf("%s stays in %s: %s", name, j.repo.Top, summary)})
		if name != task.Branch {
			continue
		}
		if err := j.handBack(start, task, &r.Result.Edited[0], summary); err != nil {
			return err
		}
	}
	return nil
}

// handBack makes an attempt one that has failed and left the files of start as they were.
func (j *servedJob) handBack(start string, task work.Task, edited *work.Edited, why string) error {
	tree, err := j.repo.Tree(start)
	if err != nil {
		return err
	}
	edited.Snapshot, err = j.repo.Draft(tree, task.Message, slices.Compact(slices.Clone(task.Parents))...)
	if edited.Exit != nil {
		edited.Exit.Error = why
		edited.Exit.Spoilt = true
	}
	return err
}
