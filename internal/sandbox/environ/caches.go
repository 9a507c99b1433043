package environ

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A clone has a cache folder of its own, so that no tool remembers there the result
// of another check. Links lead from it to those of the user's caches that hold only
// downloads, or what a compiler made of given inputs. A tool that is missing from the
// list is slower, and never wrong.

// sharedCaches holds those caches by the tool whose use creates them. The ones
// under "" are shared if the user has them.
var sharedCaches = map[string][]string{
	"npm":      {"node/corepack", "node-gyp", "ms-playwright", "puppeteer", "Cypress", "electron", "prisma"},
	"pnpm":     {"pnpm"},
	"yarn":     {"yarn"},
	"bun":      {".bun"},
	"deno":     {"deno"},
	"python":   {"pip", "pip-tools", "pipenv", "pdm", "pypoetry/cache", "pypoetry/artifacts", "pre-commit", "uv"},
	"uv":       {"uv"},
	"c":        {"ccache"},
	"composer": {"composer"},
	"sbt":      {"coursier"},
	"zig":      {"zig"},
	"": {
		"sccache", "bazelisk", "cabal", "gem", "helm", "huggingface", "mise", "nix", "prek", "rattler", "rebar3",
		"selenium", "torch", "vcpkg",
	},
}

// resultCaches holds the variables that would lead a checker past the clone's cache
// folder, to its memory of results.
var resultCaches = []string{"GOLANGCI_LINT_CACHE", "STATICCHECK_CACHE", "RUFF_CACHE_DIR", "MYPY_CACHE_DIR"}

const goCacheName = "go-build"

func useOwnCache(vars variables, w Worktree) {
	if w.Cache == "" {
		return
	}
	vars["XDG_CACHE_HOME"] = w.Cache
	vars["GOCACHE"] = filepath.Join(w.Cache, goCacheName)
	for _, name := range resultCaches {
		if vars[name] != "" {
			vars[name] = filepath.Join(w.Cache, strings.ToLower(name))
		}
	}
}

// FillCache links the shared caches into the empty cache folder of the clone at dir,
// and also those of the writable places that lie in the user's cache folder.
func (e *Environment) FillCache(dir, cache string, writable []string) error {
	tools := e.Tools(dir, "")
	err := makeGoCache(filepath.Join(cache, goCacheName), e.goCache(), slices.Contains(tools, "go"))
	users := e.userCache()
	if !filepath.IsAbs(users) {
		return err
	}
	for _, name := range cachesToShare(users, tools, writable) {
		link := filepath.Join(cache, name)
		// An earlier link may lead to a folder above this one.
		if !exists(link) && exists(filepath.Join(users, name)) {
			err = errors.Join(err, symlink(filepath.Join(users, name), link))
		}
	}
	return err
}

// cachesToShare returns paths in the user's cache folder, each folder before what it
// holds. It creates the missing caches of the tools.
func cachesToShare(users string, tools, writable []string) (names []string) {
	for tool, caches := range sharedCaches {
		names = append(names, caches...)
		for _, name := range caches {
			if slices.Contains(tools, tool) {
				_ = os.MkdirAll(filepath.Join(users, name), 0o700) // the clone then has its own
			}
		}
	}
	for _, path := range writable {
		name, err := filepath.Rel(realPath(users), path)
		if err == nil && filepath.IsLocal(name) && name != "." {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

func (e *Environment) userCache() string {
	return cmp.Or(e.user["XDG_CACHE_HOME"], filepath.Join(e.user["HOME"], ".cache"))
}

// goCache returns the user's GOCACHE.
func (e *Environment) goCache() string {
	caches := e.userCache()
	config := cmp.Or(e.user["XDG_CONFIG_HOME"], filepath.Join(e.user["HOME"], ".config"))
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(e.user["HOME"], "Library", "Caches")
		config = filepath.Join(e.user["HOME"], "Library", "Application Support")
	}
	saved := readSmallFile(cmp.Or(e.user["GOENV"], filepath.Join(config, "go", "env")))
	savedCache := parseVariables(strings.Split(saved, "\n"))["GOCACHE"]
	return cmp.Or(e.user["GOCACHE"], savedCache, filepath.Join(caches, goCacheName))
}

// makeGoCache makes a GOCACHE that shares the user's compiled code, and in which every
// result of a test has expired. Unlike -count=1 in GOFLAGS, no script can undo that by chance.
func makeGoCache(own, users string, usesGo bool) error {
	err := errors.Join(
		os.Mkdir(own, 0o700),
		// This is the file that `go clean -testcache` writes.
		os.WriteFile(filepath.Join(own, "testexpire.txt"), fmt.Appendln(nil, int64(math.MaxInt64)), 0o600),
		// Without this one, Go would look through all of the user's cache for old entries.
		os.WriteFile(filepath.Join(own, "trim.txt"), fmt.Append(nil, time.Now().Unix()), 0o600),
	)
	if !usesGo || !filepath.IsAbs(users) {
		return err
	}
	const folders = 256
	for i := range folders {
		name := fmt.Sprintf("%02x", i)
		if os.MkdirAll(filepath.Join(users, name), 0o777) == nil {
			err = errors.Join(err, os.Symlink(filepath.Join(users, name), filepath.Join(own, name)))
		}
	}
	return err
}
