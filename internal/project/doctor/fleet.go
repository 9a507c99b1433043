package doctor

import (
	"context"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/fleet"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/worktree"
)

// ExamineFleet tries each part of the fleet: the server, the git remote and the
// workers. What Examine has reported already, it passes over.
func ExamineFleet(ctx context.Context) []Finding {
	e := &examination{}
	broker, err := fleet.Dial()
	if !e.passes("server", err) {
		return e.findings
	}
	defer broker.Close()
	probe := fleet.Probe{Broker: broker}
	serverIsUp := e.passes("server", probe.Server(ctx))
	if serverIsUp {
		e.note("server", OK, "Temporal at %s takes jobs", broker.Address())
	}

	repo, err := worktree.Open("")
	if err != nil {
		return e.findings
	}
	cfg, err := config.Load(config.UserFile(), config.RepoFile(repo.Top))
	if err != nil {
		return e.findings
	}
	if cfg.Fleet.Remote == "" {
		e.note("remote", Problem, "none is named: set fleet.remote to a git remote that the machines share")
		return e.findings
	}
	probe.Exchange = repo.Exchange(cfg.Fleet.Remote)
	_, base, err := repo.Target(cfg.Into, cfg.NoLand)
	if err != nil || !e.passes("repository", probe.Repository(base)) {
		return e.findings
	}
	remoteID, err := probe.Remote(ctx)
	if !e.passes("remote", err) {
		return e.findings
	}
	e.note("remote", OK, "a ref under refs/ralph/ can be pushed, fetched and deleted")
	if !serverIsUp {
		return e.findings
	}
	kinds := []fleet.Kind{fleet.Agents, fleet.Checks}
	if cfg.Fleet.RemoteCleanRoom {
		kinds = append(kinds, fleet.CleanRoom)
	}
	for _, kind := range kinds {
		workers, err := probe.Workers(ctx, remoteID, kind)
		if e.passes("workers", err) {
			e.note("workers", OK, "asked for %s jobs in the last five minutes: %s", kind, text.List(workers, 10))
		}
	}
	return e.findings
}
