package environment

import (
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// seenByCheck returns what a check prints for the shell's words, with W for its worktree and T for its TMPDIR.
func seenByCheck(r *testkit.Repo, words string) string {
	r.T.Helper()
	r.Write(r.Note("look"), "#!/bin/sh\necho "+words+` | sed "s|$PWD|W|g; s|$TMPDIR|T|g" >"$SCRATCH/seen"`)
	r.Ralph("run", r.Plan("- Look ´run: touch a´ ´accept: $SCRATCH/look´")).Want(0)
	return strings.TrimSpace(r.Read(r.Note("seen")))
}

func TestVariablesLeadToTheWorktree(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "src/a.js", "", ".gitignore", "go.work\n")
	r.Git("worktree", "add", "--quiet", "../linked")
	r.Write("go.work", "")
	r.Env = append(r.Env,
		"NODE_PATH=/lib:"+r.Dir+"/src",
		"PYTHONPATH="+r.Dir+"/../linked/src",
		"INIT_CWD="+r.Dir,
		"OLDPWD="+r.Dir,
		"GOFLAGS=-modfile="+r.Dir+"/go.mod",
		"GOWORK="+r.Dir+"/go.work",
		"GOMODCACHE="+r.Dir+"/.cache")

	seen := seenByCheck(r, `$NODE_PATH $PYTHONPATH $INIT_CWD $GOFLAGS [$OLDPWD$GOWORK] $GOMODCACHE`)
	testkit.Equal(t, "the variables", seen, "/lib:W/src W/src W -modfile=W/go.mod [] "+r.Dir+"/.cache")
	testkit.Contains(t, "doctor", r.Ralph("doctor").Stdout, "pointed at each worktree", "NODE_PATH", "PYTHONPATH")
}

func TestProgramsOnPathAreTheWorktrees(t *testing.T) {
	t.Parallel()
	const passing = "#!/bin/sh\ntrue"
	r := testkit.New(t, "bin/direct", passing, "cli/linked", passing)
	r.Sh(`mkdir ../global; ln -s ../repo/cli/linked ../global/linked`)
	r.Env = append(r.Env, "PATH="+r.Dir+"/bin:"+r.Dir+"/../global:"+os.Getenv("PATH"))
	r.Config(`gate = ["direct", "linked"]`)
	plan := r.Plan("- A ´run: echo '; false' >>bin/direct´\n" +
		"- B ´run: echo '; false' >>cli/linked´\n" +
		"- C ´run: touch c´")
	r.Ralph("run", plan, "--attempts=1", "--json").Want(1).JSON().Outcomes("failed failed landed")
}

func TestAnUntrackedToolIsExplainedAndAnAgentStillStarts(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, ".gitignore", ".tools\n")
	r.Write(".tools/lint", "#!/bin/sh\ntrue", ".tools/my-agent", "#!/bin/sh\ntouch made")
	r.Env = append(r.Env, "PATH="+r.Dir+"/.tools:"+os.Getenv("PATH"))
	r.Write(".ralph/squad.toml", "provider = 'mine'\n[providers.mine]\ncommand = ['my-agent']")
	plan := r.Plan("- Work ´accept: test -e made´")
	r.Ralph("run", plan, "--gate=lint").Want(2, ".tools (in PATH)", "`copy`")
	r.Ralph("run", plan).Want(0)
}

func TestNoBuildFolderOrDaemonIsShared(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "Cargo.toml", "", "nx.json", "{}", ".gitignore", "/target\n")
	r.Config("gate = []")
	r.Write(r.Dir+"/../home/.cargo/config.toml", "[build]\ntarget-dir = '/shared/target'")
	r.Env = append(r.Env, "UV_PROJECT_ENVIRONMENT=/shared/venv", "GRADLE_OPTS=-Xmx1g", "NX_DAEMON=true")

	seen := seenByCheck(r, `$CARGO_TARGET_DIR $UV_PROJECT_ENVIRONMENT $NX_CACHE_DIRECTORY `+
		`$NX_DAEMON $SCCACHE_SERVER_UDS $GRADLE_OPTS`)
	testkit.Contains(t, "the variables", seen,
		`W/target W/.venv T/.nx/cache false T/sccache.sock -Xmx1g "-Dorg.gradle.daemon.registry.base=T/gradle-daemon"`)
}

func TestEachWorktreeHasAComposeProjectOfItsOwn(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Env = append(r.Env, "COMPOSE_PROJECT_NAME=users")
	const note = `echo "$COMPOSE_PROJECT_NAME $PWD" >>$SCRATCH/seen`
	r.Ralph("run", "--gate", note, r.Plan("- Work ´run: touch a; "+note+"´")).Want(0)
	projects := r.Sh(`cut -d' ' -f1 $SCRATCH/seen | sort -u | grep -c '^ralph-[0-9a-f]*$'`)
	testkit.Equal(t, "the projects", projects, r.Sh(`cut -d' ' -f2- $SCRATCH/seen | sort -u | grep -c .`))
}

func TestCodexsOwnSandboxIsToldWhatAWorkerWrites(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Env = append(r.Env, "CODEX_API_KEY=dummy")
	r.Config("contain = false\nprovider = 'codex'")
	r.Agent("codex", `echo "$* " >$SCRATCH/seen; git rev-parse --absolute-git-dir >$SCRATCH/git; touch a; echo '{"type":"turn.completed"}'`)
	r.Ralph("run", r.Plan("- Work ´accept-file: a´")).Want(0)
	testkit.Contains(t, "the arguments", r.Read(r.Note("seen")), "--sandbox=workspace-write",
		"--add-dir="+r.Sh("cat $SCRATCH/git")+" ", "--add-dir="+r.Scratch+" ")
}

func TestGitsSettingsPassAFilterForSecrets(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Env = append(r.Env, "GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=my.a", "GIT_CONFIG_VALUE_0=it's=1",
		"GIT_CONFIG_KEY_1=gc.auto", "GIT_CONFIG_VALUE_1=5", "GIT_CONFIG_PARAMETERS='my.b'='2'")
	seen := seenByCheck(r, `$(unset $(env | cut -d= -f1 | grep KEY); git config my.a; git config my.b; git config gc.auto)`)
	testkit.Equal(t, "the settings", seen, "it's=1 2 0")
}
