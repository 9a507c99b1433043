package environ

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree"
)

// placeholder stands for the worktree in a template. No path or variable can hold it.
const placeholder = "\x00"

// separators end a path in a list, a command line or source code.
const separators = ":;,= \t\r\n\"'"

// pathLead matches what may stand between a separator and an absolute path:
// nothing, the slashes of a file URL, or a flag such as -I.
var pathLead = regexp.MustCompile(`^(///?|-[A-Za-z]*|[@(\[])?$`)

func fill(template, dir string) string { return strings.ReplaceAll(template, placeholder, dir) }

// checkouts recognises the paths that lead into a checkout of one repository.
type checkouts struct {
	dirs []string
	// spellings holds each way to write one of dirs. The longest comes first,
	// since one checkout may lie in another.
	spellings []string
}

func findCheckouts(repo *worktree.Repo) (checkouts, error) {
	list, err := repo.Checkouts()
	if err != nil {
		return checkouts{}, err
	}
	var dirs []string
	for _, checkout := range list {
		dirs = append(dirs, checkout.Dir)
	}
	return newCheckouts(dirs, os.Getenv("PWD")), nil
}

// newCheckouts also learns the spelling of a checkout that the shell reached through a link.
func newCheckouts(dirs []string, shellDir string) checkouts {
	c := checkouts{dirs: dirs}
	for _, dir := range dirs {
		c.spellings = append(c.spellings, dir, realPath(dir))
	}
	for dir := filepath.Clean(shellDir); filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if slices.Contains(c.spellings, realPath(dir)) {
			c.spellings = append(c.spellings, dir)
		}
	}
	c.spellings = sortedSet(c.spellings)
	slices.SortStableFunc(c.spellings, func(a, b string) int { return len(b) - len(a) })
	return c
}

// relative returns where in a checkout path lies, going by its spelling alone.
func (c checkouts) relative(path string) (rel string, inside bool) {
	path = filepath.Clean(path)
	for _, dir := range c.spellings {
		if within(dir, path) {
			return filepath.Join(".", strings.TrimPrefix(path, dir)), true
		}
	}
	return "", false
}

// followLinks spells out the paths of a list that reach a checkout through a link or "..".
func (c checkouts) followLinks(list string) string {
	paths := strings.Split(list, ":")
	for i, path := range paths {
		_, spelledOut := c.relative(path)
		if !filepath.IsAbs(path) || spelledOut && !strings.Contains(path, "/../") {
			continue
		}
		resolved := realPath(path)
		if _, inside := c.relative(resolved); inside {
			paths[i] = resolved
		}
	}
	return strings.Join(paths, ":")
}

// startsWith returns the checkout that text starts with, or "".
func (c checkouts) startsWith(text string) string {
	for _, dir := range c.spellings {
		rest, found := strings.CutPrefix(text, dir)
		if found && (rest == "" || strings.ContainsAny(rest[:1], "/"+separators)) {
			return dir
		}
	}
	return ""
}

// replace puts a placeholder for the checkout in each path of text that accept
// agrees to. Paths that leave the checkout again, or enter its git folder, stay.
func (c checkouts) replace(text string, accept func(path, rel string) bool) string {
	var out strings.Builder
	fieldStart := 0
	for i := 0; i < len(text); {
		if strings.IndexByte(separators, text[i]) >= 0 {
			fieldStart = i + 1
		}
		dir := ""
		if text[i] == '/' && pathLead.MatchString(text[fieldStart:i]) {
			dir = c.startsWith(text[i:])
		}
		if dir == "" {
			out.WriteByte(text[i])
			i++
			continue
		}
		i += len(dir)
		rest := text[i:]
		if end := strings.IndexAny(rest, separators); end >= 0 {
			rest = rest[:end]
		}
		rel := filepath.Join(".", rest)
		if filepath.IsLocal(rel) && !within(".git", rel) && accept(filepath.Join(dir, rel), rel) {
			out.WriteString(placeholder)
		} else {
			out.WriteString(dir)
		}
	}
	return out.String()
}

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(realPath(parent), filepath.Base(path))
}
