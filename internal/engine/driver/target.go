package driver

import (
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/store"
)

// TargetOf returns where a run lands.
func (e *Engine) TargetOf(run store.Run) target.Target {
	landing := stored.Landing(e.DB, run)
	local := target.Local{
		Repo:    e.Repo,
		Branch:  run.Target,
		Witness: landing.Witness,
		Lock:    landing.Lock,
		Land:    e.Machine.Land,
	}
	remote, isRemote := e.Repo.RemoteBranchNamed(run.Target)
	if !isRemote {
		return local
	}
	local.Branch = remote.Name
	return target.Remote{
		Branch: remote,
		Local:  local,
		Mask:   e.Machine.Mask,
		Warn:   func(warning string) error { return stored.Log(e.DB, run.ID, store.KindWarning, warning) },
	}
}
