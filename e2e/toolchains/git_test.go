//go:build toolchains

package toolchains

import (
	"fmt"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestHookManagersLeaveTheUsersHooks(t *testing.T) {
	t.Parallel()
	const note = `sh -c 'echo >>$SCRATCH/hooks'`
	for tool, c := range map[string]struct{ install, file, content string }{
		"lefthook": {"lefthook install", "lefthook.yml", "pre-commit:\n  commands:\n    note:\n      run: " + note + "\n"},
		"husky":    {"husky", ".husky/pre-commit", note + "\n"},
		"pre-commit": {"pre-commit install", ".pre-commit-config.yaml",
			"repos:\n- repo: local\n  hooks:\n  - id: note\n    name: note\n    language: system\n    entry: " + note + "\n"},
	} {
		for _, contained := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, contain=%t", tool, contained), func(t *testing.T) {
				r := withTool(t, tool, c.file, c.content, "package.json", `{"scripts": {"prepare": "`+c.install+`"}}`)
				r.Config(fmt.Sprintf("contain = %t\nsetup = ['npm run prepare']", contained))
				r.Env = append(r.Env, "npm_config_update_notifier=false")
				r.Sh(c.install)
				const settings = "cat .git/config .git/hooks/*; ls -li --full-time .git/config .git/hooks"
				before := r.Sh(settings)
				r.Ralph("run", "--attempts=1", "--gate=true", r.Plan("- Work ´run: touch a; git add a; git commit -m A´")).Want(0)
				testkit.Equal(t, "the user's hooks", r.Sh(settings), before)
				testkit.Equal(t, "the hook's runs for the worker's commit", r.Count("hooks"), 1)
			})
		}
	}
}

func TestAnUnlockedGitCryptRepository(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	toolchain{probe: "git-crypt --version"}.useTool(r)
	r.Sh("git-crypt init")
	r.Commit("Secret", ".gitattributes", "*.key filter=git-crypt diff=git-crypt\n", "old.key", "plain\n")
	const gate = `--gate=grep plain old.key && touch old.key && test -z "$(git status --porcelain)"`
	plan := r.Plan("1. Work ´run: cp old.key new.key; git add .; git commit -qm New´ ´accept: grep plain new.key´\n2. Mine ´id: mine´ ´run: false´")
	r.Ralph("run", "--attempts=1", gate, plan).Want(1, "1 landed")
	r.Ralph("take", "mine").Want(0)
	r.Sh(`cd "$RALPH_HOME"/taken/*/*/; cp new.key mine.key`)
	r.Ralph("submit", "mine").Want(0)
	for _, file := range []string{"new.key", "mine.key"} {
		testkit.Equal(t, file, r.Read(file), "plain\n")
		testkit.Contains(t, "what is stored", r.Git("cat-file", "blob", "main:"+file), "GITCRYPT")
	}
}
