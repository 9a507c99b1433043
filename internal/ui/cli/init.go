package cli

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/project/checkout"
	"github.com/ralph-squad/ralph/internal/project/config"
	"github.com/ralph-squad/ralph/internal/project/starter"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a config for this repository, and a first plan",
		Long: `Write .ralph/squad.toml, with set-up and a gate for each project in the repository,
and a first plan in plan.md. It knows Node, Deno, Go, Rust, Python, Ruby, PHP,
Gradle, Maven, .NET, Elixir, CMake and make, and names each manifest that the gate
does not cover. A file that exists is left as it is.`,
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
	committed, err := here.Committed("HEAD")
	if err != nil {
		return err
	}
	found := starter.For(committed)
	if len(found.Gate)+len(found.Setup)+len(found.Uncovered) == 0 {
		found = starter.For(here.OnDisk()) // a new project, which is still to be committed
	}
	configFile := relativePath(config.RepoFile(here.Top()))
	content := found.Config(secretFiles(here.Top(), committed.Paths(), found.Folders))
	if err := a.writeUnlessExists(configFile, content, describeGate(found)); err != nil {
		return err
	}
	planFile := relativePath(filepath.Join(here.Top(), "plan.md"))
	if err := a.writeUnlessExists(planFile, starter.Plan(), ", a first plan."); err != nil {
		return err
	}
	a.printf("\nNext:\n")
	a.printf("  > ralph squad doctor --try\n")
	a.printf("  > ralph squad plan %s\n", text.Quote(planFile))
	a.printf("  > ralph squad run %s\n", text.Quote(planFile))
	return nil
}

// secretFiles returns a pattern for each .env file that is not committed, at the top and in these folders.
func secretFiles(top string, committed, folders []string) []string {
	var patterns []string
	for _, dir := range text.Distinct(append([]string{"."}, folders...)) {
		for _, name := range []string{".env", ".env.local", ".env.test"} {
			file := path.Join(dir, name)
			// A folder of this name is a Python environment, which must not be shared.
			info, err := os.Stat(filepath.Join(top, file))
			if err == nil && !info.IsDir() && !slices.Contains(committed, file) {
				patterns = append(patterns, glob.Escape(file))
			}
		}
	}
	return patterns
}

// describeGate returns the words that follow the name of the new config file.
func describeGate(found starter.Starter) string {
	words := ", with no gate: put your test command in it."
	if len(found.Gate) > 0 {
		words = " for " + text.List(found.Projects, 20) + ", with the gate:"
	}
	for _, command := range found.Gate {
		words += "\n  " + text.Line(command, 400)
	}
	for _, uncovered := range found.Uncovered {
		words += "\nNot covered: " + uncovered.Describe(10)
	}
	return words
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
	a.printf("Wrote %s%s\n", path, description)
	return nil
}
