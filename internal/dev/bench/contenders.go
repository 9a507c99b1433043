package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const jobs = 8

// step writes one file. A name that ends in _SECONDS takes that long.
type step struct{ name, after string }

func (s step) file() string { return "work/" + s.name + ".txt" }

// independent returns n steps, named by a format that takes their number.
func independent(n int, format string) []step {
	steps := make([]step, n)
	for i := range steps {
		steps[i].name = fmt.Sprintf(format, i+1)
	}
	return steps
}

// ralphCommand writes a plan, and returns the command that runs it.
func (w world) ralphCommand(steps []step) (*exec.Cmd, error) {
	var plan strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&plan, "- Write %s. `id: %[1]s` `after: %s` `accept: test -s %s`\n",
			s.name, cmp.Or(s.after, "none"), s.file())
	}
	path := filepath.Join(w.home, steps[0].name+".md")
	return w.command(w.ralph, "squad", "run", path, "--jobs", strconv.Itoa(jobs)), write(path, plan.String())
}

func (w world) timeRalph(steps []step) (float64, error) {
	cmd, err := w.ralphCommand(steps)
	if err != nil {
		return 0, err
	}
	return w.time(cmd, steps)
}

func (w world) timeRalphy(steps []step) (float64, error) {
	tasks := "tasks:\n"
	for _, s := range steps {
		tasks += fmt.Sprintf("  - title: %s\n    completed: false\n    parallel_group: 1\n", s.name)
	}
	if err := write(filepath.Join(w.repo, "tasks.yaml"), tasks); err != nil {
		return 0, err
	}
	if err := w.sh("git add tasks.yaml && git commit -qm Plan"); err != nil {
		return 0, err
	}
	cmd := w.command(w.ralphy, "--parallel", "--max-parallel", strconv.Itoa(jobs), "--yaml", "tasks.yaml")
	return w.time(cmd, steps)
}

func (w world) timeGit(steps []step) (float64, error) {
	args := []string{strconv.Itoa(jobs)}
	for _, s := range steps {
		args = append(args, s.name)
	}
	return w.time(w.command(w.script("plain-git"), args...), steps)
}
