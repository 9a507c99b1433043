package environ

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// variables holds an environment by name.
type variables map[string]string

func parseVariables(env []string) variables {
	vars := variables{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	return vars
}

func (v variables) list() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		env = append(env, name+"="+v[name])
	}
	return env
}

// insertPath puts dir on PATH, just ahead of the first of the others that is there.
func (v variables) insertPath(dir string, others ...string) {
	path := filepath.SplitList(v["PATH"])
	if slices.Contains(path, dir) {
		return
	}
	at := slices.IndexFunc(path, func(entry string) bool { return slices.Contains(others, filepath.Clean(entry)) })
	v["PATH"] = strings.Join(slices.Insert(path, max(at, 0), dir), ":")
}

// personal matches the variables that name the user's settings, logins and
// download caches. They stay as they are, also where CI keeps those in the checkout.
var personal = regexp.MustCompile(`(?i)^(_|HOME|SHELL|XDG_\w+|RALPH_HOME|SSH_AUTH_SOCK|GIT_CONFIG_\w+|` +
	`CLAUDE_CONFIG_DIR|(CODEX|COPILOT|GEMINI_CLI)_HOME|GO(PATH|ENV|CACHE|MODCACHE|TMPDIR)|GOLANGCI_LINT_CACHE|` +
	`(CARGO|RUSTUP|PNPM|COREPACK|PRE_COMMIT|HEX|GRADLE_USER|MAVEN_USER)_HOME|p?npm_config_(cache|store_dir)|` +
	`(PIP|UV|POETRY|COMPOSER|BUN_INSTALL|ZIG_GLOBAL)_CACHE_DIR|YARN_(CACHE|GLOBAL)_FOLDER|(S?CCACHE|DENO)_DIR|` +
	`UV_PYTHON_INSTALL_DIR|NUGET_(PACKAGES|HTTP_CACHE_PATH)|BUNDLE_USER_CACHE)$`)

// repointVariable returns the value with a placeholder for each checkout that it names.
func (e *Environment) repointVariable(name, value string) string {
	if personal.MatchString(name) {
		return value
	}
	template := e.checkouts.replace(e.checkouts.followLinks(value), func(path, rel string) bool {
		if e.isInstalledAtHome(path, rel) {
			return false
		}
		e.repointed = append(e.repointed, name)
		if exists(path) && !e.isProvided(name, rel) {
			e.untracked = append(e.untracked, fmt.Sprintf("%s (in %s)", rel, name))
		}
		return true
	})
	if !strings.Contains(template, placeholder) {
		return value
	}
	return template
}

// isInstalledAtHome reports whether path is no part of a repository that has
// the user's home folder in its checkout, as one of dotfiles does.
func (e *Environment) isInstalledAtHome(path, rel string) bool {
	home := e.user["HOME"]
	_, homeInCheckout := e.checkouts.relative(home)
	return homeInCheckout && within(home, path) && !e.isTracked(rel)
}

// isProvided reports whether a worktree has what the variable names at rel, or needs none.
func (e *Environment) isProvided(name, rel string) bool {
	isPython := func(p *python) bool { return p.rel != "" && within(p.rel, rel) }
	isBuildFolder := func(f buildFolder) bool { return f.variable == name }
	return e.isTracked(rel) || holds(e.copies, rel) || name == "GOWORK" ||
		len(e.setup) > 0 && strings.Contains(rel, "node_modules") ||
		slices.ContainsFunc(e.pythons, isPython) || slices.ContainsFunc(e.buildFolders, isBuildFolder)
}
