package environ

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// buildFolder is a folder of build output that worktrees would share.
type buildFolder struct {
	variable string
	// rel is the tool's usual place for it in a project.
	rel string
	// ignored is set if the repository keeps that place out of git.
	ignored bool
}

// path returns the worktree's own folder. Output that git would not ignore must not lie in the worktree.
func (f buildFolder) path(w Worktree) string {
	if f.ignored {
		return filepath.Join(w.Dir, f.rel)
	}
	return filepath.Join(w.Temp, f.rel)
}

func (e *Environment) findBuildFolders(top string) {
	cargo := e.readCargoConfig(top)
	for _, candidate := range []struct {
		variable string
		rel      string
		// sharedOtherwise is set if the folder is shared also without the variable.
		sharedOtherwise bool
	}{
		{"CARGO_TARGET_DIR", "target", cargo.sharesTarget || leavesProject(e.user["CARGO_BUILD_TARGET_DIR"])},
		{"CARGO_BUILD_BUILD_DIR", "target", cargo.sharesBuild},
		{"UV_PROJECT_ENVIRONMENT", ".venv", false},
		{"MIX_BUILD_ROOT", "_build", false},
		{"MIX_BUILD_PATH", "_build", false},
		{"MIX_DEPS_PATH", "deps", false},
		{"ZIG_LOCAL_CACHE_DIR", ".zig-cache", false},
		{"TOX_WORK_DIR", ".tox", false},
		// In a linked worktree, these two use the main checkout's cache.
		{"NX_CACHE_DIRECTORY", ".nx/cache", e.isTracked("nx.json")},
		{"NX_WORKSPACE_DATA_DIRECTORY", ".nx/workspace-data", e.isTracked("nx.json")},
		{"TURBO_CACHE_DIR", ".turbo/cache", e.isTracked("turbo.json") || e.isTracked("turbo.jsonc")},
	} {
		value := e.user[candidate.variable]
		if leavesProject(value) || value == "" && candidate.sharedOtherwise {
			e.buildFolders = append(e.buildFolders, buildFolder{
				variable: candidate.variable,
				rel:      candidate.rel,
				// uv puts an ignore file of its own into an environment.
				ignored: candidate.rel == ".venv" || e.ignores(top, candidate.rel),
			})
			e.repointed = append(e.repointed, candidate.variable)
		}
	}
}

// leavesProject reports whether a setting names a folder outside the project that it is read in.
func leavesProject(path string) bool { return path != "" && !filepath.IsLocal(path) }

// ignores reports whether the top .gitignore names rel, or a folder above it.
// Any other rule is overlooked, which costs only a folder that is not kept warm.
func (e *Environment) ignores(top, rel string) bool {
	if !e.isTracked(".gitignore") || e.isTracked(rel) {
		return false
	}
	for line := range strings.Lines(readSmallFile(filepath.Join(top, ".gitignore"))) {
		rule := strings.Trim(strings.TrimPrefix(strings.TrimSpace(line), "**"), "/")
		if rule != "" && within(rule, rel) {
			return true
		}
	}
	return false
}

// cargoConfig says which of cargo's folders its config files put outside the worktree.
type cargoConfig struct {
	sharesTarget bool
	sharesBuild  bool
}

func (e *Environment) readCargoConfig(top string) cargoConfig {
	home := filepath.Join(e.user["HOME"], ".cargo")
	var files []string
	for _, name := range []string{"config", "config.toml"} {
		files = append(files, filepath.Join(home, name), filepath.Join(cmp.Or(e.user["CARGO_HOME"], home), name))
	}
	usersFiles := len(files)
	for _, path := range slices.Concat(e.tracked, e.copies) {
		if strings.HasSuffix(path, ".cargo/config.toml") || strings.HasSuffix(path, ".cargo/config") {
			files = append(files, filepath.Join(top, path))
		}
	}

	var config cargoConfig
	for i, file := range files {
		var content struct {
			Build struct {
				TargetDir string `toml:"target-dir"`
				BuildDir  string `toml:"build-dir"`
			} `toml:"build"`
		}
		if toml.Unmarshal([]byte(readSmallFile(file)), &content) != nil {
			continue // cargo will say what is wrong with it
		}
		// A relative path starts beside the file's own .cargo folder.
		project, _ := filepath.Rel(top, filepath.Dir(filepath.Dir(file)))
		shared := func(dir string) bool {
			return dir != "" && (i < usersFiles || filepath.IsAbs(dir) || strings.Contains(dir, "{cargo-cache-home}") ||
				leavesProject(filepath.Join(project, dir)))
		}
		config.sharesTarget = config.sharesTarget || shared(content.Build.TargetDir)
		config.sharesBuild = config.sharesBuild || shared(content.Build.BuildDir)
	}
	return config
}
