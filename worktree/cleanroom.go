package worktree

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// cleanRoomPrefix starts the folder name of each worktree of the clean room.
// No worker is ever given such a folder.
const cleanRoomPrefix = "clean-"

// buildFiles holds the names of files that say what a project depends on and
// how it is built. The list only adds occasions to drop the caches.
var buildFiles = []string{
	"*.lock", "*.lockb", "*-lock.*", "*.sh", "*.mk", "*.cmake", "*.gradle", "*.gradle.kts", "*.csproj", "*.gemspec",
	"makefile", "gnumakefile", "cmakelists.txt", "meson.build", "justfile", "build.rs", "cargo.toml", "pom.xml",
	"package.json", "pnpm-workspace.yaml", "tsconfig*.json", "go.mod", "go.work", "gemfile", "composer.json", "mix.exs",
	"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "pipfile",
}

// CleanRoom returns the pool of worktrees in which only set-up and checks run.
// Its worktrees have folders and caches of their own, and take their numbers
// from the same range as those of p.
func (p *Pool) CleanRoom(f Provisioning) *Pool {
	room := p.repo.newPool(p.home, cleanRoomPrefix, f)
	room.workers = p
	return room
}

func (p *Pool) isCleanRoom() bool { return p.prefix == cleanRoomPrefix }

// takenByOtherPool reports whether a number belongs to a worktree of the other
// kind: a worker's if p is the clean room, and the reverse.
func (p *Pool) takenByOtherPool(number int) bool {
	other := cleanRoomPrefix
	if p.isCleanRoom() {
		other = ""
	}
	_, err := os.Lstat(p.slotDir(other, number))
	return err == nil
}

// cachesOutdated reports whether the clean room's caches might hold something
// that a fresh clone of the commit would not come to have.
func (s *Slot) cachesOutdated(commit string) (bool, error) {
	if !s.isWarmCleanRoom() {
		return false, nil
	}
	if s.commit == "" || s.cachesUnknown {
		return true, nil
	}
	changes, err := s.repo.changes(s.commit, commit)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(changes, s.outdatesCaches) {
		return true, nil
	}
	return s.namedByScripts(changes)
}

// outdatesCaches reports whether a change may remove a dependency, or the
// source or the rule that something in a cache was built from.
func (s *Slot) outdatesCaches(c objects.Change) bool {
	f := &s.pool.provisioning
	switch {
	case c.Mode == filemode.Empty, isBuildFile(c.Path), s.namedByCommands(c.Path):
		return true
	case len(f.Setup) == 0:
		return false
	case len(f.SetupInputs) > 0:
		return glob.Match(f.SetupInputs, c.Path)
	}
	// Any file that exists already may be the list of dependencies.
	return s.files.Find(c.Path) != nil
}

func isBuildFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return slices.ContainsFunc(buildFiles, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	})
}

// suspendCachePatterns turns off the cache patterns until restore is called, so that
// the next cleaning removes the caches like any other untracked files.
func (s *Slot) suspendCachePatterns() (restore func()) {
	patterns := s.files.Cache
	s.files.Cache = nil
	s.files.RereadFolders()
	s.dirty = true
	s.provisioned = false
	s.cachesUnknown = false
	s.listing = cacheListing{}
	return func() { s.files.Cache = patterns }
}
