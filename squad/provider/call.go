package provider

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

// call is one start of an agent's program.
type call struct {
	Request
	model  string
	effort string
	// session is the conversation to continue, or "".
	session string
	// userArgs holds the user's own arguments, which prepare must place.
	userArgs []string
	// vars is the environment in which to look for the agent's settings.
	vars environment

	// prepare fills in the rest.
	args []string
	env  []string
	// wrapper, if set, is a command that is given the program and its arguments.
	wrapper []string
	// newSession is the id of a new conversation, for an agent that lets us choose it.
	newSession string
}

func (c *call) add(args ...string) { c.args = append(c.args, args...) }

// option adds a flag with its value, unless that is empty or the user gave the
// flag too: most of the agents refuse a flag that comes twice.
func (c *call) option(flag, value string, aliases ...string) {
	if value != "" && !c.userGave(append(aliases, flag)...) {
		c.add(flag + "=" + value)
	}
}

// userGave reports whether the user's own arguments hold one of the flags.
func (c *call) userGave(flags ...string) bool {
	return slices.ContainsFunc(c.userArgs, func(arg string) bool { return isFlag(arg, flags) })
}

func isFlag(arg string, flags []string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return slices.Contains(flags, name)
}

// withoutFlags drops the given flags from args, each with the values that follow it.
func withoutFlags(args, flags []string) []string {
	var kept []string
	dropping := false
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			dropping = isFlag(arg, flags)
		}
		if !dropping {
			kept = append(kept, arg)
		}
	}
	return kept
}

// variable returns the value of one of the request's RALPH_ variables.
func (c *call) variable(key string) string {
	for _, entry := range slices.Backward(c.Env) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// writable returns the paths that the call needs to write. Containment holds it to those.
// Without containment, the agent's own sandbox must still allow them.
func (c *call) writable() []string {
	paths := filepath.SplitList(c.variable("RALPH_WRITABLE"))
	if len(paths) == 0 {
		paths = contain.Defaults(append(os.Environ(), Config{Env: c.vars}.environ()...))
	}
	return append(paths, c.vars.home("Library/Caches"))
}

// allowedDirs returns the folders besides Dir that the agent's own sandbox must allow.
func (c *call) allowedDirs() []string {
	dirs := append(slices.Clone(c.ExtraDirs), c.TempDir)
	if c.Access != Edit {
		return dirs
	}
	for _, path := range c.writable() {
		// Codex's sandbox does not start if it is told of /dev/pts or /dev/shm.
		isKernels := strings.HasPrefix(path, "/dev/") || path == "/proc"
		if isDir(path) && !isKernels && path != c.Dir && !slices.Contains(dirs, path) {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
