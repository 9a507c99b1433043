package merging

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/queue"
	"github.com/ralph-squad/ralph/internal/engine/stored"
)

// checkingBranch returns the branch that keeps a stack from `git gc --prune=now` until it is the run's tip.
func (m *merge) checkingBranch() string { return stored.BranchPrefix(m.run.ID) + "being-checked" }

// whileKept checks a stack that has a branch meanwhile. It is an error if git has lost a part
// of one that passes all the same, since the target must never point at that.
func (m *merge) whileKept(built stack, check func() (queue.Event, error)) (queue.Event, error) {
	top := built.top()
	if top == built.base {
		return check()
	}
	if err := m.Repo.SetBranch(m.checkingBranch(), top); err != nil {
		return nil, err
	}
	m.kept = top
	event, err := check()
	if event == nil && err == nil && len(m.Repo.Damaged(built.base, []string{top})) > 0 {
		err = fmt.Errorf("git has lost objects of %s, as under `git gc --prune=now`", text.ShortCommit(top))
	}
	return event, err
}

// dropKept deletes the branch of whileKept.
func (m *merge) dropKept() error {
	if m.kept == "" {
		return nil
	}
	return m.Repo.DeleteBranches(map[string]string{m.checkingBranch(): m.kept})
}
