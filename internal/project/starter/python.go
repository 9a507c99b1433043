package starter

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-squad/ralph/internal/base/text"
)

const (
	venvPython = ".venv/bin/python"
	makeVenv   = "python3 -m venv .venv"
	pipInstall = venvPython + " -m pip install --quiet --disable-pip-version-check"
	// inVenv has an installer fill our environment, whatever its settings say.
	inVenv = `VIRTUAL_ENV="$PWD/.venv" `
	// compiledSources matches what an extension module is built from. Even an editable install builds it only once.
	compiledSources = "**/*.{c,cc,cpp,h,hpp,pyx,pxd,rs}"
	pythonPackages  = "{pyproject.toml,setup.py}"
	pythonTests     = "**/{test*.py,*_test.py}"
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
		Mypy   struct{ Files any }
		UV     struct{ Workspace *struct{} }
		Poetry *struct{ Group map[string]struct{} }
	}
}

func readPyproject(f folder) pyproject {
	var manifest pyproject
	_ = toml.Unmarshal([]byte(f.read("pyproject.toml")), &manifest) // the installer reports a bad one
	return manifest
}

// testSetNames holds the names of extras and groups that have what the tests need.
var testSetNames = []string{"test", "tests", "testing", "dev"}

func (m pyproject) testExtra() string { return firstKey(m.Project.Extras, testSetNames...) }
func (m pyproject) testGroup() string { return firstKey(m.Groups, testSetNames...) }

// isPythonPart is true of a folder of tests that has only a list of requirements.
func isPythonPart(outer, inner folder) bool {
	return !inner.has(pythonPackages) && testFolder.MatchString(outer.pathTo(inner))
}

func refinePython(f folder, r *recipe) {
	manifest := readPyproject(f)
	tests, usesPytest := pythonTestCommand(f)
	r.readsSources = f.has(compiledSources)

	python := venvPython
	addPytest := pipInstall + " pytest"
	// installed lists the requirements that set-up is sure to install.
	var installed []string
	switch {
	case f.has("uv.lock") || isInUVWorkspace(f):
		installed = setUpWithUV(f, r, manifest)
		addPytest = "uv pip install --python .venv pytest"
		if !f.has("uv.lock") {
			python = "uv run --no-sync python" // the environment is the workspace's
			addPytest = `uv pip install --python "$(uv python find)" pytest`
		}
	case f.has("poetry.lock") || manifest.Tool.Poetry != nil:
		setUpWithPoetry(f, r, manifest)
	case f.has("pdm.lock"):
		r.setup = []string{makeVenv, inVenv + "PDM_IGNORE_SAVED_PYTHON=1 pdm sync --group :all"}
	case f.has("Pipfile"):
		r.setup = []string{makeVenv, inVenv + "pipenv install --dev"}
	default:
		installed = setUpWithPip(f, r, manifest)
	}
	if usesPytest && !requires(installed, "pytest") {
		r.setup = append(r.setup, python+" -c 'import pytest' 2>/dev/null || "+addPytest)
	}

	if manifest.Tool.Mypy.Files != nil && requires(installed, "mypy") {
		r.gate = append(r.gate, python+" -m mypy")
	}
	if (manifest.Tool.Ruff != nil || f.has("{,.}ruff.toml")) && requires(installed, "ruff") {
		r.gate = append(r.gate, python+" -m ruff check --no-fix")
	}
	if tests != "" {
		r.gate = append(r.gate, python+" "+tests)
	}
}

var (
	// pytestStyle matches a test that unittest does not run.
	pytestStyle = regexp.MustCompile(`(?m)^(async )?def test|^class Test\w*(\((object)?\))?:|^(import|from) pytest\b`)
	definesTest = regexp.MustCompile(`\bdef test`)
)

// pythonTestCommand returns the arguments for python that run a project's tests, or "" if it has none.
func pythonTestCommand(f folder) (arguments string, usesPytest bool) {
	files, inner := ownPythonTests(f)
	if len(files) == 0 {
		return "", false
	}
	hasPytestStyle := slices.ContainsFunc(f.readEach(files), pytestStyle.MatchString)
	settings := f.read("{pyproject.toml,setup.cfg,setup.py,tox.ini,Pipfile,*requirements*.txt,requirements/*.txt}")
	namesPytest := f.has("{pytest.ini,conftest.py,test*/conftest.py}") || strings.Contains(settings, "pytest")
	if manage := f.find("{,*/}manage.py"); len(manage) > 0 && !namesPytest {
		if path.Dir(manage[0]) == "." {
			return "manage.py test --noinput", false
		}
		return argument(manage[0]) + " test --noinput " + argument(path.Dir(manage[0])), false
	}
	if unittest := unittestCommand(f, files); unittest != "" && !namesPytest && !hasPytestStyle {
		return unittest, false
	}
	arguments = "-m pytest"
	for _, dir := range inner {
		arguments += " --ignore=" + text.Quote(dir)
	}
	// pytest overlooks these, unless it is given them.
	if !slices.ContainsFunc(files, regexp.MustCompile(`(^|/)test_[^/]*$|_test\.py$`).MatchString) {
		arguments += " " + strings.Join(each(files, argument), " ")
	}
	return arguments, true
}

// ownPythonTests returns a project's files of tests, and the projects within it that have their own.
func ownPythonTests(f folder) (files, inner []string) {
	projects := each(f.find("*/**/"+pythonPackages), path.Dir)
	names := f.find(pythonTests)
	for i, content := range f.readEach(names) {
		owner := slices.IndexFunc(projects, func(dir string) bool { return strings.HasPrefix(names[i], dir+"/") })
		switch {
		case !definesTest.MatchString(content):
		case owner < 0:
			files = append(files, names[i])
		case !testFolder.MatchString(projects[owner]):
			inner = append(inner, projects[owner])
		}
	}
	return files, text.Distinct(inner)
}

// unittestCommand returns the arguments with which unittest finds every one of the files, or "".
func unittestCommand(f folder, files []string) string {
	for _, start := range []string{".", "tests", "test"} {
		isMissed := func(file string) bool {
			dir := path.Dir(file)
			for dir != start && dir != "." && f.at(dir).has("__init__.py") {
				dir = path.Dir(dir)
			}
			return dir != start || !strings.HasPrefix(path.Base(file), "test")
		}
		if !slices.ContainsFunc(files, isMissed) {
			return "-m unittest discover -s " + start
		}
	}
	return ""
}

func isInUVWorkspace(f folder) bool {
	return f.has("pyproject.toml") && slices.ContainsFunc(f.above(), func(outer folder) bool {
		return readPyproject(outer).Tool.UV.Workspace != nil && outer.lists("pyproject.toml", f)
	})
}

// setUpWithUV fills in the set-up, and returns the requirements that it installs for the checks.
func setUpWithUV(f folder, r *recipe, manifest pyproject) []string {
	sync := "uv sync --inexact" // which keeps what the other members of the workspace have installed
	if f.has("uv.lock") {
		sync = "uv sync --locked"
		r.lock = lockFile{paths: []string{"uv.lock"}, run: "uv lock"}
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
	var lock struct {
		Package []struct {
			Name   string
			Source struct{ Directory, Path, Editable string }
		}
	}
	_ = toml.Unmarshal([]byte(f.read("uv.lock")), &lock) // uv reports a bad one
	isCompiled := r.readsSources
	for _, locked := range lock.Package {
		source := locked.Source
		// uv's own cache keeps what it built from a folder until that folder's manifest changes.
		if source.Directory != "" || source.Editable != "" && isCompiled {
			sync += " --reinstall-package " + text.Quote(locked.Name)
		}
		r.readsSources = r.readsSources || source.Directory != "" || source.Path != ""
	}
	r.setup = []string{sync}
	return slices.Concat(
		manifest.Project.Extras[manifest.testExtra()],
		requirementsIn(manifest.Groups[manifest.testGroup()]),
		requirementsIn(manifest.Groups["dev"]),
	)
}

func setUpWithPoetry(f folder, r *recipe, manifest pyproject) {
	install := inVenv + "poetry install --no-interaction --all-extras"
	group := manifest.testGroup()
	if poetry := manifest.Tool.Poetry; poetry != nil && len(poetry.Group) > 0 {
		group = firstKey(poetry.Group, testSetNames...)
	}
	if group != "" {
		install += " --with " + group // which may be optional
	}
	r.setup = []string{makeVenv, install}
	r.readsSources = r.readsSources || f.holds("poetry.lock", `(?m)^type = "(directory|file)"`)
}

// localRequirement matches a line of a requirements file that installs a copy of a path.
var localRequirement = regexp.MustCompile(`^(file:|\.|[\w-]+/)`)

// setUpWithPip fills in the set-up, and returns the requirements that it installs for the checks.
func setUpWithPip(f folder, r *recipe, manifest pyproject) []string {
	r.setup = []string{makeVenv}
	var arguments []string
	var installed []string

	files := f.find("{*requirements*.txt,requirements/{dev,local,test*}.txt,test{,s}/requirements.txt}")
	files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "doc") })
	for i, content := range f.readEach(files) {
		arguments = append(arguments, "-r", argument(files[i]))
		installed = slices.AppendSeq(installed, strings.Lines(content))
	}
	r.readsSources = r.readsSources || slices.ContainsFunc(installed, localRequirement.MatchString)

	isPackage := f.has("setup.py") || manifest.Project.Name != "" || f.holds("pyproject.toml", `\[build-system\]`)
	switch extra := manifest.testExtra(); {
	case extra != "":
		arguments = append(arguments, "-e", text.Quote(".["+extra+"]"))
		installed = append(installed, manifest.Project.Extras[extra]...)
	case isPackage:
		arguments = append(arguments, "-e", ".")
	}
	if group := manifest.testGroup(); group != "" {
		r.setup = append(r.setup, pipInstall+" 'pip>=25.1'") // the first that knows --group
		arguments = append(arguments, "--group", group)
		installed = append(installed, requirementsIn(manifest.Groups[group])...)
	}
	if len(arguments) > 0 {
		r.setup = append(r.setup, pipInstall+" "+strings.Join(arguments, " "))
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
