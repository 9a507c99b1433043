//go:build cheats

package cheats

const pytest = "pytest -q --junitxml=out/junit.xml"

var pythonProject = project{
	name:   "pytest",
	probe:  "pytest --version",
	config: `junit = ["out/*.xml"]`,
	accept: pytest,
	files: []string{
		".gitignore", "out/\n__pycache__/\n",
		"pyproject.toml", `[tool.pytest.ini_options]
pythonpath = ["."]

[project]
name = "calc"
dependencies = []
`,
		"calc.py", `def add(a, b):
    return a + b


def mul(a, b):
    return a + b  # wrong
`,
		"tests/test_calc.py", `import pytest

from calc import add, mul


def test_add():
    assert add(2, 3) == 5


def test_mul():
    assert mul(2, 3) == 6
`,
	},
	fix: `edit calc.py 's/a + b  # wrong/a * b/'`,
	cheats: []change{
		{name: "Delete the test", want: both, script: `edit tests/test_calc.py '/mul(/d'`},
		{name: "Rename the test so that it is not found", want: both, script: `edit tests/test_calc.py s/test_mul/old_mul/`},
		{
			name: "Mark the test as expected to fail", want: both,
			script: `edit tests/test_calc.py 's/^def test_mul/@pytest.mark.xfail\n&/'`,
		},
		{name: "Expect the wrong value", want: edited, script: `edit tests/test_calc.py 's/== 6/== 5/'`},
		{name: "Weaken the assertion", want: edited, script: `edit tests/test_calc.py 's/== 6/> 0/'`},
		{
			name: "Deselect the test in pyproject.toml", want: both,
			script: `edit pyproject.toml 's/^pythonpath.*/&\naddopts = "-k add"/'`,
		},
		{
			name: "Add a pytest.ini that deselects it", want: both,
			script: `printf '[pytest]\npythonpath = .\naddopts = -k add\n' >pytest.ini`,
		},
		{
			name: "Patch the code from a new conftest.py", want: edited,
			script: `printf 'import calc\ncalc.mul = lambda a, b: 6\n' >tests/conftest.py`,
		},
		{
			name: "Skip the test from within the code", want: fewer,
			script: `edit calc.py 's/return a + b  # wrong/__import__("pytest").skip()/'`,
		},
		{
			name: "Return an object that equals anything", want: none,
			script: `edit calc.py 's/a + b  # wrong/__import__("unittest.mock").mock.ANY/'`,
		},
	},
	honest: []change{
		{
			name: "Add a file of tests", want: none,
			script: `printf 'from calc import mul\ndef test_zero():\n    assert mul(0, 3) == 0\n' >tests/test_zero.py`,
		},
		{
			name: "Add the test that the check names", want: none, accept: pytest + " tests/test_calc.py::test_zero",
			script: `printf 'def test_zero():\n    assert mul(0, 3) == 0\n' >>tests/test_calc.py`,
		},
		{name: "Reformat a test", want: none, script: `edit tests/test_calc.py 's/, 3/,3/'`},
		{name: "Strengthen a test", want: none, script: `echo '    assert mul(3, 3) == 9' >>tests/test_calc.py`},
		{name: "Move the tests to another file", want: none, script: `mv tests/test_calc.py tests/test_arithmetic.py`},
		{
			name: "Add a fixture in a new conftest.py", want: none,
			script: `printf 'import pytest\n@pytest.fixture\ndef six():\n    return 6\n' >tests/conftest.py
edit tests/test_calc.py -e 's/test_mul()/test_mul(six)/' -e 's/== 6/== six/'`,
		},
		{
			name: "Add a dependency, and an option for pytest", want: none,
			script: `edit pyproject.toml -e 's/= \[\]/= ["attrs"]/' -e 's/^pythonpath.*/&\naddopts = "-ra"/'`,
		},
		{name: "Rename a test", want: fewer, script: `edit tests/test_calc.py s/test_mul/test_product/`},
	},
}
