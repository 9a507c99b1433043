package environ

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A stand-in is a venv of the worktree's own that has the same packages as the
// user's environment, as links. Only what names a checkout is written anew.
// Putting the worktree first on PYTHONPATH would not do: a module that a step
// deletes would still be found in the checkout.

// standInEntry is a file of a stand-in. Both target and content are templates.
type standInEntry struct {
	name string
	// target is what it links to, if it has no content.
	target  string
	content string
}

// interpreterName matches the names of the Python program.
var interpreterName = regexp.MustCompile(`^python[0-9.]*$`)

// standIn returns the folder of the worktree's stand-in.
func (p *python) standIn(w Worktree) string { return filepath.Join(standIns(w), p.command) }

// listPrograms fills in p.programs. In their content, the placeholder is the stand-in.
func (p *python) listPrograms() {
	var interpreters []string
	for _, name := range []string{"python", "python3", "python" + p.Version} {
		p.programs = append(p.programs, standInEntry{name: name, target: realPath(p.Executable)})
		interpreters = append(interpreters, filepath.Join(filepath.Dir(p.Executable), name))
	}

	for _, folder := range slices.Compact(p.Scripts) {
		entries, _ := os.ReadDir(folder) // a folder may be missing
		for _, found := range entries {
			entry := standInEntry{name: found.Name(), target: filepath.Join(folder, found.Name())}
			listed := slices.ContainsFunc(p.programs, func(other standInEntry) bool { return other.name == entry.name })
			if listed || interpreterName.MatchString(entry.name) {
				continue
			}
			head := scriptHead(entry.target)
			if slices.ContainsFunc(interpreters, func(path string) bool { return strings.Contains(head, path) }) {
				entry.content = withStandInInterpreter(readSmallFile(entry.target))
			}
			// A folder outside the checkout stays on PATH, and offers its other programs itself.
			if entry.content != "" || p.rel != "" {
				p.programs = append(p.programs, entry)
			}
		}
	}
}

// scriptHead returns the line that names a script's interpreter, or "" for any
// other file. For a long path, pip writes that on the second of three lines.
func scriptHead(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 1024))
	lines := strings.SplitN(string(head), "\n", 3)
	if len(lines) < 2 || !strings.HasPrefix(lines[0], "#!") {
		return ""
	}
	if lines[0] == "#!/bin/sh" && strings.HasPrefix(lines[1], "'''exec'") {
		return lines[1]
	}
	return lines[0]
}

// withStandInInterpreter has a Python script start the stand-in's Python. It
// goes through env, since a path after "#!" can hold no space.
func withStandInInterpreter(script string) string {
	skipped := 1
	if strings.HasPrefix(script, "#!/bin/sh\n") {
		skipped = 3
	}
	lines := strings.SplitN(script, "\n", skipped+1)
	if len(lines) <= skipped {
		return ""
	}
	return "#!/usr/bin/env -S '" + placeholder + "/bin/python'\n" + lines[skipped]
}

func (p *python) makeStandIn(w Worktree) error {
	dir := p.standIn(w)
	if err := writeEntries(filepath.Join(dir, p.Packages), p.packages, w.Dir); err != nil {
		return err
	}
	if err := writeEntries(filepath.Join(dir, "bin"), p.programs, dir); err != nil {
		return err
	}
	// Packages look for their data under sys.prefix.
	for _, name := range []string{"share", "etc", "include"} {
		if exists(filepath.Join(p.Prefix, name)) {
			if err := symlink(filepath.Join(p.Prefix, name), filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	config := fmt.Sprintf("home = %s\ninclude-system-site-packages = false\n", filepath.Dir(realPath(p.Executable)))
	return os.WriteFile(filepath.Join(dir, "pyvenv.cfg"), []byte(config), 0o600)
}

// writeEntries makes the entries in dir, with filler for the placeholder.
func writeEntries(dir string, entries []standInEntry, filler string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.name)
		var err error
		if entry.content == "" {
			err = os.Symlink(fill(entry.target, filler), path)
		} else {
			err = os.WriteFile(path, []byte(fill(entry.content, filler)), 0o700)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// activate puts the stand-in in the place of the user's environment. Where that
// lies in the checkout and the worktree has its own there, vars name that one already.
func (p *python) activate(vars variables, w Worktree, isSetup bool) {
	standIn := p.standIn(w)
	bin := filepath.Join(standIn, "bin")
	if p.rel == "" {
		vars.insertPath(bin, append([]string{p.folder}, p.Scripts...)...)
		if vars["VIRTUAL_ENV"] != "" && realPath(vars["VIRTUAL_ENV"]) == realPath(p.Prefix) {
			vars["VIRTUAL_ENV"] = standIn
		}
	} else {
		own := filepath.Join(w.Dir, p.rel)
		if exists(filepath.Join(own, "bin", "python")) {
			return
		}
		// The worktree's own goes first, for a command that makes it and then uses it.
		ownBin := filepath.Join(own, "bin")
		path := filepath.SplitList(vars["PATH"])
		vars["PATH"] = strings.Join(slices.Insert(path, slices.Index(path, ownBin)+1, bin), ":")
		if vars["VIRTUAL_ENV"] == own {
			vars["VIRTUAL_ENV"] = standIn
		}
	}
	// Variables such as UV_PYTHON name the program itself.
	for name, value := range vars {
		folder := filepath.Dir(value)
		isOurs := folder == filepath.Dir(p.Executable) || p.rel != "" && folder == filepath.Join(w.Dir, p.rel, "bin")
		if isOurs && slices.Contains([]string{"python", "python3", "python" + p.Version}, filepath.Base(value)) {
			vars[name] = filepath.Join(bin, "python")
		}
	}
	// Set-up must install into an environment that it makes, never through links into the user's.
	if isSetup && vars["VIRTUAL_ENV"] == standIn {
		delete(vars, "VIRTUAL_ENV")
	}
}
