package driver

import (
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/target"
	"github.com/ralph-squad/ralph/store"
)

// TargetOf returns where a run lands.
func (e *Engine) TargetOf(run store.Run) target.Target {
	landing := stored.Landing(e.DB, run)
	return target.Local{
		Repo:    e.Repo,
		Branch:  run.Target,
		Witness: landing.Witness,
		Lock:    landing.Lock,
		Land:    e.Machine.Land,
	}
}
