package worktree

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

// Leftovers is what commands have done to a worktree, its caches apart.
type Leftovers struct {
	// Found is set if the worktree is not as Reset left it.
	Found bool
	// Touched is set if a file may have come or gone, even for a moment.
	Touched bool
	// Edited holds the tracked files whose content is no longer the commit's.
	Edited []string
	// Scanned is the number of files and folders that were looked at, if nothing was found.
	Scanned int
}

// Leftovers reports what commands have done since Reset, or since the last call
// that found nothing. It changes no file.
func (s *Slot) Leftovers(ctx context.Context) Leftovers {
	if !s.dirty && s.commit != "" && s.scannedAt == s.commit {
		return Leftovers{}
	}
	s.endCommand()
	s.restoreAccess()
	found, err := s.scan()
	if err != nil {
		return Leftovers{Found: true} // the next Reset starts from scratch
	}
	if found.Empty() && s.provisioned {
		if err := s.RestoreGitState(); err == nil {
			s.dirty = false
			s.scannedAt = s.commit
			return Leftovers{Touched: found.Touched, Scanned: found.Scanned}
		}
	}
	edited := slices.DeleteFunc(s.editedFiles(ctx, found), func(path string) bool {
		return slices.Contains(s.editedBySetup, path)
	})
	return Leftovers{Found: true, Edited: edited}
}

// editedFiles returns the tracked files of a scan whose content has changed. A
// generator that writes the same bytes again has edited nothing.
func (s *Slot) editedFiles(ctx context.Context, found manifest.Drift) []string {
	var touched []string
	for _, e := range slices.Concat(found.Changed, found.Missing) {
		if e.Origin == manifest.FromTree {
			touched = append(touched, e.Path)
		}
	}
	if len(touched) == 0 {
		return nil
	}
	slices.Sort(touched)
	for _, e := range found.Changed {
		if e.Origin != manifest.FromTree {
			continue
		}
		if !manifest.Storable(e) {
			return touched
		}
		if err := s.forceReread(e); err != nil {
			return touched
		}
	}
	out, err := s.git(ctx, "", "diff", "--name-only", "-z", "--no-ext-diff", "--no-renames", "--ignore-submodules")
	if err != nil {
		return touched
	}
	return gitcmd.SplitNUL(out)
}

// RestoreGitState undoes what a command did to the worktree's HEAD and index,
// without a scan. It fails if the command left temporary files.
func (s *Slot) RestoreGitState() error {
	s.endCommand()
	temps, err := os.ReadDir(s.ports.temp)
	if err != nil || len(temps) > 0 {
		return fmt.Errorf("%s is not an empty folder", s.ports.temp)
	}
	if err := s.restoreGitDir(s.commit); err != nil {
		return err
	}
	return s.publishIndex()
}
