// Package environ gives each worktree an environment of its own. What leads
// from the user's environment into a checkout of the repository is pointed at
// the worktree, and so are the build folders and daemons that tools would share.
package environ

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree"
)

// Worktree is a place that commands run in.
type Worktree struct {
	Dir  string
	Temp string
	// Cache is a clone's own cache folder. A worker's worktree has none.
	Cache string
	// Port is the first of the worktree's ten ports.
	Port int
}

// Environment is the user's environment, examined for one repository. It is
// safe for concurrent use.
type Environment struct {
	checkouts checkouts
	tracked   []string
	setup     []string
	copies    []string
	// user is the environment as it was given.
	user variables
	// template is that environment with a placeholder for each checkout.
	template variables
	// tools holds the tools that the tracked files and set-up call for.
	tools        []string
	buildFolders []buildFolder
	pythons      []*python
	links        []link
	trust        trust

	repointed []string
	// untracked names what was pointed at a path that a new worktree lacks.
	untracked []string
	warnings  []string

	mu sync.Mutex
	// hasStandIns holds the worktrees whose stand-ins have been made.
	hasStandIns map[string]bool
}

// Inspect finds what leads from env into a checkout of the repository. Setup
// holds the set-up commands, and copies the files that worktrees are given. It
// changes nothing. An error gives the cause and the fix of what cannot be repointed.
func Inspect(repo *worktree.Repo, env, setup, copies []string) (*Environment, error) {
	e := &Environment{
		tracked:     repo.TrackedPaths(),
		setup:       setup,
		copies:      copies,
		user:        parseVariables(env),
		template:    variables{},
		hasStandIns: map[string]bool{},
	}
	var err error
	e.checkouts, err = findCheckouts(repo)
	if err != nil {
		return nil, err
	}
	if err := e.refuseCopiedInstalls(repo.Top); err != nil {
		return nil, err
	}
	e.tools = toolsFor(e.tracked, setup)
	e.findBuildFolders(repo.Top)
	e.findLinks()
	e.findTrust(repo.Top)
	// Starting a Python takes time, which most other repositories can save.
	if slices.Contains(e.tools, "python") || e.user["VIRTUAL_ENV"] != "" || e.InCheckout(e.findOnPath("python")) {
		e.findPythons(repo.Top)
	}
	for name, value := range e.user {
		e.template[name] = e.repointVariable(name, value)
	}
	return e, nil
}

// For returns the environment of a command in a worktree, as KEY=value. Command
// is empty for a program that no shell starts, and tools is what Tools returned.
func (e *Environment) For(w Worktree, command string, tools []string) ([]string, error) {
	if err := e.ensureStandIns(w); err != nil {
		return nil, fmt.Errorf("give the worktree an environment of its own: %w", err)
	}
	vars := variables{}
	for name, value := range e.template {
		vars[name] = fill(value, w.Dir)
	}
	// Without the user's own go.work, Go looks for the worktree's.
	if e.template["GOWORK"] != e.user["GOWORK"] && !exists(vars["GOWORK"]) {
		delete(vars, "GOWORK")
	}
	for _, folder := range e.buildFolders {
		vars[folder.variable] = folder.path(w)
	}
	for _, link := range e.links {
		vars.insertPath(link.standIn(w), link.folder)
	}
	for _, python := range e.pythons {
		python.activate(vars, w, slices.Contains(e.setup, command))
	}
	e.trust.extend(vars, w)
	separateDaemons(vars, w)
	useOwnCache(vars, w)
	avoidHardLinks(vars, w, tools)
	return vars.list(), nil
}

// standIns is the folder beside a worktree that holds its stand-ins for the
// user's programs and Python environments. The pool removes it with the worktree.
func standIns(w Worktree) string { return w.Dir + ".tools" }

// ensureStandIns makes the worktree's stand-ins, once a run.
func (e *Environment) ensureStandIns(w Worktree) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hasStandIns[w.Dir] || len(e.links)+len(e.pythons)+len(e.trust.envrcs) == 0 {
		return nil
	}
	if err := os.RemoveAll(standIns(w)); err != nil {
		return err
	}
	for _, link := range e.links {
		if err := symlink(fill(link.target, w.Dir), filepath.Join(link.standIn(w), link.name)); err != nil {
			return err
		}
	}
	for _, python := range e.pythons {
		if err := python.makeStandIn(w); err != nil {
			return err
		}
	}
	if err := e.trust.makeDirenvConfig(w); err != nil {
		return err
	}
	e.hasStandIns[w.Dir] = true
	return nil
}

// Tracked returns the tracked files, sorted. The caller must not change them.
func (e *Environment) Tracked() []string { return e.tracked }

// Checkouts returns the folders of the repository's checkouts.
func (e *Environment) Checkouts() []string { return slices.Clone(e.checkouts.dirs) }

// InCheckout reports whether path, or what it links to, lies in a checkout.
func (e *Environment) InCheckout(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	_, inside := e.checkouts.relative(path)
	_, linked := e.checkouts.relative(realPath(path))
	return inside || linked
}

// Repointed names what is pointed at each worktree.
func (e *Environment) Repointed() []string { return sortedSet(e.repointed) }

// Warnings says where repointing may surprise the user, and what it cannot reach.
func (e *Environment) Warnings() []string {
	warnings := sortedSet(e.warnings)
	if len(e.untracked) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"commands get their worktree's path in place of your checkout's, and a new worktree lacks %s: "+
				"if they need that, make it in `setup`, name it in `copy`, or move it out of the checkout",
			text.List(sortedSet(e.untracked), 5)))
	}
	return warnings
}

// isTracked reports whether rel is a tracked file, or a folder that holds one.
func (e *Environment) isTracked(rel string) bool { return holds(e.tracked, rel) }

// holds reports whether the sorted paths have rel, or a path under it.
func holds(paths []string, rel string) bool {
	if _, found := slices.BinarySearch(paths, rel); found || rel == "." {
		return true
	}
	i, _ := slices.BinarySearch(paths, rel+"/")
	return i < len(paths) && strings.HasPrefix(paths[i], rel+"/")
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func symlink(target, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.Symlink(target, path)
}
