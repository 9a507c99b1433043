package environ

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
)

// toolOfFile gives the tool that a file's name, or its extension, calls for.
var toolOfFile = map[string]string{
	"go.mod": "go", "go.work": "go", ".go": "go",
	"package.json":   "npm",
	"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm",
	"yarn.lock": "yarn", ".yarnrc.yml": "yarn",
	"bun.lock": "bun", "bun.lockb": "bun", "bunfig.toml": "bun",
	"deno.json": "deno", "deno.jsonc": "deno",
	"Cargo.toml":     "cargo",
	"pyproject.toml": "python", "requirements.txt": "python", ".py": "python", ".pyx": "python",
	".pre-commit-config.yaml": "python",
	"uv.lock":                 "uv", "uv.toml": "uv",
	"pom.xml": "maven", "mvnw": "maven",
	".gradle": "gradle", "build.gradle.kts": "gradle", "settings.gradle.kts": "gradle", "gradlew": "gradle",
	".sbt":    "sbt",
	".csproj": "dotnet", ".fsproj": "dotnet", ".sln": "dotnet",
	".c": "c", ".cc": "c", ".cpp": "c",
	"Gemfile":       "bundle",
	"composer.json": "composer",
	"mix.exs":       "mix",
	"build.zig":     "zig",
	".envrc":        "direnv",
	"mise.toml":     "mise", ".mise.toml": "mise",
}

// toolOfProgram gives the tool that a word of a command calls for.
var toolOfProgram = map[string]string{
	"go": "go", "golangci-lint": "go",
	"npm": "npm", "npx": "npm",
	"pnpm": "pnpm", "pnpx": "pnpm",
	"yarn": "yarn",
	"bun":  "bun", "bunx": "bun",
	"deno":  "deno",
	"cargo": "cargo",
	"pip":   "python", "poetry": "python", "pre-commit": "python",
	"uv": "uv", "uvx": "uv",
	"mvn":      "maven",
	"gradle":   "gradle",
	"sbt":      "sbt",
	"dotnet":   "dotnet",
	"bundle":   "bundle",
	"composer": "composer",
	"mix":      "mix",
	"zig":      "zig",
	"direnv":   "direnv",
	"mise":     "mise",
}

// Tools returns the build tools that a command in dir may use, sorted: those
// of the repository, those that the command names, and those that a step has
// since brought to the top of dir.
func (e *Environment) Tools(dir, command string) []string {
	entries, _ := os.ReadDir(dir) // the command will report a missing folder
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	tools := slices.Concat(e.tools, toolsFor(names, []string{command}))
	if slices.Contains(tools, "npm") {
		manifest := readSmallFile(filepath.Join(dir, "package.json"))
		for _, manager := range []string{"pnpm", "yarn", "bun"} {
			if strings.Contains(manifest, `"`+manager+"@") {
				tools = append(tools, manager)
			}
		}
	}
	return sortedSet(tools)
}

func toolsFor(files, commands []string) []string {
	found := map[string]bool{}
	for _, file := range files {
		found[toolOfFile[path.Base(file)]] = true
		found[toolOfFile[path.Ext(file)]] = true
	}
	for _, word := range shell.Words(commands...) {
		found[toolOfProgram[word]] = true
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

// readSmallFile returns the content of a regular file of at most 1 MB, and otherwise "".
func readSmallFile(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	content, _ := os.ReadFile(path) // what we cannot read, a tool cannot either
	return string(content)
}

// separateDaemons keeps tools from handing their work to a server that the
// user or another worktree started. Such a server has that one's rights and files.
func separateDaemons(vars variables, w Worktree) {
	vars["NX_DAEMON"] = "false"
	vars["TURBO_DAEMON"] = "false"
	vars["MSBUILDDISABLENODEREUSE"] = "1"
	vars["DOTNET_CLI_USE_MSBUILD_SERVER"] = "0"
	// MSBuild takes these two as properties, for the servers of its compilers.
	vars["UseSharedCompilation"] = "false"
	vars["UseRazorBuildServer"] = "false"
	vars["MVND_DAEMON_STORAGE"] = filepath.Join(w.Temp, "mvnd")
	vars["SCCACHE_SERVER_UDS"] = filepath.Join(w.Temp, "sccache.sock")
	// An sccache that knows no sockets takes the last of the worktree's ports.
	vars["SCCACHE_SERVER_PORT"] = strconv.Itoa(w.Port + 9)
	vars["GRADLE_OPTS"] = strings.TrimSpace(vars["GRADLE_OPTS"] +
		` "-Dorg.gradle.daemon.registry.base=` + filepath.Join(w.Temp, "gradle-daemon") + `"` +
		" -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process")
}

// ComposeProject returns the variable that gives a worktree its own project in Docker Compose. Left to
// itself, Compose goes by the folder's name or the project's files, which the user's checkout has too.
func ComposeProject(dir string) string {
	return fmt.Sprintf("COMPOSE_PROJECT_NAME=ralph-%.6x", sha256.Sum256([]byte(dir)))
}

// avoidHardLinks has installers copy packages from their stores. Through a hard
// link, an edit in one worktree would reach the store and every other worktree.
func avoidHardLinks(vars variables, w Worktree, tools []string) {
	vars["UV_LINK_MODE"] = "copy"
	vars["pnpm_config_package_import_method"] = "clone-or-copy"
	vars["pnpm_config_enable_global_virtual_store"] = "false"
	// Up to version 10, pnpm reads npm's variables. npm warns of those that it does not know.
	if slices.Contains(tools, "pnpm") {
		vars["npm_config_package_import_method"] = "clone-or-copy"
		vars["npm_config_enable_global_virtual_store"] = "false"
	}
	// Bun links to a cache that is the worktree's own. BUN_OPTIONS could make it
	// copy, but would also reach every program that is built with bun, as some agents are.
	if slices.Contains(tools, "bun") {
		vars["BUN_INSTALL_CACHE_DIR"] = filepath.Join(w.Temp, "bun")
		vars["BUN_INSTALL_GLOBAL_STORE"] = "0"
	}
}
