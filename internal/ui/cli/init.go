package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/checkout"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/internal/project/starter"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a config for this repository, and a first plan",
		Long: `Write .ralph/squad.toml, with a gate, set-up and cache for the project at the top
of the repository, and a first plan in plan.md. It knows Go, Node (npm, pnpm,
Yarn, Bun), Python (pip, uv, Poetry), Rust, Gradle, Maven and make.
A file that exists is left as it is.`,
		Example: "  ralph squad init",
		Args:    arguments(0, 0),
		RunE:    func(*cobra.Command, []string) error { return a.initialize() },
	}
}

func (a *app) initialize() error {
	here, err := checkout.Open("")
	if err != nil {
		return err
	}
	if here.Top() == "" {
		return errors.New("a bare repository has no place for a config: run this in one of its worktrees")
	}
	committed, err := here.CommittedPaths()
	if err != nil {
		return err
	}
	s := starter.For(os.DirFS(here.Top()), committed)
	configFile := fromHere(config.RepoFile(here.Top()))
	planFile := fromHere(filepath.Join(here.Top(), "plan.md"))
	about := ", with no gate: put your test command in it"
	if len(s.Gate) > 0 {
		about = " for " + strings.Join(s.Kinds, " and ") + ", with the gate `" + strings.Join(s.Gate, "`, `") + "`"
	}
	for _, file := range [][3]string{{configFile, s.Config, about}, {planFile, s.Plan, ", a first plan"}} {
		switch err := create(file[0], file[1]); {
		case errors.Is(err, fs.ErrExist):
			a.printf("Kept %s, which exists.\n", file[0])
		case err != nil:
			return err
		default:
			a.printf("Wrote %s%s.\n", file[0], file[2])
		}
	}
	a.printf("\nNext:\n  > ralph squad doctor\n  > ralph squad plan %s\n  > ralph squad run %[1]s\n", text.Quote(planFile))
	return nil
}

// fromHere returns a path as the user would type it.
func fromHere(path string) string {
	here, err := existingPath(".")
	if relative, relErr := filepath.Rel(here, path); err == nil && relErr == nil {
		return relative
	}
	return path
}

// create writes a new file, and never one that exists.
func create(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
