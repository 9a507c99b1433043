package environ

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// link is a program on PATH that is a link to a tracked file, as `npm link` makes.
type link struct {
	// folder is the entry of PATH that holds it, and position is that entry's place.
	folder   string
	position int
	name     string
	// target is a template.
	target string
}

// standIn is the folder that goes ahead of the link's own on PATH.
func (l link) standIn(w Worktree) string {
	return filepath.Join(standIns(w), "bin"+strconv.Itoa(l.position))
}

func (e *Environment) findLinks() {
	for position, folder := range filepath.SplitList(e.user["PATH"]) {
		if !filepath.IsAbs(folder) || e.InCheckout(folder) {
			continue
		}
		entries, _ := os.ReadDir(folder) // what cannot be listed offers no program
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			// Most links name a neighbour or one of Debian's alternatives, and following all is slow.
			target, _ := os.Readlink(path)
			if !strings.Contains(target, "/") || strings.HasPrefix(target, "/etc/alternatives/") {
				continue
			}
			resolved := realPath(path)
			rel, inside := e.checkouts.relative(resolved)
			if !inside || e.isInstalledAtHome(resolved, rel) {
				continue
			}
			e.links = append(e.links, link{
				folder:   filepath.Clean(folder),
				position: position,
				name:     entry.Name(),
				target:   placeholder + "/" + rel,
			})
			e.repointed = append(e.repointed, path)
		}
	}
}
