// Package doctor looks for what would stop a run. It starts no agent, and so
// spends no tokens.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/internal/sandbox/contain"
	"github.com/ralph-squad/ralph/internal/sandbox/environ"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// Level says how much a finding matters.
type Level string

// The levels. Only a Problem stops every run.
const (
	OK      Level = "ok"
	Absent  Level = "absent"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is what was seen of one thing. Unless it is OK, Text gives the fix.
type Finding struct {
	Subject string `json:"subject"`
	Level   Level  `json:"level"`
	Text    string `json:"text"`
}

type examination struct {
	findings []Finding
	// repo is nil if there is none.
	repo *worktree.Repo
	cfg  squad.Config
	// base is the commit that a run would start from, and copies is what it would be given.
	base   string
	copies []string
	// willTry is set if set-up and the gate are to be run.
	willTry bool
}

// Examine looks at git, the current folder's repository, the config, the store
// and each agent. With try, it then runs set-up and the gate, unless there is a problem.
func Examine(ctx context.Context, try bool) []Finding {
	e := &examination{willTry: try}
	if version, err := worktree.GitVersion(); e.passes("git", err) {
		e.note("git", OK, "version %s", version)
		repo, err := worktree.Open("")
		if e.passes("repository", err) {
			e.repo = repo
		}
	}
	e.config()
	if e.repo != nil {
		e.repository()
	}
	e.environment()
	e.store()
	e.containment()
	e.agents()
	if try {
		e.try(ctx)
	}
	return e.findings
}

func (e *examination) note(subject string, level Level, format string, args ...any) {
	e.findings = append(e.findings, Finding{subject, level, fmt.Sprintf(format, args...)})
}

func (e *examination) passes(subject string, err error) bool {
	if err != nil {
		e.note(subject, Problem, "%v", err)
	}
	return err == nil
}

func (e *examination) config() {
	files := []string{config.UserFile(), ""}
	if e.repo != nil && e.repo.Top != "" {
		files[1] = config.RepoFile(e.repo.Top)
	}
	var err error
	e.cfg, err = config.Load(files[0], files[1])
	if !e.passes("config", err) {
		e.cfg = squad.DefaultConfig()
		return
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
	if len(files) == 0 {
		e.note("config", Absent, "there is none: `ralph squad init` writes one")
	} else {
		e.note("config", OK, "%s", strings.Join(files, ", "))
	}
	e.gate()
}

func (e *examination) repository() {
	const subject = "repository"
	repo, err := e.repo.ForRun("doctor")
	if !e.passes(subject, err) {
		return
	}
	target, base, err := repo.Target(e.cfg.Into, e.cfg.NoLand)
	if !e.passes(subject, err) || !e.passes(subject, repo.CheckCommitting(base)) {
		return
	}
	e.note(subject, OK, "a run starts from %s (%s), and can commit as you", target, text.ShortCommit(base))
	if repo.HasUncommitted() {
		e.note(subject, Warning, "workers do not see your uncommitted changes: commit those that they need")
	}
	copies, unmatched, err := repo.Copies(e.cfg.Copy)
	e.base = base
	e.copies = copies
	if e.passes("config", err) && len(unmatched) > 0 {
		e.note("config", Warning, "no file matches %s in `copy`: make it, or take it out", text.List(unmatched, 5))
	}
}

// environment reports the variables and tools that point into a checkout, and what a run does about them.
func (e *examination) environment() {
	const subject = "environment"
	if e.base == "" {
		return
	}
	own, err := environ.Inspect(e.repo, worktree.Environ(), e.cfg.Setup, e.copies)
	if !e.passes(subject, err) {
		return
	}
	e.programs(own)
	if repointed := own.Repointed(); len(repointed) > 0 {
		e.note(subject, OK, "pointed at each worktree, instead of your checkout or a shared folder: %s",
			text.List(repointed, 10))
	}
	for _, warning := range own.Warnings() {
		e.note(subject, Warning, "%s", warning)
	}
}

func (e *examination) store() {
	db, err := store.OpenOutside("", func(path string) bool { return e.repo != nil && e.repo.Contains(path) })
	if !e.passes("store", err) {
		return
	}
	defer db.Close()
	if !e.passes("store", db.CheckIntegrity()) {
		return
	}
	e.note("store", OK, "%s", db.Path())
	if e.repo == nil {
		return
	}
	e.flakes(db)
	run, err := db.FindRun(e.repo.Common, "")
	if err == nil && (run.State == store.RunInterrupted || run.State == store.RunRunning && !db.Live(run.ID)) {
		e.note("store", Warning, "run %s was interrupted: go on with `ralph squad resume %[1]s`", run.ID)
	}
}

func (e *examination) containment() {
	const without = "Workers can write wherever you can, and a change to your checkout is only reported"
	switch err := contain.Available(); {
	case !e.cfg.Contain:
		e.note("containment", Warning, "the config turns it off. %s: take `contain = false` out", without)
	case err != nil:
		e.note("containment", Warning, "not available: %v. %s: for more, run ralph in a container", err, without)
	default:
		e.note("containment", OK, "Landlock limits where workers and checks can write")
	}
}

func (e *examination) agents() {
	names := provider.Builtin()
	configured := slices.Concat(slices.Sorted(maps.Keys(e.cfg.Providers)), e.cfg.Provider, []string{e.cfg.Review})
	for _, name := range configured {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	usable := func(name string) bool { return e.check(name) == nil }
	for _, name := range names {
		err := e.check(name)
		loggedIn, fix := provider.LoginHint(name, e.cfg.Providers[name])
		chosen := slices.Contains(e.cfg.Provider, name)
		switch {
		case err != nil && (name == e.cfg.Review || chosen && !slices.ContainsFunc(e.cfg.Provider, usable)):
			e.note(name, Problem, "%v", err)
		case err != nil && (chosen || len(e.cfg.Providers[name].Command) > 0):
			e.note(name, Warning, "%v", err)
		case err != nil:
			e.note(name, Absent, "%v", err)
		case !loggedIn:
			e.note(name, Warning, "installed, but no login is in sight (a keychain may hold one): %s", fix)
		case e.cfg.Providers[name].Protocol != "":
			e.note(name, OK, "an ACP agent, installed (neither it nor its login was tried)")
		case fix == "":
			e.note(name, OK, "a command of your own")
		default:
			e.note(name, OK, "installed, with a login (not tried)")
		}
	}
	if !slices.ContainsFunc(names, usable) {
		e.note("agents", Warning, "none is installed, so only `run:` steps, `each --run` and `gate` work: "+
			"install one of those above")
	}
}

// check returns an error if a provider's program is missing. A program with a relative
// path must be in every worktree, so it has to be committed or copied.
func (e *examination) check(name string) error {
	cfg := e.cfg.Providers[name]
	if len(cfg.Command) > 0 && e.base != "" && isRelativePath(cfg.Command[0]) {
		if !e.wouldHold(cfg.Command[0]) {
			return fmt.Errorf("no worktree would hold %s: commit it, name it in `copy`, or give its absolute path",
				cfg.Command[0])
		}
	}
	return provider.Check(name, cfg)
}
