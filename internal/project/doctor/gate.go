package doctor

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/shell"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/checkout"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/internal/sandbox/environ"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

// gate reports the gate that a run would have, and what that does not see.
func (e *examination) gate() {
	const subject = "gate"
	remark := ""
	if here, err := checkout.Open(""); err == nil {
		found, err := config.Detect(here, &e.cfg)
		if e.passes(subject, err) && found != nil {
			remark = ", as `ralph squad init` would write it"
			for _, uncovered := range found.Uncovered {
				e.note(subject, Warning, "it does not cover %s", uncovered.Describe(5))
			}
		}
	}
	if !e.willTry {
		remark += " (`doctor --try` runs it)"
	}
	gate := e.cfg.WholeGate()
	if len(gate) == 0 {
		e.note(subject, Warning, "there is none, so only a step's own checks guard the target: "+
			"set `gate` in .ralph/squad.toml")
		return
	}
	e.note(subject, OK, "%s%s", strings.Join(gate, "; "), remark)
	for _, warning := range config.GateWarnings(gate) {
		e.note(subject, Warning, "%s", warning)
	}
}

// programs reports the programs that set-up or the gate needs, and that a fresh clone would not find.
func (e *examination) programs(own *environ.Environment) {
	isInClone := func(dir string) bool { return !filepath.IsAbs(dir) || own.InCheckout(dir) }
	pathLeadsIntoClone := slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), isInClone)
	var named []string
	for i, command := range slices.Concat(e.cfg.Setup, e.cfg.WholeGate()) {
		subject := "gate"
		if i < len(e.cfg.Setup) {
			subject = "setup"
		}
		for j, program := range shell.Needed(command) {
			// An earlier command may make a program, but only within the clone.
			mayBeMade := i+j > 0
			missing := ""
			switch {
			case slices.Contains(named, program):
			case isRelativePath(program):
				if !mayBeMade && !e.wouldHold(program) && !slices.Contains(shell.Words(command), "cd") {
					missing = "is in no fresh clone: commit it, name it in `copy`, or make it in `setup`"
				}
			case !isInstalled(program) && (!mayBeMade || !pathLeadsIntoClone):
				missing = "is not installed, or not on PATH: install it, or change `" + subject + "` in the config"
			}
			if missing != "" {
				named = append(named, program)
				e.note(subject, Problem, "`%s` needs %s, which %s", text.Line(command, 200), program, missing)
			}
		}
	}
}

func isRelativePath(program string) bool {
	return strings.Contains(program, "/") && !path.IsAbs(program)
}

func isInstalled(program string) bool {
	found, _ := exec.LookPath(program) // one in a relative folder of PATH comes with an error
	return found != ""
}

// wouldHold reports whether a file is committed or copied.
func (e *examination) wouldHold(file string) bool {
	file = path.Clean(file)
	held, _ := e.repo.HasPath(e.base, file)
	return held || slices.Contains(e.copies, file)
}

// try runs set-up and the gate in the clean room.
func (e *examination) try(ctx context.Context) {
	const subject = "try"
	if slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Level == Problem }) {
		e.note(subject, Absent, "nothing was run: mend the problems above first")
		return
	}
	sq, err := squad.Open(squad.Options{})
	if !e.passes(subject, err) {
		return
	}
	defer sq.Close()
	cfg := e.cfg
	cfg.Gate = cfg.WholeGate()
	if len(cfg.Gate) == 0 {
		cfg.Gate = []string{"true"} // set-up runs only before a check
	}
	nothing := &plan.Plan{Steps: []plan.Step{{ID: "1", Title: "Nothing", Done: true}}}
	trial, err := sq.Try(ctx, squad.Job{Plan: nothing, Config: cfg})
	switch {
	case !e.passes(subject, err):
	case trial.GateFailure != "":
		e.note(subject, Problem, "the gate is red on %s, so no run would start: %s", trial.Target, trial.GateFailure)
	default:
		e.note(subject, OK, "set-up and the gate pass in a fresh clone of %s", trial.Target)
		e.tests(trial.Gate)
	}
}
