package testkit

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// Recipe is a section of docs/recipes.md. A test takes its code blocks in turn, and must take them all.
type Recipe struct {
	r      *Repo
	blocks []codeBlock // those that are left
}

// recipePart matches a heading, or a code block with its language.
var recipePart = regexp.MustCompile("\n## (.*)|```(\\w+)\n((?s).*?)```")

type codeBlock struct{ language, code string }

// readRecipes returns the code blocks under each heading.
func readRecipes(t *testing.T) map[string][]codeBlock {
	t.Helper()
	page, err := os.ReadFile("../../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	recipes := map[string][]codeBlock{}
	var heading string
	for _, part := range recipePart.FindAllStringSubmatch(string(page), -1) {
		if part[1] != "" {
			heading = part[1]
		} else {
			recipes[heading] = append(recipes[heading], codeBlock{language: part[2], code: part[3]})
		}
	}
	return recipes
}

// RecipeHeadings returns the heading of each recipe.
func RecipeHeadings(t *testing.T) []string { return slices.Sorted(maps.Keys(readRecipes(t))) }

// Recipe reads the section with this heading, for a test in a folder below e2e.
func (r *Repo) Recipe(heading string) *Recipe {
	r.T.Helper()
	recipe := &Recipe{r: r, blocks: readRecipes(r.T)[heading]}
	r.T.Cleanup(func() {
		if len(recipe.blocks) > 0 && !r.T.Failed() && !r.T.Skipped() {
			r.T.Errorf("this part of the recipe is not tested:\n%s", recipe.blocks[0].code)
		}
	})
	return recipe
}

// Next returns the next code block, which must be in this language.
func (recipe *Recipe) Next(language string) string {
	recipe.r.T.Helper()
	if len(recipe.blocks) == 0 || recipe.blocks[0].language != language {
		recipe.r.T.Fatalf("the recipe does not go on with a block of %s", language)
	}
	code := recipe.blocks[0].code
	recipe.blocks = recipe.blocks[1:]
	return code
}

// Run runs the next block in the checkout, up to its first command that fails.
func (recipe *Recipe) Run() Result {
	recipe.r.T.Helper()
	return recipe.r.Type(recipe.Next("sh")).Wait()
}

// Type starts a script in the checkout, with ralph on its PATH.
func (r *Repo) Type(script string) *Process {
	r.T.Helper()
	cmd := exec.Command("/bin/sh", "-ec", "PATH=$1:$PATH\n"+script, "sh", filepath.Dir(binary))
	cmd.Dir = r.Dir
	cmd.Env = r.Env
	return r.Launch(cmd)
}
