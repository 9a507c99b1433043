package stored

import (
	"encoding/json"
	"fmt"

	"github.com/ralph-squad/ralph/squad/config"
	"github.com/ralph-squad/ralph/store"
)

// Config returns the settings of a run.
func Config(run store.Run) (config.Config, error) {
	// What is stored leaves out the settings that are off or empty, so no default may fill them in.
	var cfg config.Config
	if err := json.Unmarshal([]byte(run.Config), &cfg); err != nil {
		return cfg, fmt.Errorf("read the settings of run %s: %w", run.ID, err)
	}
	return cfg, nil
}

// WithConfig returns a run's row with other settings.
func WithConfig(run store.Run, cfg config.Config) (store.Run, error) {
	encoded, err := json.Marshal(cfg)
	run.Config = string(encoded)
	return run, err
}
