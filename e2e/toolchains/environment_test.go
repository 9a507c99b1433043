//go:build toolchains

package toolchains

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// withTool returns a repository whose user has one of the tools that scripts/toolchains installs.
func withTool(t *testing.T, tool string, files ...string) *testkit.Repo {
	t.Parallel()
	r := testkit.New(t, files...)
	toolchain{tool: tool, probe: "true"}.useTool(r)
	return r
}

func TestDirenvTrustsWhatItTrustsInTheCheckout(t *testing.T) {
	r := withTool(t, "direnv", ".envrc", "export GREETING=$(greet)\n")
	r.Write(r.Sh("echo ~/.config/direnv/direnvrc"), "greet() { echo hello; }\n",
		r.Sh("echo ~/.config/direnv/direnv.toml"), "[whitelist]\nexact = ['/elsewhere/.envrc']\n")
	r.Config(`gate = ["direnv exec . printenv GREETING | grep hello"]`)
	plan := r.Plan("- Work ´run: direnv exec . touch a´")
	r.Ralph("run", plan).Want(1, "is blocked")
	r.Sh("direnv allow")
	r.Ralph("run", plan).Want(0)

	r.Sh("direnv deny")
	r.Config(`setup = ["direnv allow"]`)
	r.Ralph("run", r.Plan("- More ´run: direnv exec . touch b´")).Want(0)
}

func TestMiseTrustsWhatItTrustsInTheCheckout(t *testing.T) {
	r := withTool(t, "mise", "mise.toml", "[env]\nGREETING = 'hello'\n")
	r.Env = append(r.Env, "MISE_OFFLINE=1")
	r.Config(`gate = ["mise exec -- printenv GREETING | grep hello"]`)
	r.Sh("mise trust; mise install")
	r.Ralph("run", r.Plan("- Work ´run: mise exec -- touch a´")).Want(0)

	r.Sh("mise trust --untrust")
	r.Config(`setup = ["mise trust", "mise install"]`)
	r.Ralph("run", r.Plan("- More ´run: mise exec -- touch b´")).Want(0)
}

func TestComposeNeverTakesTheUsersProject(t *testing.T) {
	r := withTool(t, "compose", "compose.yaml", "name: shop\nservices: {db: {image: redis}}\n")
	const note = "docker-compose config | grep ^name: >>$SCRATCH/names"
	r.Sh(note)
	r.Ralph("run", "--gate", note, r.Plan("- Work ´run: touch a; "+note+"´")).Want(0)
	names := r.Read(r.Note("names"))
	if strings.Count(names, "shop") != 1 || r.Sh("sort -u $SCRATCH/names | grep -c ralph-") == "1" {
		t.Errorf("the projects are:\n%s", names)
	}
}

func TestAstroBuildsOnANewMachine(t *testing.T) {
	r := withTool(t, "astro", "package.json", "{}", "src/pages/index.astro", "<h1>Hello</h1>", ".gitignore", "*\n")
	// It finds its own modules only in the project.
	r.Config(`cache = ["node_modules"]`)
	const build = "cp -R $(dirname $(readlink -f $(command -v astro)))/.. node_modules && node_modules/.bin/astro build"
	r.Ralph("run", "--attempts=1", r.Plan("- Build ´run: "+build+" && cp dist/index.html README.md´")).Want(0)
	testkit.Contains(t, "the page", r.Read("README.md"), "Hello")
}

func TestDotnetBuildsShareNoServer(t *testing.T) {
	const project = `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>`
	r := withTool(t, "dotnet", "app.csproj", project, "A.cs", "class A {}", ".gitignore", "bin\nobj\n",
		"nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>")
	r.Env = append(r.Env, "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1")
	// The second step builds while the first, and any server that it has started, is still there.
	plan := r.Plan("- B ´run: echo 'class B {}' >B.cs; dotnet build; s=$?; touch $SCRATCH/b; " + testkit.Until("c") + "; exit $s´\n" +
		"- C ´run: " + testkit.Until("b") + "; echo 'class C {}' >C.cs; dotnet build; s=$?; touch $SCRATCH/c; exit $s´")
	r.Ralph("run", "--attempts=1", "--jobs=2", plan).Want(0, "2 landed")
}
