package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/contain"
)

// contain keeps commands out of the user's checkouts, the git folder and our
// state. A cache never opens one of those; a grant, being the user's own word, does.
func (r *Runner) contain(settings Settings) (warnings []string, err error) {
	checkouts, err := settings.Repo.Checkouts()
	if err != nil {
		return nil, err
	}
	r.guard = []string{settings.Repo.Common, settings.StateDir}
	for _, checkout := range checkouts {
		r.guard = append(r.guard, checkout.Dir)
	}
	granted, warnings := grants(settings)
	r.shared = slices.Concat(contain.Carve(contain.Defaults(r.env), r.guard), granted, []string{os.DevNull})
	return warnings, nil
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
	return contain.Carve(granted, nil), warnings
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
