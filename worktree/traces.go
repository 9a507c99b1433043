package worktree

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// Traces is what commands have done to a worktree, its caches apart.
type Traces struct {
	// Left is set if the worktree is not as Reset left it.
	Left bool
	// Stirred is set if a file may have come or gone, even for a moment.
	Stirred bool
	// Edited holds the tracked files whose content is no longer the commit's.
	Edited []string
}

// Traces reports what commands have done since Reset, or since the last call
// that found nothing. It changes no file.
func (s *Slot) Traces(ctx context.Context) Traces {
	s.resume()
	found, err := s.scan()
	if err != nil {
		return Traces{Left: true} // the next Reset starts from scratch
	}
	if found.empty() && s.furnished && s.RestoreGitState() == nil {
		s.used = false
		return Traces{Stirred: found.stirred}
	}
	edited := slices.DeleteFunc(s.editedFiles(ctx, found), func(path string) bool {
		return slices.Contains(s.editedBySetup, path)
	})
	return Traces{Left: true, Edited: edited}
}

// editedFiles returns the tracked files of a scan whose content has changed. A
// generator that writes the same bytes again has edited nothing.
func (s *Slot) editedFiles(ctx context.Context, found drift) []string {
	var touched []string
	for _, e := range slices.Concat(found.changed, found.missing) {
		if e.origin == fromTree {
			touched = append(touched, e.path)
		}
	}
	if len(touched) == 0 {
		return nil
	}
	slices.Sort(touched)
	for _, e := range found.changed {
		if e.origin == fromTree && (!storable(e) || s.reveal(e) != nil) {
			return touched
		}
	}
	out, err := s.git(ctx, "", "diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--ignore-submodules")
	if err != nil {
		return touched
	}
	return splitNUL(out)
}

// RestoreGitState undoes what a command did to the worktree's HEAD and index,
// without a scan. It fails if the command left temporary files.
func (s *Slot) RestoreGitState() error {
	s.resume()
	temps, err := os.ReadDir(s.seat.temp)
	if err != nil || len(temps) > 0 {
		return fmt.Errorf("%s is not an empty folder", s.seat.temp)
	}
	if err := s.restoreAdmin(s.commit); err != nil {
		return err
	}
	return s.publishIndex()
}
