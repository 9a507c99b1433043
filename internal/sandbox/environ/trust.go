package environ

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-squad/ralph/internal/base/awake"
)

// trust is what the user has told direnv and mise to trust in the checkout. Both go by
// the path, so each worktree has to be named to them. Their own records stay as they are.
type trust struct {
	// envrcs holds the files that direnv loads, and direnvConfig is its folder of settings.
	envrcs       []string
	direnvConfig string
	// miseFolders holds the folders whose settings mise reads.
	miseFolders []string
}

var (
	// direnvAllows matches the answer of `direnv status`, which since version 2.33 is a number.
	direnvAllows = regexp.MustCompile(`(?m)^Found RC allowed (true|0)$`)
	// miseFile matches a file of mise's settings, after the folder that they are for.
	miseFile = regexp.MustCompile(`^(.*?/)??(\.config/)?\.?mise(\.[\w.-]+|/config(\.[\w.-]+)?)?\.toml$`)
)

func (e *Environment) findTrust(top string) {
	var miseFolders []string
	for _, file := range slices.Concat(e.tracked, e.copies) {
		if path.Base(file) == ".envrc" && direnvAllows.MatchString(e.ask(top, path.Dir(file), "direnv", "status")) {
			e.trust.envrcs = append(e.trust.envrcs, file)
		}
		if !strings.Contains(file, "mise") {
			continue // a pattern is slow for every file of a large repository
		}
		if match := miseFile.FindStringSubmatch(file); match != nil {
			miseFolders = append(miseFolders, path.Clean(match[1]))
		}
	}
	for _, folder := range sortedSet(miseFolders) {
		answer := e.ask(top, folder, "mise", "trust", "--show")
		if strings.Contains(answer, ": trusted") && !strings.Contains(answer, ": untrusted") {
			e.trust.miseFolders = append(e.trust.miseFolders, folder)
		}
	}
	config := cmp.Or(e.user["XDG_CONFIG_HOME"], filepath.Join(e.user["HOME"], ".config"))
	e.trust.direnvConfig = cmp.Or(e.user["DIRENV_CONFIG"], filepath.Join(config, "direnv"))
}

// ask returns what one of the user's programs prints in a folder of the checkout, or "" if it fails.
func (e *Environment) ask(top, folder, program string, args ...string) string {
	bin := e.findOnPath(program)
	if bin == "" {
		return ""
	}
	ctx, cancel := awake.WithTimeout(context.Background(), time.Minute, context.DeadlineExceeded)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(bin, program), args...)
	cmd.Dir = filepath.Join(top, folder)
	cmd.Env = append(e.user.list(), "PWD="+cmd.Dir)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(out)
}

// extend has direnv and mise trust in a worktree what they trust in the checkout.
func (t trust) extend(vars variables, w Worktree) {
	if len(t.envrcs) > 0 {
		vars["DIRENV_CONFIG"] = direnvStandIn(w)
	}
	const mise = "MISE_TRUSTED_CONFIG_PATHS"
	for _, folder := range t.miseFolders {
		vars[mise] = strings.TrimPrefix(vars[mise]+":"+filepath.Join(w.Dir, folder), ":")
	}
}

func direnvStandIn(w Worktree) string { return filepath.Join(standIns(w), "direnv") }

// makeDirenvConfig gives a worktree the user's settings for direnv, with its own files on the whitelist.
func (t trust) makeDirenvConfig(w Worktree) error {
	if len(t.envrcs) == 0 {
		return nil
	}
	dir := direnvStandIn(w)
	errs := []error{os.MkdirAll(dir, 0o700)}
	settings := map[string]any{}
	entries, _ := os.ReadDir(t.direnvConfig) // most users have none
	for _, entry := range entries {
		original := filepath.Join(t.direnvConfig, entry.Name())
		if entry.Name() == "direnv.toml" || entry.Name() == "config.toml" {
			errs = append(errs, toml.Unmarshal([]byte(readSmallFile(original)), &settings))
		} else {
			errs = append(errs, os.Symlink(original, filepath.Join(dir, entry.Name())))
		}
	}
	usersList, _ := settings["whitelist"].(map[string]any)
	exact, _ := usersList["exact"].([]any)
	for _, file := range t.envrcs {
		exact = append(exact, filepath.Join(w.Dir, file))
	}
	whitelist := map[string]any{}
	maps.Copy(whitelist, usersList)
	whitelist["exact"] = exact
	settings["whitelist"] = whitelist
	content, err := toml.Marshal(settings)
	return errors.Join(append(errs, err, os.WriteFile(filepath.Join(dir, "direnv.toml"), content, 0o600))...)
}
