package clone

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

var (
	// converting matches the settings that decide what a checked-out file holds.
	converting = regexp.MustCompile(`^(filter\.|lfs\.|core\.(autocrlf|eol|symlinks|attributesfile)$)`)
	// inherited matches the other settings that a clone takes from the repository's own config:
	// its format, its remotes and how to reach them, its submodules, its hooks, and who the user is.
	// No other may make a check pass that fails in a colleague's clone.
	inherited = regexp.MustCompile(`^((remote|branch|url|http|credential|submodule|hook|user|transcrypt)\.|` +
		`extensions\.(objectformat|partialclone)$|core\.(filemode|ignorecase|precomposeunicode|sshcommand|hookspath)$)`)

	escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// config is what clones take from the user's git config.
type config struct {
	// text is a clone's own config file.
	text string
	// conversions changes with the settings that tracked files were written by.
	conversions string
}

func readConfig(r *repo.Repo) (config, error) {
	out, err := r.GitIn(r.UserDir(), "config", "--list", "--show-scope", "-z")
	if err != nil {
		return config{}, err
	}
	var c config
	var file strings.Builder
	conversions := sha256.New()
	fmt.Fprintln(conversions, disk.ReadLine(filepath.Join(r.Common, "info", "attributes")))
	version := 0
	for record := range slices.Chunk(gitcmd.SplitNUL(out), 2) {
		scope, setting := record[0], record[len(record)-1]
		key, value, hasValue := strings.Cut(setting, "\n")
		section, subsection, name := splitKey(key)
		if key == "core.hookspath" && r.HooksPath != "" && (scope == "global" || scope == "system") {
			file.WriteString("[core]\n\thooksPath = .git/hooks\n") // where the copy is
		}
		if converting.MatchString(key) {
			fmt.Fprintln(conversions, setting)
		}
		switch {
		case scope != "local" && scope != "worktree", !converting.MatchString(key) && !inherited.MatchString(key):
			continue
		case key == "core.hookspath" && r.HooksPath != "":
			continue
		case section == "extensions":
			version = 1
		case section == "remote" && strings.HasSuffix(name, "url") && strings.HasPrefix(value, "."):
			value = filepath.Join(r.UserDir(), value)
		case !hasValue:
			value = "true"
		}
		if subsection != "" {
			section += ` "` + escapes.Replace(subsection) + `"`
		}
		fmt.Fprintf(&file, "[%s]\n\t%s = \"%s\"\n", section, name, escapes.Replace(value))
	}
	c.text = fmt.Sprintf("[core]\n\trepositoryformatversion = %d\n\tbare = false\n%s", version, &file)
	c.conversions = fmt.Sprintf("%x", conversions.Sum(nil))
	return c, nil
}

func splitKey(key string) (section, subsection, name string) {
	section, rest, _ := strings.Cut(key, ".")
	if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		return section, rest[:dot], rest[dot+1:]
	}
	return section, "", rest
}
