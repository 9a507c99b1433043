package environment

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// pythonProject returns a repository whose module lies in src, and which finds a Python on PATH.
func pythonProject(t *testing.T) *testkit.Repo {
	python, err := exec.Command("python3", "-c", "import sys, venv; print(sys.executable)").Output()
	if err != nil {
		t.Skip("there is no python3 with venv")
	}
	r := testkit.New(t, "src/app.py", "VALUE = 1\n", ".gitignore", ".venv\n__pycache__\n")
	r.Env = append(r.Env, "PATH="+filepath.Dir(string(python))+":"+os.Getenv("PATH"))
	return r
}

// install adds a dependency and its program to the environment of $PYTHON, in $SITE and $BIN.
const install = `mkdir -p "$SITE" "$BIN"
echo 'import app; assert app.VALUE > 0' >"$SITE/checker.py"
printf '#!%s\nimport checker\n' "$PYTHON" >"$BIN/checker"; chmod +x "$BIN/checker"
`

const inVenv = `python3 -m venv --without-pip "$VENV"; BIN=$VENV/bin; PYTHON=$BIN/python
SITE=$("$PYTHON" -c 'import site; print(site.getsitepackages()[0])')
` + install

const inUserSite = `PYTHON=$(python3 -c 'import sys; print(sys.executable)'); BIN=$HOME/.local/bin
SITE=$(python3 -m site --user-site)
` + install

const byPathFile = `echo "$PWD/src" >"$SITE/app.pth"`

const byFinder = `echo 'import __editable___app_finder' >"$SITE/app.pth"
cat >"$SITE/__editable___app_finder.py" <<END
import sys, importlib.util
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, '$PWD/src/app.py') if name == 'app' else None
sys.meta_path.append(Finder)
END`

func TestAnEditableInstallTestsTheWorktree(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ venv, script string }{
		"a venv in the checkout": {"repo/.venv", inVenv + byPathFile},
		"a venv elsewhere":       {"venv", inVenv + byFinder},
		"the user's site":        {"home/.local", inUserSite + byPathFile},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := pythonProject(t)
			venv := filepath.Join(filepath.Dir(r.Dir), c.venv)
			r.Sh("VENV=" + venv + "\n" + c.script)
			r.Env = append(r.Env, "PATH="+venv+"/bin:"+r.Sh("echo $PATH"), "VIRTUAL_ENV="+venv)
			r.Env = append(r.Env, "PYTHON="+r.Sh(`python3 -c "import sys; print(sys.executable)"`))
			r.Config(`gate = ["PYTHONPATH= python3 -m checker || checker || $PYTHON -m checker"]`)
			plan := r.Plan("- Break it ´run: echo 'VALUE = -1' >src/app.py´\n" +
				"- Delete it ´run: rm src/app.py´\n" +
				"- Change it ´run: echo 'VALUE = 200' >src/app.py´ " +
				"´accept: checker && python3 -c 'import app; assert app.VALUE == 200'´")
			r.Ralph("run", plan, "--attempts=1", "--json").Want(1).JSON().Outcomes("failed failed landed")
			testkit.Contains(t, "doctor", r.Ralph("doctor").Stdout, "the Python environment")
			r.Ralph("clean").Want(0)
			testkit.Equal(t, "what clean left", r.Sh(`find "$RALPH_HOME" -name '*.tools'`), "")
		})
	}
}

func TestTheWorktreesOwnVenvComesFirst(t *testing.T) {
	t.Parallel()
	r := pythonProject(t)
	r.Sh("VENV=$PWD/.venv\n" + inVenv + byPathFile)
	r.Env = append(r.Env, "PATH="+r.Dir+"/.venv/bin:"+r.Sh("echo $PATH"), "VIRTUAL_ENV="+r.Dir+"/.venv")
	r.Config(`setup = ["python -m venv --without-pip .venv"]` + "\n" + `cache = [".venv"]`)
	testkit.Equal(t, "the check's Python",
		seenByCheck(r, `$VIRTUAL_ENV $(command -v python checker)`), "W/.venv W/.venv/bin/python")
}

func TestACopiedVenvIsRefused(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", ".venv\n")
	r.Write(".venv/lib/python3.12/site-packages/app.pth", r.Dir+"/src\n")
	r.Config(`copy = [".venv"]`)
	r.Ralph("run", r.Plan("- Work ´run: touch a´")).Want(2, "app.pth names your checkout", "`copy`")
	r.Ralph("doctor").Want(2, "app.pth names your checkout")
}

func TestAVenvOfToolsWorksInARepositoryWithoutPython(t *testing.T) {
	t.Parallel()
	r := pythonProject(t)
	r.Sh(`git rm -q src/app.py; git commit -qm "Leave Python"`)
	r.Sh("VENV=$PWD/.venv\n" + inVenv + `echo 'VALUE = 1' >"$SITE/app.py"`)
	r.Env = append(r.Env, "PATH="+r.Dir+"/.venv/bin:"+r.Sh("echo $PATH"))
	r.Ralph("run", r.Plan("- Work ´run: touch a´ ´accept: checker´")).Want(0)
}
