package server

import (
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// OpenRepository sets Repo and DB for the repository that dir is in. The caller
// closes DB. It refuses a Config under which no task could run.
//
// It also fixes the target in Config.Into. Otherwise a later `git switch` by the
// operator would send callers' work to another branch.
func (o *Options) OpenRepository(dir string) error {
	repo, err := worktree.Open(dir)
	if err != nil {
		return err
	}
	anyPlan := &plan.Plan{Steps: []plan.Step{{ID: "1", Title: "Any step", Run: "true"}}}
	trial := squad.Job{Config: o.Config, Plan: anyPlan}
	if err := trial.Validate(); err != nil {
		return err
	}
	o.Config.Into, _, err = repo.Target(o.Config.Into, o.Config.NoLand)
	if err != nil {
		return err
	}
	o.Repo = repo.Common
	o.DB, err = store.OpenOutside("", repo.Contains)
	return err
}
