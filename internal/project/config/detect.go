package config

import (
	"cmp"

	"github.com/ralph-squad/ralph/internal/project/checkout"
	"github.com/ralph-squad/ralph/internal/project/starter"
	"github.com/ralph-squad/ralph/squad"
)

// Detect gives cfg the set-up and the gate that `init` would write for the target, unless the repository
// has a config file, or a gate is set, even to nothing. It returns what it found, or nil if it did not look.
func Detect(here checkout.Checkout, cfg *squad.Config) (*starter.Starter, error) {
	hasFile := !cfg.FromTarget && here.Top() != "" && exists(RepoFile(here.Top()))
	if cfg.Gate != nil || hasFile {
		return nil, nil
	}
	files, err := here.Committed(cmp.Or(cfg.Into, "HEAD"))
	if err != nil {
		return nil, err
	}
	found := starter.For(files)
	if len(found.Gate) == 0 {
		return &found, nil
	}
	cfg.Gate = found.Gate
	if cfg.Setup == nil {
		cfg.Setup = found.Setup
		if cfg.SetupInputs == nil {
			cfg.SetupInputs = found.SetupInputs
		}
	}
	if cfg.Cache == nil {
		cfg.Cache = found.Cache
	}
	return &found, nil
}
