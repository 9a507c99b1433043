package environ

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
)

// describePython prints a python in JSON.
const describePython = `
import sys
sys.path = [path for path in sys.path if path]  # the project may have a json.py
import json, os, site, sysconfig
sites = site.getsitepackages() + [site.getusersitepackages()]
scripts = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]
if site.ENABLE_USER_SITE:
    scripts.insert(0, os.path.join(site.getuserbase(), "bin"))
print(json.dumps({
    "executable": sys.executable,
    "prefix": sys.prefix,
    "version": "%d.%d" % sys.version_info[:2],
    "packages": os.path.relpath(sysconfig.get_path("purelib", "posix_prefix", {"base": "/x"}), "/x"),
    "sites": [path for path in sys.path if path in sites],
    "scripts": scripts,
}))
`

// python is an environment of the user's that lies in a checkout, or has an
// editable install of one: a venv, a conda environment or the user's own site.
type python struct {
	Executable string `json:"executable"`
	Prefix     string `json:"prefix"`
	Version    string `json:"version"`
	// Packages is where under its prefix a venv of this Python has its packages.
	Packages string `json:"packages"`
	// Sites holds the folders of installed packages, in the order of search.
	Sites []string `json:"sites"`
	// Scripts holds the folders of the packages' programs.
	Scripts []string `json:"scripts"`

	// command is the name that PATH finds it by, and folder is where.
	command string
	folder  string
	// rel is the place of Prefix in a checkout, or "" if it lies outside.
	rel string
	// packages and programs hold the entries of its stand-in.
	packages []standInEntry
	programs []standInEntry
}

// findPythons examines the Pythons that PATH offers.
func (e *Environment) findPythons(top string) {
	var folders []string
	for _, command := range []string{"python", "python3"} {
		folder := e.findOnPath(command)
		if folder == "" || slices.Contains(folders, folder) {
			continue
		}
		folders = append(folders, folder)
		p := &python{command: command, folder: folder}
		err := p.describe(e.user, top)
		if err != nil {
			e.warnings = append(e.warnings, fmt.Sprintf(
				"%s could not be asked for its packages (%v), "+
					"so an editable install in it would lead checks to your checkout: "+
					"mend it, or take it off PATH", filepath.Join(folder, command), err))
			continue
		}
		rel, inside := e.checkouts.relative(realPath(p.Prefix))
		if inside && !e.isInstalledAtHome(realPath(p.Prefix), rel) {
			p.rel = rel
		}
		editable := e.listPackages(p)
		if editable || p.rel != "" {
			p.listPrograms()
			e.pythons = append(e.pythons, p)
			e.repointed = append(e.repointed, "the Python environment "+p.Prefix)
		}
	}
}

// findOnPath returns the folder in which the user's PATH finds a program, or "".
func (e *Environment) findOnPath(program string) string {
	for _, folder := range filepath.SplitList(e.user["PATH"]) {
		if _, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(folder) {
			return filepath.Clean(folder)
		}
	}
	return ""
}

func (p *python) describe(env variables, top string) error {
	ctx, cancel := awake.WithTimeout(context.Background(), time.Minute, context.DeadlineExceeded)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(p.folder, p.command), "-B", "-c", describePython)
	// A version manager chooses the Python by a file in the checkout.
	cmd.Dir = top
	cmd.Env = append(env.list(), "PYTHONPATH=")
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	return json.Unmarshal([]byte(lines[len(lines)-1]), p)
}

// isEditableInstall reports whether a file at the top of a site may be one that redirects imports.
func isEditableInstall(name string) bool {
	return strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") ||
		strings.HasPrefix(name, "_") && strings.HasSuffix(name, ".py")
}

// listPackages fills in p.packages, and reports whether any leads into a checkout.
func (e *Environment) listPackages(p *python) (editable bool) {
	isProject := func(path, rel string) bool {
		return (p.rel == "" || !within(p.rel, rel)) && !e.isInstalledAtHome(path, rel)
	}
	seen := map[string]bool{"__pycache__": true}
	for _, site := range p.Sites {
		entries, _ := os.ReadDir(site) // Python skips such a site too
		for _, found := range entries {
			entry := standInEntry{name: found.Name(), target: filepath.Join(site, found.Name())}
			// Python reads every site's .pth files, also those of one name.
			if seen[entry.name] && strings.HasSuffix(entry.name, ".pth") {
				entry.name = fmt.Sprintf("%d-%s", len(p.packages), entry.name)
			}
			if seen[entry.name] {
				continue
			}
			seen[entry.name] = true
			switch {
			case found.Type()&os.ModeSymlink != 0 && !isEditableInstall(entry.name):
				entry.target = e.checkouts.replace(realPath(entry.target), isProject)
			case isEditableInstall(entry.name):
				entry.content = e.checkouts.replace(e.readRedirects(entry.target), isProject)
			case strings.HasSuffix(entry.name, ".dist-info"):
				e.warnOfInstalledCopy(entry.target, isProject)
			}
			editable = editable || strings.Contains(entry.target+entry.content, placeholder)
			p.packages = append(p.packages, entry)
		}
	}
	return editable
}

// readRedirects returns a file that redirects imports, with the paths that it lists made absolute.
func (e *Environment) readRedirects(file string) string {
	content := readSmallFile(file)
	if strings.HasSuffix(file, ".py") {
		return content
	}
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		line = strings.TrimSpace(line)
		isCode := strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t")
		if line == "" || isCode || strings.HasPrefix(line, "#") || strings.HasSuffix(file, ".egg-link") && i > 0 {
			continue
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(filepath.Dir(file), line)
		}
		lines[i] = e.checkouts.followLinks(line)
	}
	return strings.Join(lines, "\n")
}

// warnOfInstalledCopy warns of a package that was copied from a checkout, as by `pip install .`.
func (e *Environment) warnOfInstalledCopy(distInfo string, isProject func(path, rel string) bool) {
	var origin struct {
		URL string `json:"url"`
		Dir struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	if json.Unmarshal([]byte(readSmallFile(filepath.Join(distInfo, "direct_url.json"))), &origin) != nil {
		return // it came from an index
	}
	if !origin.Dir.Editable && e.checkouts.replace(origin.URL, isProject) != origin.URL {
		e.warnings = append(e.warnings, fmt.Sprintf(
			"%s is a copy of your checkout's code, which a check could test in place of its worktree's: "+
				"install it with `pip install -e`, or have `setup` make an environment", distInfo))
	}
}

// refuseCopiedInstalls refuses a venv in `copy`. Its programs start the original's Python.
func (e *Environment) refuseCopiedInstalls(top string) error {
	always := func(string, string) bool { return true }
	for _, path := range e.copies {
		if !strings.Contains(path, "site-packages/") || !isEditableInstall(filepath.Base(path)) {
			continue
		}
		content := readSmallFile(filepath.Join(top, path))
		if e.checkouts.replace(content, always) != content {
			return fmt.Errorf("the copied file %s names your checkout, "+
				"so checks would test its code and not a step's: "+
				"take the environment out of `copy` and .worktreeinclude, "+
				"and activate it or have `setup` make one", path)
		}
	}
	return nil
}
