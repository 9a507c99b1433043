package findings

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file finds the file that a checker means. A relative path starts where the
// checker ran, or at its project's root, and the checker does not say which.

// Checkout is the folder in which a checker ran.
type Checkout struct {
	// Roots holds the folder's absolute path, in each way that it may be spelled.
	Roots []string
	// Files holds the committed files, and Disk all that is there.
	Files []string
	Disk  fs.FS
	// Command is the shell command, which started at the root.
	Command string
}

// Place says why a finding is in no committed file.
type Place string

// Each completes the sentence "The file is …".
const (
	Outside     Place = "outside the repository"
	Uncommitted Place = "ignored by git, or not committed"
	Ambiguous   Place = "in several folders: have the command print whole paths"
)

// changeOfFolder matches the usual ways for a command to start a checker elsewhere.
var changeOfFolder = regexp.MustCompile(`(?:^|[\s;&|("'])(?:cd|-C|--prefix|--dir|--directory|--cwd|--workspace|-w)` +
	`[ =]+(?:'([^']+)'|"([^"]+)"|([^\s;&|)"']+))`)

// namedFolders returns the folders that a path is likeliest to start in, the likeliest first.
func (c Checkout) namedFolders() []string {
	folder := "."
	var named []string
	for _, m := range changeOfFolder.FindAllStringSubmatch(c.Command, -1) {
		name := m[1] + m[2] + m[3]
		// The second is for a folder that is entered in a subshell of its own.
		for _, next := range []string{path.Join(folder, name), path.Clean(name)} {
			if c.has(next) {
				folder = next
				named = append(named, next)
				break
			}
		}
	}
	slices.Reverse(named)
	for ; folder != "."; folder = path.Dir(folder) {
		named = append(named, folder)
	}
	return append(named, ".")
}

func (c Checkout) has(name string) bool {
	_, err := fs.Stat(c.Disk, name)
	return err == nil
}

type placer struct {
	Checkout
	named     []string
	committed map[string]bool
	// byName holds the committed files by their last element.
	byName map[string][]string
	// starts holds, for each relative path, the folders in which it may start.
	starts map[string][]string
	// explains counts the paths that may start in each folder.
	explains map[string]int
}

// place gives each finding its file, and drops the lines that only looked like findings.
func (c Checkout) place(found []printed) List {
	if len(found) == 0 {
		return nil
	}
	p := placer{
		Checkout:  c,
		named:     c.namedFolders(),
		committed: map[string]bool{},
		byName:    map[string][]string{},
		starts:    map[string][]string{},
		explains:  map[string]int{},
	}
	for _, file := range c.Files {
		p.committed[file] = true
		p.byName[path.Base(file)] = append(p.byName[path.Base(file)], file)
	}
	for _, f := range found {
		p.count(path.Clean(f.File))
	}
	type location struct {
		file  string
		place Place
	}
	known := map[[2]string]location{}
	var placed List
	for _, f := range found {
		at, isKnown := known[[2]string{f.folder, f.File}]
		if !isKnown {
			at.file, at.place = p.find(f.folder, path.Clean(f.File))
			known[[2]string{f.folder, f.File}] = at
		}
		if at.file != "" {
			f.File = at.file
			f.Unplaced = at.place
			placed = append(placed, f.Finding)
		}
	}
	return placed
}

// count notes the folders in which a relative path may start.
func (p *placer) count(name string) {
	if _, counted := p.starts[name]; counted || path.IsAbs(name) {
		return
	}
	var starts []string
	for _, folder := range p.named {
		if file := path.Join(folder, name); p.committed[file] || p.has(file) {
			starts = append(starts, folder)
		}
	}
	for _, file := range p.byName[path.Base(name)] {
		if folder, found := strings.CutSuffix(file, "/"+name); found {
			starts = append(starts, folder)
		}
	}
	slices.Sort(starts)
	p.starts[name] = slices.Compact(starts)
	for _, folder := range p.starts[name] {
		p.explains[folder]++
	}
}

// fileLike matches a name that is surely meant as a file's, although we cannot find it.
var fileLike = regexp.MustCompile(`^(?:/.*|[^\s"'(=]*\.[A-Za-z]\w*)$`)

// find returns "" for a name that is no file's.
func (p *placer) find(entered, name string) (string, Place) {
	if entered != "" && !path.IsAbs(name) {
		if file, place := p.findAbsolute(path.Join(entered, name)); place == "" || p.has(file) {
			return file, place
		}
	}
	if path.IsAbs(name) {
		return p.findAbsolute(name)
	}
	// The folder that explains the most paths wins, and of two such the one that is likelier.
	better := func(a, b string) int { return cmp.Or(p.explains[b]-p.explains[a], p.rank(a)-p.rank(b)) }
	starts := slices.SortedFunc(slices.Values(p.starts[name]), better)
	switch {
	case len(starts) > 1 && better(starts[0], starts[1]) == 0:
		return name, Ambiguous
	case len(starts) > 0:
		return p.inside(path.Join(starts[0], name))
	case !fileLike.MatchString(name):
		return "", ""
	case strings.HasPrefix(path.Join(p.named[0], name), "../"):
		return name, Outside
	}
	return p.inside(path.Join(p.named[0], name))
}

func (p *placer) rank(folder string) int {
	if at := slices.Index(p.named, folder); at >= 0 {
		return at
	}
	return len(p.named)
}

func (p *placer) findAbsolute(name string) (string, Place) {
	for _, root := range p.Roots {
		if file, found := strings.CutPrefix(name, root+"/"); found {
			return p.inside(file)
		}
	}
	return name, Outside
}

func (p *placer) inside(file string) (string, Place) {
	if p.committed[file] {
		return file, ""
	}
	return file, Uncommitted
}

// withoutRoot takes the checkout's path out of a message, as each check has another.
func (c Checkout) withoutRoot(message string) string {
	for _, root := range c.Roots {
		message = strings.ReplaceAll(message, root+"/", "")
	}
	return message
}
