package findings

import (
	"strings"
	"testing"
)

func TestAddedSilencers(t *testing.T) {
	for _, c := range []struct{ before, now, want string }{
		{"", "// @ts-nocheck", "@ts-nocheck"},
		{"", "{/* eslint-disable-next-line no-undef */}", "eslint-disable-next-line"},
		{"", "/* eslint no-undef: \"off\" */", "eslint no-undef: \"off"},
		{"", "import os  # NOQA", "NOQA"},
		{"", "x = 1  # type:ignore[misc]", "type:ignore"},
		{"", "# mypy: ignore-errors", "mypy: ignore-errors"},
		{"", "f() //nolint:errcheck", "nolint"},
		{"", "//go:build ignore", "go:build ignore"},
		{"", "#![allow(clippy::all)]", "#![allow"},
		{"", `#pragma GCC diagnostic ignored "-Wall"`, "GCC diagnostic ignored"},
		{"a  # noqa: E1", "a  # noqa: E1, F4", "noqa"},
		{"a  # noqa: E1", "a  # noqa", "noqa"},
		{"a  # noqa", "a  # noqa: E1, F4", ""},
		{"a  # noqa: E1", "b  # noqa: E1", ""},
		{"", "const noqa = allow(x) // so that nolint is not needed", ""},
	} {
		got := ""
		if added := Added(Silencers("a.x", c.before), Silencers("a.x", c.now)); len(added) > 0 {
			got = added[0].Name
		}
		if got != c.want {
			t.Errorf("from %q to %q adds %q, want %q", c.before, c.now, got, c.want)
		}
	}
	if found := Silencers("STYLE.md", "Never write `# noqa`."); found != nil {
		t.Errorf("prose has %v", found)
	}
}

func TestLoosenedSettings(t *testing.T) {
	const ts = "{\n  \"compilerOptions\": {\n    \"strict\": true,\n    \"target\": \"es5\"\n  }\n}\n"
	const py = "[project]\ndependencies = [\n  \"a\",\n]\n[tool.ruff.lint]\nselect = [\"E\", \"F\"]\nignore = [\n  \"E501\",\n]\n"
	const counts = "{\n  \"a.js\": {\n    \"no-undef\": {\n      \"count\": 3\n    }\n  }\n}\n"
	for _, c := range []struct {
		file, content, from, to string
		loosens                 bool
	}{
		{"tsconfig.json", ts, "true", "false", true},
		{"tsconfig.json", ts, "\"strict\": true,", "", true},
		{"tsconfig.json", ts, "true,", "true, \"noImplicitAny\": false,", true},
		{"tsconfig.json", ts, "  }\n", "  },\n  \"exclude\": [\"a.ts\"]\n", true},
		{"tsconfig.json", ts, "true,", "true, \"noUnusedLocals\": true,", false},
		{"tsconfig.json", ts, "es5", "es2022", false},
		{"tsconfig.json", ts, "\n", "\r\n", false},
		{"pyproject.toml", py, "\"E501\",\n", "\"E501\",\n  \"F401\",\n", true},
		{"pyproject.toml", py, ", \"F\"", "", true},
		{"pyproject.toml", py, "\"F\"", "\"F\", \"B\"", false},
		{"pyproject.toml", py, "  \"E501\",\n", "", false},
		{"pyproject.toml", py, "\"a\",\n", "\"skip\", \"off\",\n", false},
		{"mypy.ini", "[mypy]\ndisallow_untyped_defs = True\n", "True", "False", true},
		{".golangci.yml", "linters:\n  enable:\n  - a\n  - b\n", "  - b\n", "", true},
		{".golangci.yml", "linters:\n  enable:\n  - a\n", "- a\n", "- a\n  - b\n", false},
		{"eslint.config.js", `export default [{rules: {eqeqeq: "error"}}]`, "error", "warn", true},
		{"package.json", "{\n \"scripts\": {\n  \"lint\": \"eslint .\"\n }\n}", "eslint .", "true", true},
		{"Cargo.toml", "[package]\nname = \"a\"\n", "\"a\"\n", "\"a\"\n[lints.rust]\nunused = \"allow\"\n", true},
		{"eslint-suppressions.json", counts, "3", "4", true},
		{"eslint-suppressions.json", counts, "3", "2", false},
		{".eslintignore", "dist\n", "dist\n", "dist\nsrc/a.js\n", true},
	} {
		now := strings.ReplaceAll(c.content, c.from, c.to)
		if got := Loosened(c.file, c.content, now, false); !IsSettings(c.file) || (got != "") != c.loosens {
			t.Errorf("%s, from %q to %q: %q", c.file, c.from, c.to, got)
		}
	}
	if got := Loosened("tsconfig.json", ts, strings.ReplaceAll(ts, "es5", "es2022"), true); got != "adds `\"target\": \"es2022\"`" {
		t.Errorf("under suspicion: %q", got)
	}
}

func FuzzSilencing(f *testing.F) {
	f.Add("[tool.ruff]\nignore = [\n  \"E1\", # noqa: E1\n]\n}}{a: {b: 0}}")
	f.Fuzz(func(t *testing.T, content string) {
		same := Silencers("a.py", content)
		if len(Added(same, same)) > 0 || Loosened("ruff.toml", content, content, true) != "" {
			t.Error("no change silences something")
		}
	})
}
