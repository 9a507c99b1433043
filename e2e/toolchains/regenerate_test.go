//go:build toolchains

package toolchains

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const dependencies = 6

// Each agent adds one dependency with the real tool, and a test that needs it.
// All start from one commit, so they conflict in the manifest and in the lock file.
func TestSixDependenciesTakeSixAgentCalls(t *testing.T) {
	t.Parallel()
	const addToNode = `$ADD ./libs/dep$N && echo "require('dep$N')" >tests/dep$N.js`
	const addToGo = `printf 'package app\n\nimport _ "example.test/dep%s"\n' $N >dep$N.go && go get example.test/dep$N@v1.0.0`
	npm := toolchain{
		name:    "npm",
		probe:   "npm --version",
		env:     []string{"ADD=npm install", "npm_config_offline=true"},
		prepare: "npm install",
	}
	cases := []struct {
		toolchain
		project func(*testkit.Repo)
		add     string
		lock    string
	}{
		{npm, nodeProject, addToNode, "package-lock.json"},
		{pnpm("pnpm10"), nodeProject, addToNode, "pnpm-lock.yaml"},
		{toolchain{name: "go", probe: "go version"}, goProject, addToGo, "go.sum"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := testkit.Empty(t)
			c.useTool(r)
			c.project(r)
			r.Sh("git init --quiet --initial-branch=main\n" + c.prepare + "\ngit add --all\ngit commit --quiet -m Start")
			r.Ralph("init").Want(0)
			r.Agent("agent", `echo >>"$SCRATCH/calls"; N=${RALPH_STEP#1.}; `+c.add+` && echo Done.`)
			r.Config(`provider = "agent"`)
			var plan strings.Builder
			for n := 1; n <= dependencies; n++ {
				fmt.Fprintf(&plan, "- Add dep%d\n", n)
			}

			result := r.Ralph("run", r.Plan(plan.String()), "--json", "--jobs=6").Want(0, "regenerated, with no agent")

			result.JSON().Outcomes(strings.TrimSpace(strings.Repeat("landed ", dependencies)))
			testkit.Equal(t, "agent calls", r.Count("calls"), dependencies)
			for n := 1; n <= dependencies; n++ {
				testkit.Contains(t, c.lock, r.Git("show", "main:"+c.lock), fmt.Sprint("dep", n))
			}
			checkFreshClone(r)
		})
	}
}

func nodeProject(r *testkit.Repo) {
	r.Write(
		".gitignore", "node_modules/\n",
		"package.json", "{\n  \"name\": \"app\",\n  \"scripts\": {\n    \"test\": \"node test.js\"\n  }\n}\n",
		"test.js", "for (const file of require('fs').readdirSync('tests')) require('./tests/' + file)\n",
		"tests/none.js", "",
	)
	for n := 1; n <= dependencies; n++ {
		r.Write(
			fmt.Sprintf("libs/dep%d/package.json", n), fmt.Sprintf(`{"name": "dep%d", "version": "1.0.0"}`, n),
			fmt.Sprintf("libs/dep%d/index.js", n), "",
		)
	}
}

// goProject takes its modules from a proxy that is a folder, so that go.sum has real hashes.
func goProject(r *testkit.Repo) {
	r.Write("go.mod", "module app\n\ngo 1.21\n", "app.go", "package app\n")
	r.Env = append(r.Env,
		"GOPROXY=file://"+r.Note("proxy"), "GOSUMDB=off", "GOFLAGS=-modcacherw -vet=off", "GOTOOLCHAIN=local")
	for n := 1; n <= dependencies; n++ {
		module := fmt.Sprint("example.test/dep", n)
		manifest := "module " + module + "\n"
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		for name, content := range map[string]string{"go.mod": manifest, "dep.go": "package dep\n"} {
			file, err := writer.Create(module + "@v1.0.0/" + name)
			if err == nil {
				_, err = file.Write([]byte(content))
			}
			if err != nil {
				r.T.Fatal(err)
			}
		}
		if err := writer.Close(); err != nil {
			r.T.Fatal(err)
		}
		version := r.Note("proxy/" + module + "/@v/v1.0.0")
		r.Write(version+".info", `{"Version": "v1.0.0"}`, version+".mod", manifest, version+".zip", archive.String())
	}
}
