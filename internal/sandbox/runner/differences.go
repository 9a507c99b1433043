package runner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

var (
	refusedConnection = regexp.MustCompile(`(?i)connection refused|\bECONNREFUSED\b|(could not|failed to) connect`)
	fileName          = regexp.MustCompile(`[\pL\pN_.@+-]+`)
	dotFolder         = regexp.MustCompile(`^.*?/\.[^/]+`)
)

// Differences returns how a command's place here differs from the user's checkout, for one
// that has failed with this output. The likeliest cause comes first. Each says what to do.
func (r *Runner) Differences(output string) []string {
	var likely, others []string
	add := func(isLikely bool, format string, args ...any) {
		if isLikely {
			likely = append(likely, fmt.Sprintf(format, args...))
		} else {
			others = append(others, fmt.Sprintf(format, args...))
		}
	}
	isRefused := refusedConnection.MatchString(output)
	if command := r.leftBySetup.Load(); command != nil {
		add(isRefused, "What the set-up command `%s` left running was ended with it. A server belongs in `services`",
			text.Line(r.Mask(*command), 100))
	} else if isRefused {
		add(true, "A connection was refused. `services` in the config starts a server for each worktree")
	}

	edited, untracked, _ := r.settings.Repo.Uncommitted() // without git's answer, the rest still holds
	untracked = slices.DeleteFunc(untracked, func(entry string) bool {
		isCopy := func(file string) bool { return file == entry || strings.HasPrefix(file, entry) && isFolder(entry) }
		return strings.HasPrefix(entry, ".ralph/") || slices.ContainsFunc(r.settings.Copies, isCopy)
	})
	if named, isNamed := namedFirst(untracked, output); len(named) > 0 {
		add(isNamed, "A clone lacks your untracked %s. List what it needs in `copy`, or make it in `setup`",
			text.List(named, 4))
	}
	if named, isNamed := namedFirst(edited, output); len(named) > 0 {
		add(isNamed, "A clone lacks your uncommitted changes to %s", text.List(named, 4))
	}

	dot := dotFolder.FindString(r.settings.StateDir)
	if dot != "" && !dotFolder.MatchString(r.settings.Repo.Top) {
		add(false, "It runs below %s. Some tools, such as Express 5, hide all below a folder that starts with a dot. "+
			"Set RALPH_HOME to a path without one", dot)
	} else {
		add(false, "It runs at another path, below %s", r.settings.StateDir)
	}
	if r.contained {
		add(false, "It may write only its own folder, $TMPDIR and tool caches. Try `contain = false`, then `writable`")
	}
	return append(likely, others...)
}

func isFolder(entry string) bool { return strings.HasSuffix(entry, "/") }

// namedFirst sorts paths so that those whose name is in the output come first, and then other files.
// It reports whether the output names any.
func namedFirst(paths []string, output string) (_ []string, isNamed bool) {
	words := map[string]bool{}
	for _, word := range fileName.FindAllString(output, -1) {
		words[strings.TrimRight(word, ".")] = true
	}
	var named, files, folders []string
	for _, entry := range paths {
		switch {
		case words[path.Base(entry)]:
			named = append(named, entry)
		case isFolder(entry):
			folders = append(folders, entry)
		default:
			files = append(files, entry)
		}
	}
	return slices.Concat(named, files, folders), len(named) > 0
}
