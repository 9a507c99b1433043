package starter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const (
	venvPython = ".venv/bin/python"
	pipInstall = venvPython + " -m pip install --quiet --disable-pip-version-check"
	// compiledSources matches what an extension module is built from. Even an editable install builds it only once.
	compiledSources = "**/*.{c,cc,cpp,h,hpp,pyx,pxd,rs}"
)

// pyproject is what we read of pyproject.toml.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	// A group's entry is a requirement, or a table that includes another group.
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Ruff *struct{}
		// Files is a text or a list.
		Mypy struct{ Files any }
		UV   struct{ Workspace *struct{} }
	}
}

// testExtra returns the name of the extra that holds what the tests need, or "".
func (m pyproject) testExtra() string { return firstKey(m.Project.Extras, testSetNames...) }

// testGroup returns the name of the dependency group that holds what the tests need, or "".
func (m pyproject) testGroup() string { return firstKey(m.Groups, testSetNames...) }

var testSetNames = []string{"test", "tests", "testing", "dev"}

func (p project) python() toolchain {
	var manifest pyproject
	_ = toml.Unmarshal([]byte(p.read("pyproject.toml")), &manifest) // the installer reports a bad one
	t := toolchain{
		name: "Python",
		inputs: []string{
			"**/pyproject.toml", "**/setup.{py,cfg}", "**/*requirements*.txt", "requirements", ".python-version",
		},
		cache: []string{".venv"},
	}
	isCompiled := len(p.findCommitted(compiledSources)) > 0
	if isCompiled {
		t.inputs = append(t.inputs, compiledSources)
	}
	settings := p.read(p.find("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "*requirements*.txt")...)
	usesPytest := p.has("pytest.ini", "conftest.py", "test*/conftest.py") || strings.Contains(settings, "pytest")

	// installed lists the requirements that set-up is sure to install.
	var installed []string
	switch {
	case p.has("uv.lock"):
		installed = p.setUpWithUV(&t, manifest, isCompiled)
	case p.has("poetry.lock"):
		p.setUpWithPoetry(&t)
	default:
		installed = p.setUpWithPip(&t, manifest, usesPytest)
	}

	if manifest.Tool.Mypy.Files != nil && requires(installed, "mypy") {
		t.gate = append(t.gate, venvPython+" -m mypy")
	}
	if (manifest.Tool.Ruff != nil || p.has("ruff.toml", ".ruff.toml")) && requires(installed, "ruff") {
		t.gate = append(t.gate, venvPython+" -m ruff check --no-fix")
	}
	switch {
	case usesPytest:
		t.gate = append(t.gate, venvPython+" -m pytest")
	case p.has("tests/__init__.py"):
		t.gate = append(t.gate, venvPython+" -m unittest discover -s tests -t .")
	case p.has("tests/test*.py"):
		t.gate = append(t.gate, venvPython+" -m unittest discover -s tests")
	case p.has("test*.py", "test/__init__.py"):
		t.gate = append(t.gate, venvPython+" -m unittest")
	}
	return t
}

// uvLock is what we read of uv.lock.
type uvLock struct {
	Package []struct {
		Name   string
		Source struct{ Directory, Path, Editable string }
	}
}

// setUpWithUV fills in the set-up, and returns the requirements that it installs for the checks.
func (p project) setUpWithUV(t *toolchain, manifest pyproject, isCompiled bool) []string {
	sync := "uv sync"
	if p.hasLock("pyproject.toml", "uv.lock") {
		sync += " --locked"
		t.lock = &lockFile{paths: []string{"uv.lock"}, run: "uv lock"}
	}
	if manifest.Tool.UV.Workspace != nil {
		sync += " --all-packages"
	}
	if extra := manifest.testExtra(); extra != "" {
		sync += " --extra " + extra
	}
	if group := manifest.testGroup(); group != "" && group != "dev" {
		sync += " --group " + group
	}
	t.inputs = append(t.inputs, "uv.lock", "uv.toml")

	var lock uvLock
	_ = toml.Unmarshal([]byte(p.read("uv.lock")), &lock) // uv reports a bad one
	for _, locked := range lock.Package {
		source := locked.Source
		if source.Directory != "" || source.Path != "" {
			t.addLocalDependency("uv.lock", source.Directory+source.Path)
		}
		// uv's own cache keeps what it built from a folder until that folder's manifest changes.
		if source.Directory != "" || source.Editable != "" && isCompiled {
			sync += " --reinstall-package " + text.Quote(locked.Name)
		}
	}
	t.setup = []string{sync}
	return slices.Concat(
		manifest.Project.Extras[manifest.testExtra()],
		requirementsIn(manifest.Groups[manifest.testGroup()]),
		requirementsIn(manifest.Groups["dev"]),
	)
}

func (p project) setUpWithPoetry(t *toolchain) {
	// Poetry installs into an activated environment, whatever its settings say.
	t.setup = []string{"python3 -m venv .venv", "VIRTUAL_ENV=$PWD/.venv poetry install --no-interaction"}
	t.inputs = append(t.inputs, "poetry.lock", "poetry.toml")
	var lock struct {
		Package []struct {
			Develop bool
			Source  struct{ Type, URL string }
		}
	}
	_ = toml.Unmarshal([]byte(p.read("poetry.lock")), &lock) // Poetry reports a bad one
	for _, locked := range lock.Package {
		isLocal := locked.Source.Type == "directory" || locked.Source.Type == "file"
		if isLocal && !locked.Develop {
			t.addLocalDependency("poetry.lock", locked.Source.URL)
		}
	}
}

// localRequirement matches a line of a requirements file that installs a copy of a path.
var localRequirement = regexp.MustCompile(`^(?:file:)?(\.[^\s\[;]*|[\w-]+/[^\s\[;]*)`)

// setUpWithPip fills in the set-up, and returns the requirements that it installs for the checks.
func (p project) setUpWithPip(t *toolchain, manifest pyproject, usesPytest bool) []string {
	t.setup = []string{"python3 -m venv .venv"}
	var arguments []string
	var installed []string

	files := p.find("*requirements*.txt", "requirements/dev.txt", "requirements/test*.txt")
	files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "doc") })
	for _, file := range files {
		arguments = append(arguments, "-r", text.Quote(file))
		for line := range strings.Lines(p.read(file)) {
			installed = append(installed, line)
			if local := localRequirement.FindStringSubmatch(line); local != nil {
				// pip reads such a path from where it runs, not from the file's folder.
				t.addLocalDependency("requirements.txt", local[1])
			}
		}
	}

	isPackage := p.has("setup.py") || manifest.Project.Name != "" ||
		strings.Contains(p.read("pyproject.toml"), "[build-system]")
	switch extra := manifest.testExtra(); {
	case extra != "":
		arguments = append(arguments, "-e", text.Quote(".["+extra+"]"))
		installed = append(installed, manifest.Project.Extras[extra]...)
	case isPackage:
		arguments = append(arguments, "-e", ".")
	}
	if group := manifest.testGroup(); group != "" {
		t.setup = append(t.setup, pipInstall+" 'pip>=25.1'") // the first that knows --group
		arguments = append(arguments, "--group", group)
		installed = append(installed, requirementsIn(manifest.Groups[group])...)
	}
	if usesPytest && !requires(installed, "pytest") {
		arguments = append(arguments, "pytest")
	}
	if len(arguments) > 0 {
		t.setup = append(t.setup, pipInstall+" "+strings.Join(arguments, " "))
	}
	return installed
}

// requirementsIn returns the requirements that a dependency group lists itself.
func requirementsIn(group []any) []string {
	var requirements []string
	for _, entry := range group {
		if requirement, ok := entry.(string); ok {
			requirements = append(requirements, requirement)
		}
	}
	return requirements
}

// requires reports whether one of the requirements is for the named package.
func requires(requirements []string, name string) bool {
	return slices.ContainsFunc(requirements, regexp.MustCompile(`^`+name+`([^\w.-]|$)`).MatchString)
}
