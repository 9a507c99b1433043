package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
	"github.com/ralph-squad/ralph/internal/sandbox/environ"
)

// limits says where the commands of a run may write, besides their own worktree.
type limits struct {
	env []string
	// protected holds the user's checkouts, the git folder and our state. A cache inside
	// one of them stays read-only. Only the config's `writable` can open them.
	protected []string
	// fixed holds what does not depend on the tools in use.
	fixed     []string
	temps     []string
	pnpmStore string

	mu sync.Mutex
	// caches holds the caches for each set of tools that was asked about.
	caches map[string][]string
}

func newLimits(settings Settings, env []string, environment *environ.Environment, granted []string) *limits {
	l := &limits{
		env:       env,
		protected: append([]string{settings.Repo.Common, settings.StateDir}, environment.Checkouts()...),
		pnpmStore: contain.PnpmStore(env),
		caches:    map[string][]string{},
	}
	l.temps = contain.Temps(l.protected)
	l.fixed = slices.Concat(granted, l.temps, []string{os.DevNull})
	return l
}

// shared returns what every command may write. It creates the missing caches of the tools.
func (l *limits) shared(tools []string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := strings.Join(tools, " ")
	caches, known := l.caches[key]
	if !known {
		caches = contain.Subtract(contain.Defaults(l.env, tools...), l.protected)
		l.caches[key] = caches
	}
	return slices.Concat(caches, l.fixed)
}

// variables returns the environment variables that keep the tools from writing outside the limits.
func (l *limits) variables(temp string, tools []string) []string {
	// uvx locks the folder of the user's installed tools even to run another.
	vars := []string{"UV_TOOL_DIR=" + filepath.Join(temp, "uv-tools")}
	// On its first run, each of these would note in the user's settings that it has told of its telemetry.
	for _, tool := range []string{"ASTRO", "NEXT", "NUXT", "GATSBY"} {
		vars = append(vars, tool+"_TELEMETRY_DISABLED=1")
	}
	if slices.Contains(tools, "pnpm") && l.pnpmStore != "" {
		// Left to choose, pnpm fails to write a probe beside its store, and makes a store in the worktree.
		vars = append(vars, "npm_config_store_dir="+l.pnpmStore, "pnpm_config_store_dir="+l.pnpmStore)
	}
	return vars
}

// grants returns the places that `writable` names. It creates the missing
// ones, since only what exists can be granted.
func grants(settings Settings) (granted, warnings []string) {
	home, _ := os.UserHomeDir() // without one, "~" names nothing
	for _, path := range settings.Writable {
		if path == "~" || strings.HasPrefix(path, "~/") {
			path = home + path[1:]
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(settings.Repo.Top, path)
		}
		if !exists(path) && !settings.Repo.Contains(path) {
			if err := os.MkdirAll(path, 0o777); err != nil {
				warnings = append(warnings, fmt.Sprintf("writable: %v", err))
			}
		}
		granted = append(granted, path)
	}
	return contain.Subtract(granted, nil), warnings
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
