package provider

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// adapters holds the built-in agents in order of preference.
var adapters = []*adapter{&claude, &codex, &opencode, &gemini, &copilot}

func builtin(name string) *adapter {
	i := slices.IndexFunc(adapters, func(a *adapter) bool { return a.caps.Name == name })
	if i < 0 {
		return nil
	}
	return adapters[i]
}

// builtinFor returns the built-in agent that a provider's name and settings stand for, or nil.
func builtinFor(name string, cfg Config) *adapter { return builtin(cmp.Or(cfg.Agent, name)) }

// Builtin returns the names of the built-in agents, in order of preference.
func Builtin() []string {
	names := make([]string, len(adapters))
	for i, a := range adapters {
		names[i] = a.caps.Name
	}
	return names
}

// New returns the built-in agent that cfg.Agent or else name stands for, or else a
// provider that runs cfg.Command. With cfg.Protocol, it is cfg.Command under any
// name. New does not check that the program is installed.
func New(name string, cfg Config) (Provider, error) {
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("providers.%s: %w", name, err)
	}
	if cfg.Protocol == protocolACP {
		return newACPAgent(name, cfg), nil
	}
	if a := builtinFor(name, cfg); a != nil {
		return &agent{adapter: a, cfg: cfg}, nil
	}
	if len(cfg.Command) == 0 {
		return nil, fmt.Errorf("unknown provider %q: use one of %s, or set command under [providers.%s]",
			name, strings.Join(Builtin(), ", "), name)
	}
	return &command{name: name, cfg: cfg}, nil
}

// Check reports whether the provider's program is there, without running it.
// If not, it returns an *Error of kind Unusable that says how to install it.
// A program named by a relative path is found in each worktree, so it passes.
func Check(name string, cfg Config) error {
	p, err := New(name, cfg)
	if err != nil {
		return &Error{Kind: Unusable, Message: err.Error()}
	}
	binary := p.Capabilities().Binary
	if inWorktree(binary) {
		return nil
	}
	if _, err := exec.LookPath(binary); err != nil {
		return cannotStart(name, cfg, err)
	}
	return nil
}

// LoginHint reports whether an agent's credentials are visible in the
// environment or in its files, and how to log in. It does not try them, and it
// does not look into the system's keychain. A user's own command needs none.
func LoginHint(name string, cfg Config) (found bool, fix string) {
	a := builtinFor(name, cfg)
	if cfg.Protocol == protocolACP {
		a = knownACPProgram(cfg.Command)
	}
	if a == nil || a.loggedIn == nil {
		return true, ""
	}
	env := environment(cfg.Env)
	isSet := func(name string) bool { return env.get(name) != "" }
	found = slices.ContainsFunc(a.credentialVars, isSet) || a.loggedIn(env)
	return found, a.login
}

// inWorktree reports whether a program is named by a relative path, such as ./agent.sh.
func inWorktree(program string) bool {
	return !filepath.IsAbs(program) && strings.ContainsRune(program, filepath.Separator)
}

// isStartError reports whether a program is missing or cannot be executed.
func isStartError(err error) bool {
	var lookup *exec.Error
	return errors.Is(err, exec.ErrNotFound) || errors.As(err, &lookup)
}

// cannotStart returns the error for a program that is missing or not executable, with the fix.
func cannotStart(name string, cfg Config, cause error) *Error {
	var message string
	switch {
	case errors.Is(cause, fs.ErrPermission):
		message = fmt.Sprintf("provider %s: %v: make it executable with chmod +x", name, cause)
	case len(cfg.Command) == 0:
		a := builtinFor(name, cfg)
		message = fmt.Sprintf("%s is not installed: run `npm install -g %s`", a.caps.Name, a.npm)
	case inWorktree(cfg.Command[0]):
		message = fmt.Sprintf("provider %s: cannot find the program %q in the worktree: "+
			"commit it, name it in `copy`, or give its absolute path under [providers.%s], and run the plan again",
			name, cfg.Command[0], name)
	default:
		message = fmt.Sprintf("provider %s: cannot find the program %q: "+
			"install it, or correct command under [providers.%s]",
			name, cfg.Command[0], name)
	}
	return &Error{Kind: Unusable, Message: message}
}
