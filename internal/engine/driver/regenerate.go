package driver

import "github.com/ralph-squad/ralph/internal/engine/regenerate"

func (e *Engine) newSettler() *regenerate.Settler {
	settler := &regenerate.Settler{
		Run:      e.ID,
		Protect:  e.Config.Protect,
		Squash:   e.Config.Squash,
		Repo:     e.Repo,
		DB:       e.DB,
		Pool:     e.Machine.Workers(),
		Executor: e.Machine, // it is part of merging, which a fleet leaves to the driver
		Mask:     e.Machine.Mask,
	}
	for _, rule := range e.Config.Regenerate {
		settler.Rules = append(settler.Rules, regenerate.Rule(rule))
	}
	return settler
}
