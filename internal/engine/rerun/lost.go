package rerun

import (
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// WithLostWork returns those of some steps whose saved work git no longer has whole.
func WithLostWork(repo *worktree.Repo, base string, steps []sched.Step) []sched.Step {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s sched.Step) bool { return s.Next.Work.Snapshot == "" })
	var commits []string
	for _, s := range steps {
		commits = append(commits, s.Next.Work.Snapshot)
	}
	damaged := repo.Damaged(base, commits)
	return slices.DeleteFunc(steps, func(s sched.Step) bool { return !slices.Contains(damaged, s.Next.Work.Snapshot) })
}
