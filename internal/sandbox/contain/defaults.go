package contain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
	"/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm",
}

// graphicsCards returns what a program writes to compute on a GPU.
func graphicsCards() []string {
	paths := []string{"/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/accel"}
	nvidia, _ := filepath.Glob("/dev/nvidia*") // the pattern is valid
	if len(nvidia) > 0 {
		// CUDA does not start unless it can name its threads, in /proc/PID/task. No narrower rule covers that.
		paths = append(paths, "/proc")
	}
	return append(paths, nvidia...)
}

// A cache is where some tools write as they build.
type cache struct {
	// tools lists the tools that use the cache, with spaces between them. Missing paths
	// are created only if one of them is in use, or if the list is empty.
	tools   string
	folders []string
	files   []string
}

// Defaults returns what any build in the environment env needs to write:
// devices such as /dev/null, and the caches of common tools. It creates the
// missing caches of the tools in used, since a contained tool could not.
// Whatever the variables say, the result never covers the whole home folder,
// /tmp or a folder on PATH.
func Defaults(env []string, used ...string) []string {
	vars := variables{}
	vars.read(env)
	bins := slices.DeleteFunc(filepath.SplitList(vars["PATH"]), func(dir string) bool { return !filepath.IsAbs(dir) })
	broad := resolveAll(append([]string{vars["HOME"]}, sharedTemps...))
	isUsed := func(tool string) bool { return slices.Contains(used, tool) }

	paths := slices.Concat(devices, graphicsCards())
	for _, c := range caches(vars) {
		create := c.tools == "" || slices.ContainsFunc(strings.Fields(c.tools), isUsed)
		for i, path := range slices.Concat(c.folders, c.files) {
			if !filepath.IsAbs(path) {
				continue
			}
			path = resolve(filepath.Clean(path))
			if slices.ContainsFunc(broad, func(b string) bool { return covers(path, b) }) {
				continue
			}
			if create {
				createIfMissing(path, i < len(c.folders))
			}
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(Subtract(paths, bins), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// sharedTemps are the folders that some programs use whatever TMPDIR says.
var sharedTemps = []string{"/tmp", "/var/tmp"}

// Temps returns the system's temporary folders. It leaves out any that holds a protected folder.
func Temps(protected []string) []string {
	resolved := resolveAll(protected)
	return slices.DeleteFunc(resolveAll(sharedTemps), func(temp string) bool {
		return slices.ContainsFunc(resolved, func(dir string) bool { return covers(temp, dir) })
	})
}

// caches names only the parts of a tool's home that hold neither its settings
// nor the programs that it installs.
func caches(v variables) []cache {
	home := v["HOME"]
	xdgCache := v.path("XDG_CACHE_HOME", home, ".cache")
	config := v.path("XDG_CONFIG_HOME", home, ".config")
	data := v.path("XDG_DATA_HOME", home, ".local/share")
	state := v.path("XDG_STATE_HOME", home, ".local/state")
	cargo := v.path("CARGO_HOME", home, ".cargo")

	golang := variables{}
	if saved, err := os.ReadFile(v.path("GOENV", config, "go/env")); err == nil {
		golang.read(strings.Split(string(saved), "\n"))
	}
	for _, name := range []string{"GOPATH", "GOCACHE", "GOMODCACHE", "GOTMPDIR"} {
		golang[name] = cmp.Or(v[name], golang[name])
	}
	gopath, _, _ := strings.Cut(golang.path("GOPATH", home, "go"), ":")

	return []cache{
		{folders: []string{xdgCache}},
		{tools: "go", folders: []string{
			golang["GOCACHE"], golang["GOMODCACHE"], golang["GOTMPDIR"],
			under(gopath, "pkg"), under(config, "go/telemetry"),
		}},
		{tools: "go", folders: v.all("GOLANGCI_LINT_CACHE")},
		{tools: "npm", folders: append(v.all("npm_config_cache", "NPM_CONFIG_CACHE"), under(home, ".npm"))},
		{tools: "npm pnpm yarn", folders: v.all("COREPACK_HOME")},
		{tools: "pnpm", folders: append(pnpmLocks(v), pnpmStore(v), under(state, "pnpm"))},
		// pnpm downloads the version of itself that a project's "packageManager" names.
		{tools: "pnpm", folders: allUnder(v.path("PNPM_HOME", data, "pnpm"), ".tools")},
		{tools: "yarn", folders: []string{
			v["YARN_CACHE_FOLDER"], v.path("YARN_GLOBAL_FOLDER", home, ".yarn/berry"), under(data, "yarn/berry"),
			yarnRootCache(v),
		}},
		{tools: "bun", folders: []string{
			v.path("BUN_INSTALL_CACHE_DIR", v.path("BUN_INSTALL", home, ".bun"), "install/cache"),
		}},
		{tools: "deno", folders: v.all("DENO_DIR")},
		{
			tools:   "cargo",
			folders: append(allUnder(cargo, "registry", "git"), v["SCCACHE_DIR"]),
			files:   allUnder(cargo, ".package-cache", ".package-cache-mutate", ".global-cache"),
		},
		{tools: "cargo", folders: allUnder(v.path("RUSTUP_HOME", home, ".rustup"), "tmp", "downloads")},
		{tools: "python", folders: v.all("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "PRE_COMMIT_HOME")},
		{tools: "uv", folders: []string{v.path("UV_PYTHON_INSTALL_DIR", data, "uv/python")}},
		{tools: "maven", folders: allUnder(v.path("MAVEN_USER_HOME", home, ".m2"), "repository", "wrapper")},
		{tools: "gradle", folders: allUnder(v.path("GRADLE_USER_HOME", home, ".gradle"),
			"caches", "wrapper", "native", "jdks", "workers", "notifications", ".tmp",
			"build-scan-data", "kotlin-profile")},
		{tools: "sbt", folders: allUnder(home, ".ivy2", ".sbt/boot")},
		{tools: "dotnet", folders: []string{
			v.path("NUGET_PACKAGES", home, ".nuget/packages"), v["NUGET_HTTP_CACHE_PATH"], under(data, "NuGet"),
			// It notes its first run at home, and takes locks in /tmp whatever TMPDIR says.
			under(cmp.Or(v["DOTNET_CLI_HOME"], home), ".dotnet"), "/tmp/.dotnet", newNuGetSettings(home),
		}},
		{tools: "c", folders: v.all("CCACHE_DIR")},
		{tools: "bundle", folders: []string{v.path("BUNDLE_USER_CACHE", home, ".bundle/cache")}},
		{tools: "composer", folders: v.all("COMPOSER_CACHE_DIR")},
		{tools: "mix", folders: []string{under(v.path("HEX_HOME", home, ".hex"), "packages")}},
		// Set-up may call `direnv allow` or `mise trust`.
		{tools: "direnv", folders: []string{under(data, "direnv/allow")}},
		{tools: "mise", folders: []string{v.path("MISE_STATE_DIR", state, "mise"), v["MISE_CACHE_DIR"]}},
		{tools: "cuda", folders: []string{v.path("CUDA_CACHE_PATH", home, ".nv"), under(home, ".triton/cache")}},
		{tools: "zig", folders: v.all("ZIG_GLOBAL_CACHE_DIR")},
	}
}

// yarnRootCache returns the cache that Yarn 1 takes in place of ~/.cache when it runs as root, or "".
func yarnRootCache(v variables) string {
	if os.Getuid() != 0 || v["XDG_CACHE_HOME"] != "" || v["YARN_CACHE_FOLDER"] != "" {
		return ""
	}
	return "/usr/local/share/.cache/yarn"
}

// newNuGetSettings returns the folder in which NuGet must write its first settings, or "" once it has.
func newNuGetSettings(home string) string {
	dir := under(home, ".nuget/NuGet")
	if _, err := os.Stat(filepath.Join(dir, "NuGet.Config")); err == nil {
		return ""
	}
	return dir
}

type variables map[string]string

func (v variables) read(entries []string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		v[name] = value
	}
}

// path returns the variable, or else the default rel under dir.
func (v variables) path(name, dir, rel string) string { return cmp.Or(v[name], under(dir, rel)) }

func (v variables) all(names ...string) []string {
	var values []string
	for _, name := range names {
		values = append(values, v[name])
	}
	return values
}

func under(dir, rel string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, rel)
}

func allUnder(dir string, rels ...string) []string {
	var paths []string
	for _, rel := range rels {
		paths = append(paths, under(dir, rel))
	}
	return paths
}

// createIfMissing creates a missing folder or file. What we cannot create, the tool
// could not have either, so failing is no error.
func createIfMissing(path string, folder bool) {
	if folder {
		_ = os.MkdirAll(path, 0o700)
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
}
