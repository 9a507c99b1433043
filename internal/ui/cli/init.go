package cli

import (
	"errors"
	"fmt"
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
	files := starter.For(os.DirFS(here.Top()), committed)
	configFile := relativePath(config.RepoFile(here.Top()))
	if err := a.writeUnlessExists(configFile, files.Config, describeGate(files)); err != nil {
		return err
	}
	planFile := relativePath(filepath.Join(here.Top(), "plan.md"))
	if err := a.writeUnlessExists(planFile, files.Plan, ", a first plan"); err != nil {
		return err
	}
	a.printf("\nNext:\n")
	a.printf("  > ralph squad doctor\n")
	a.printf("  > ralph squad plan %s\n", text.Quote(planFile))
	a.printf("  > ralph squad run %s\n", text.Quote(planFile))
	return nil
}

// describeGate returns the words that follow the name of the new config file.
func describeGate(files starter.Starter) string {
	if len(files.Gate) == 0 {
		return ", with no gate: put your test command in it"
	}
	languages := strings.Join(files.Kinds, " and ")
	return fmt.Sprintf(" for %s, with the gate `%s`", languages, strings.Join(files.Gate, "`, `"))
}

// writeUnlessExists creates a file, and tells the user what it did.
func (a *app) writeUnlessExists(path, content, description string) error {
	err := createFile(path, content)
	if errors.Is(err, fs.ErrExist) {
		a.printf("Kept %s, which exists.\n", path)
		return nil
	}
	if err != nil {
		return err
	}
	a.printf("Wrote %s%s.\n", path, description)
	return nil
}
