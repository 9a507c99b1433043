package each

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree"
)

// item is a file, a folder, or some other line of --from.
type item struct {
	// word is what {} stands for in a command, which starts in the user's folder.
	word string
	// name is the path from the repository's root, or the line if it is no path.
	// A tracked folder's name ends in a slash.
	name string
	// tracked is set when the item is a file or folder of the commit.
	tracked bool
	// mends is set for a folder of `fix --by dir`: it holds the files there that have findings.
	mends []string
}

// files returns the files that an item names one by one.
func (it item) files() []string {
	if it.tracked && !strings.HasSuffix(it.name, "/") {
		return []string{it.name}
	}
	return it.mends
}

// tree is the commit that the items are taken from, seen from the user's folder.
type tree struct {
	repo *worktree.Repo
	// branch names the commit in messages.
	branch string
	// userDir is the user's current folder, from the repository's root.
	userDir string
	files   []worktree.File
	// names holds the files, and the folders with a slash at the end, sorted.
	names []string
}

// openTree returns the commit that a run would start from, which may differ from the checkout.
func openTree(into string) (*tree, error) {
	repo, err := worktree.Open("")
	if err != nil {
		return nil, err
	}
	branch, commit, err := repo.Target(into, true)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs("")
	if err != nil {
		return nil, err
	}
	userDir, inside := repo.Relative(dir)
	if !inside {
		userDir = "."
	}
	return openTreeAt(repo, branch, commit, userDir)
}

func openTreeAt(repo *worktree.Repo, branch, commit, userDir string) (t *tree, err error) {
	t = &tree{repo: repo, branch: branch, userDir: userDir}
	t.files, err = repo.Files(commit)
	if err != nil {
		return nil, err
	}
	// No step may change these.
	t.files = slices.DeleteFunc(t.files, func(f worktree.File) bool { return strings.HasPrefix(f.Path, ".ralph/") })
	names := map[string]bool{}
	for _, file := range t.files {
		for _, name := range withFolders(file.Path) {
			names[name] = true
		}
	}
	t.names = slices.Sorted(maps.Keys(names))
	if t.userDir != "." && !names[t.userDir+"/"] {
		return nil, fmt.Errorf(
			"%s holds no file in the folder %s: commit it, or start in another folder", branch, t.userDir)
	}
	return t, nil
}

// withFolders returns a file and the folders above it.
func withFolders(file string) []string {
	names := []string{file, "./"}
	for i := range len(file) {
		if file[i] == '/' {
			names = append(names, file[:i+1])
		}
	}
	return names
}

// fromRoot turns a path that the user gave into a path from the repository's root.
func (t *tree) fromRoot(given string) (name string, inside bool) {
	if filepath.IsAbs(given) {
		// Resolve the folder alone, because the last element may be a tracked symlink.
		if dir, inside := t.repo.Relative(filepath.Dir(filepath.Clean(given))); inside {
			return path.Join(dir, filepath.Base(given)), true
		}
		return t.repo.Relative(given)
	}
	name = path.Join(t.userDir, given)
	return name, name != ".." && !strings.HasPrefix(name, "../")
}

// pattern turns a pattern that the user gave into one from the repository's root.
func (t *tree) pattern(given string) (string, error) {
	if given == "" {
		return "", glob.Check(given)
	}
	pattern := path.Join(glob.Escape(t.userDir), given)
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
	if !inside || given == "" {
		return item{}, false
	}
	for _, name := range []string{name, name + "/"} {
		if _, found := slices.BinarySearch(t.names, name); found {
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
	word, _ := filepath.Rel(t.userDir, name) // Both start at the root.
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

// glob returns the matching folders if the pattern ends in a slash, and else the matching files.
func (t *tree) glob(pattern string) (items []item) {
	pattern, wantFolders := strings.CutSuffix(pattern, "/")
	for _, name := range t.names {
		bare, isFolder := strings.CutSuffix(name, "/")
		if isFolder == wantFolders && bare != "." && doublestar.MatchUnvalidated(pattern, bare) {
			items = append(items, t.item(name))
		}
	}
	return items
}
