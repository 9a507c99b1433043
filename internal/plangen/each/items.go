package each

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree"
)

// item is a file, a folder, or some other line of --from.
type item struct {
	// word is what {} stands for in a command, which starts in the user's folder.
	word string
	// name is the path from the repository's root, or the line if it is no path.
	// That of a tracked folder ends in a slash.
	name    string
	tracked bool
}

// tree is the commit that the items are taken from, seen from the user's folder.
type tree struct {
	repo *worktree.Repo
	// branch names the commit, and here is the user's folder from the root.
	branch, here string
	files        []worktree.File
	// names holds the files, and the folders with a slash at the end, sorted.
	names []string
}

func openTree(repo *worktree.Repo, branch, commit string) (*tree, error) {
	dir, err := filepath.Abs("")
	if err != nil {
		return nil, err
	}
	t := &tree{repo: repo, branch: branch, here: "."}
	if here, inside := repo.Relative(dir); inside {
		t.here = here
	}
	if t.files, err = repo.Files(commit); err != nil {
		return nil, err
	}
	// No step may change these.
	t.files = slices.DeleteFunc(t.files, func(f worktree.File) bool { return strings.HasPrefix(f.Path, ".ralph/") })
	names := map[string]bool{}
	for _, file := range t.files {
		for _, name := range lineage(file.Path) {
			names[name] = true
		}
	}
	t.names = slices.Sorted(maps.Keys(names))
	if t.here != "." && !names[t.here+"/"] {
		return nil, fmt.Errorf("%s holds no file in the folder %s: commit it, or start in another folder", branch, t.here)
	}
	return t, nil
}

// lineage returns a file and the folders above it.
func lineage(file string) []string {
	names := []string{file, "./"}
	for i := range len(file) {
		if file[i] == '/' {
			names = append(names, file[:i+1])
		}
	}
	return names
}

// fromRoot returns a path that the user gave as git names it.
func (t *tree) fromRoot(given string) (name string, inside bool) {
	if filepath.IsAbs(given) {
		// The last element may be a tracked symlink.
		if dir, inside := t.repo.Relative(filepath.Dir(filepath.Clean(given))); inside {
			return path.Join(dir, filepath.Base(given)), true
		}
		return t.repo.Relative(given)
	}
	name = path.Join(t.here, given)
	return name, name != ".." && !strings.HasPrefix(name, "../")
}

// pattern returns a pattern that the user gave as one from the root.
func (t *tree) pattern(given string) (string, error) {
	if given == "" {
		return "", glob.Check(given)
	}
	pattern := path.Join(glob.Escape(t.here), given)
	if filepath.IsAbs(given) {
		pattern = given
		if name, inside := t.fromRoot(given); inside {
			pattern = name
		}
	}
	if strings.HasSuffix(given, "/") {
		pattern += "/"
	}
	return pattern, glob.Check(pattern)
}

// lookUp returns the tracked file or folder that is named exactly.
func (t *tree) lookUp(given string) (item, bool) {
	name, inside := t.fromRoot(given)
	for _, name := range []string{name, name + "/"} {
		if _, found := slices.BinarySearch(t.names, name); found && inside && given != "" {
			it := t.item(name)
			if !strings.HasSuffix(given, "/") {
				it.word = strings.TrimSuffix(it.word, "/")
			}
			return it, true
		}
	}
	return item{}, false
}

func (t *tree) item(name string) item {
	word, _ := filepath.Rel(t.here, name) // both start at the root
	if strings.HasSuffix(name, "/") {
		word += "/"
	}
	return item{word: word, name: name, tracked: true}
}

// match returns the items of a pattern. One that names a path exactly is no
// glob, since the user's shell may have expanded it already.
func (t *tree) match(given string) ([]item, error) {
	if it, ok := t.lookUp(given); ok {
		return []item{it}, nil
	}
	pattern, err := t.pattern(given)
	if err != nil {
		return nil, err
	}
	if items := t.glob(pattern); len(items) > 0 {
		return items, nil
	}
	fix := "patterns start in the current folder and see only what is committed"
	for _, other := range []string{given + "/", "**/" + given} {
		if pattern, err := t.pattern(other); err == nil && len(t.glob(pattern)) > 0 {
			fix = "did you mean " + text.Quote(other) + "?"
			break
		}
	}
	return nil, fmt.Errorf("no match for %s among the files of %s: %s", text.Quote(given), t.branch, fix)
}

func (t *tree) glob(pattern string) (items []item) {
	pattern, folders := strings.CutSuffix(pattern, "/")
	for _, name := range t.names {
		bare, folder := strings.CutSuffix(name, "/")
		if folder == folders && bare != "." && doublestar.MatchUnvalidated(pattern, bare) {
			items = append(items, t.item(name))
		}
	}
	return items
}

// maxListing is the most that --from may print.
const maxListing = 16 << 20

// list returns the items that a command prints. It runs in the user's folder.
func (t *tree) list(ctx context.Context, command string, limit time.Duration) ([]item, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it timed out after %s (see --check-timeout)", limit))
	defer cancel()
	stdout, stderr := text.NewTailBuffer(2*maxListing), text.NewTailBuffer(2000)
	code, err := proc.Run(ctx, proc.Spec{Args: []string{"/bin/sh", "-c", command}, Env: worktree.Environ(), Stdout: stdout, Stderr: stderr})
	listing := stdout.String()
	switch {
	case err != nil:
	case code != 0 && listing == "" && stderr.String() == "":
		err = fmt.Errorf("no match: it printed nothing and exited %d", code)
	case code != 0:
		err = errors.New(strings.TrimSpace(fmt.Sprintf("it exited %d\n%s", code, stderr)))
	case len(listing) > maxListing:
		err = errors.New("it printed more than 16 MB: have it print one item a line")
	case strings.Trim(listing, " \t\r\n\x00") == "":
		err = errors.New("no match: it printed no item")
	}
	if err != nil {
		return nil, fmt.Errorf("--from `%s`: %w", text.Line(command, 200), err)
	}
	lines := strings.Split(listing, "\x00")
	if len(lines) == 1 {
		lines = strings.Split(strings.ReplaceAll(listing, "\r\n", "\n"), "\n")
	}
	var items []item
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			items = append(items, t.listed(line))
		}
	}
	return items, nil
}

func (t *tree) listed(line string) item {
	if it, ok := t.lookUp(line); ok {
		return it
	}
	// Git prints an unusual name as a C string.
	if unquoted, err := strconv.Unquote(line); err == nil {
		if it, ok := t.lookUp(unquoted); ok {
			return it
		}
	}
	// A step must not be sent to the user's checkout.
	if name, inside := t.fromRoot(line); inside && filepath.IsAbs(line) {
		line = t.item(name).word
	}
	return item{word: line, name: line}
}

// grep keeps the files that hold a match, the folders with such a file below
// them, and the other items whose name matches.
func (t *tree) grep(ctx context.Context, items []item, re *regexp.Regexp) ([]item, error) {
	const inMemory = 32 << 20
	open := map[string]bool{}
	for _, it := range items {
		open[it.name] = it.tracked
	}
	wanted := func(f worktree.File) bool {
		return slices.ContainsFunc(lineage(f.Path), func(name string) bool { return open[name] })
	}
	files := slices.DeleteFunc(slices.Clone(t.files), func(f worktree.File) bool { return !wanted(f) })
	var buffer bytes.Buffer
	err := t.repo.ReadFiles(ctx, files, func(f worktree.File, content *io.LimitedReader) {
		found := false
		if !wanted(f) {
			return
		} else if content.N > inMemory {
			found = re.MatchReader(bufio.NewReader(content))
		} else {
			buffer.Reset()
			_, _ = buffer.ReadFrom(content) // ReadFiles meets the same error
			found = re.Match(buffer.Bytes())
		}
		if found {
			for _, name := range lineage(f.Path) {
				delete(open, name)
			}
		}
	})
	return slices.DeleteFunc(items, func(it item) bool { return open[it.name] || !it.tracked && !re.MatchString(it.name) }), err
}
