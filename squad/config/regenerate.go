package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
)

// Regenerate names generated files, and the command that writes them. A conflict
// in those files alone is settled by running the command, with no agent.
type Regenerate struct {
	// Paths holds globs of the generated files.
	Paths []string `json:"paths"`
	// Manifests holds globs of go.mod and JSON files that the command reads and
	// may rewrite. A conflict in one is first merged entry by entry.
	Manifests []string `json:"manifests,omitempty"`
	// Run is a shell command.
	Run string `json:"run"`
}

func (r Regenerate) validate() error {
	if len(r.Paths) == 0 || strings.TrimSpace(r.Run) == "" {
		return errors.New("regenerate needs both paths and run")
	}
	for _, pattern := range slices.Concat(r.Paths, r.Manifests) {
		if err := glob.Check(pattern); err != nil {
			return fmt.Errorf("regenerate: %w", err)
		}
	}
	return nil
}
