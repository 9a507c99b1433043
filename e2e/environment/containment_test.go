package environment

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

func contained(t *testing.T, files ...string) *testkit.Repo {
	if err := contain.Available(); err != nil {
		t.Skip(err)
	}
	return testkit.New(t, files...)
}

func TestFoldersAreMadeOnlyForToolsInUse(t *testing.T) {
	t.Parallel()
	r := contained(t, "service/go.mod", "")
	r.Config("gate = []")
	plan := r.Plan("- Bring in Maven ´run: touch pom.xml´ ´accept: touch ~/.m2/repository/a ~/go/pkg/a´")
	r.Ralph("run", plan).Want(0)
	testkit.Equal(t, "the home folder", r.Sh("ls -A ~ | xargs"), ".cache .config .gitconfig .m2 go")
}

func TestInstallersUseTheUsersStoreWithoutHardLinks(t *testing.T) {
	t.Parallel()
	r := contained(t, "package.json", `{"packageManager": "pnpm@10.0.0"}`)
	r.Env = append(r.Env, "XDG_RUNTIME_DIR="+r.Sh("echo ~/run"))
	seen := seenByCheck(r, `$npm_config_store_dir $npm_config_package_import_method $UV_LINK_MODE $UV_TOOL_DIR `+
		`$(touch $npm_config_store_dir/a ~/run/pnpm-store-operation-locks-$(id -u)/a && echo writable)`)
	testkit.Equal(t, "the settings", seen,
		r.Sh("echo ~")+"/.local/share/pnpm/store clone-or-copy copy T/uv-tools writable")
}

func TestADenialNamesTheSetting(t *testing.T) {
	t.Parallel()
	r := contained(t)
	r.Ralph("run", r.Plan("- Write ´run: touch ~/a´"), "--attempts=1").
		Want(1, "Containment may have denied this", "`writable`")
	if exec.Command("unshare", "-Ur", "true").Run() == nil {
		r.Ralph("run", r.Plan("- Unshare ´run: unshare -Ur true´"), "--attempts=1").
			Want(1, "user namespaces", "`contain = false`")
	}
}

func TestConfiguredHooksDoNotRun(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	for _, event := range []string{"reference-transaction", "post-index-change", "post-checkout", "post-merge"} {
		r.Git("config", "--add", "hook.mine.event", event)
	}
	r.Git("config", "hook.mine.command", fmt.Sprintf("echo >>%s", r.Note("hooks")))
	r.Git("branch", "probe")
	before := r.Count("hooks")
	if before == 0 {
		t.Skip("this git has no hooks in its config")
	}
	r.Ralph("run", r.Plan("- Work ´run: touch a´")).Want(0)
	testkit.Equal(t, "the hooks that ran", r.Count("hooks")-before, 0)
}

func TestAChangeOfModesInTheCheckoutIsReported(t *testing.T) {
	t.Parallel()
	r := contained(t, "src/a", "", "tool", "")
	r.Write(".env", "")
	plan := r.Plan(fmt.Sprintf("- Stray ´run: touch b; cd %s; chmod 666 .env .git/config; chmod 700 src/a src´", r.Dir))
	r.Ralph("run", plan).Want(0, "your checkout changed", ": .env, .git/config, src, src/a\n")

	// What lands may have another mode.
	result := r.Ralph("run", r.Plan("1. First ´id: a´ ´run: chmod +x tool´\n2. Next ´after: a´ ´run: touch c´")).Want(0)
	if strings.Contains(result.Stderr, "your checkout changed") {
		t.Errorf("a landing was taken for a worker:\n%s", result.Stderr)
	}
}
