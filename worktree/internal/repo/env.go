package repo

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// inherited names the variables that would point git at the user's index or
// checkout, as those that a hook exports do, or that would let a child reach
// the user's terminal.
var inherited = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_CONFIG",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NAMESPACE", "GIT_INTERNAL_SUPER_PREFIX",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
	"GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "GIT_ATTR_SOURCE", "GIT_EDITOR", "GIT_TERMINAL_PROMPT",
	"GPG_TTY", "PWD", "OLDPWD",
}

// Environ returns the environment for a child process that may run git. It is
// ours, without the variables that would point git at another repository or index.
// It turns off prompts, and also background maintenance and rerere, which write to
// the shared git folder.
func Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, name) || configVariable.MatchString(name)
	})
	return append(env, "GIT_CONFIG_PARAMETERS="+configParameters(), "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true")
}

// configVariable matches the variables that give git settings.
var configVariable = regexp.MustCompile(`^GIT_CONFIG_(PARAMETERS|COUNT|(KEY|VALUE)_\d+)$`)

// configParameters returns the user's settings from the environment and then ours, in one variable.
// An agent's filter for secrets would drop each GIT_CONFIG_KEY_n, and git fails without them.
func configParameters() string {
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	var settings []string
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range count {
		key := os.Getenv(fmt.Sprint("GIT_CONFIG_KEY_", i))
		if key == "" {
			break // a filter has been here before us
		}
		settings = append(settings, quote(key)+"="+quote(os.Getenv(fmt.Sprint("GIT_CONFIG_VALUE_", i))))
	}
	if users := os.Getenv("GIT_CONFIG_PARAMETERS"); users != "" {
		settings = append(settings, users)
	}
	return strings.Join(append(settings, "'maintenance.auto=false'", "'gc.auto=0'", "'rerere.enabled=false'"), " ")
}

// TrackedPaths returns the files of the commit that the user has checked out,
// sorted. There are none if that is a branch without a commit.
func (r *Repo) TrackedPaths() []string {
	out, _ := r.GitIn(r.UserDir(), "ls-tree", "-r", "-z", "--name-only", "--full-tree", "HEAD")
	paths := gitcmd.SplitNUL(out)
	slices.Sort(paths)
	return paths
}
