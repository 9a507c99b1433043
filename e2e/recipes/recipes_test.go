package recipes

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

const (
	goMod = "module shop\n\ngo 1.22\n"
	tax   = "package tax\n\nfunc Calc(cents int) int { return cents / 5 }\n"
	// selfAssignment is a finding of go vet that go test lets through.
	selfAssignment = "\nfunc Keep(n int) int {\n\tn = n\n\treturn n\n}\n"
)

// caller returns a package that uses tax in an expression.
func caller(name, expression string) string {
	return fmt.Sprintf("package %s\n\nimport \"shop/tax\"\n\nvar Tax = %s\n", name, expression)
}

// project returns a repository that has been through "Before you start". Its agent is a script,
// in which `edit FILE SCRIPT` applies sed. No package imports the standard library, to compile at once.
func project(t *testing.T, agent string, files ...string) *testkit.Repo {
	t.Parallel()
	r := testkit.New(t, files...)
	r.Env = append(r.Env, "GOTOOLCHAIN=local", "GOFLAGS=-modcacherw", "GOSUMDB=off", "GOPROXY=file://"+r.Note("proxy"))
	r.Sh("go telemetry off")
	r.Agent("agent", `edit() { sed "$2" "$1" >$TMPDIR/edited && cat $TMPDIR/edited >"$1"; }
echo $RALPH_STEP >>$SCRATCH/called
`+agent+"\necho Done.")
	r.Recipe("Before you start").Run().Want(0)
	return r
}

// called returns the steps for which the agent was called, sorted.
func called(r *testkit.Repo) string { return r.Sh("sort -u $SCRATCH/called | xargs") }

func addOrigin(r *testkit.Repo, commit string) {
	r.Sh("git init -q --bare -b main ../origin.git; git remote add origin $PWD/../origin.git")
	r.Git("push", "--quiet", "origin", commit+":refs/heads/main")
}

func TestEveryRecipeHasATest(t *testing.T) {
	r := testkit.Empty(t)
	e2e, err := filepath.Abs("..")
	testkit.Equal(t, "the error", err, nil)
	tests := r.Read(e2e+"/recipes/recipes_test.go") + r.Read(e2e+"/toolchains/services_test.go")
	for _, heading := range testkit.RecipeHeadings(t) {
		if !strings.Contains(tests, fmt.Sprintf("Recipe(%q)", heading)) {
			t.Errorf("no test runs %q", heading)
		}
	}
}

func TestALintMigration(t *testing.T) {
	r := project(t, `case $RALPH_STEP:$PROMPT in
c.go:*"does nothing"* | [ab].go:*) edit $RALPH_STEP '/n = n/d' ;;
*) echo '// No idea.' >>$RALPH_STEP ;;
esac`,
		"go.mod", goMod,
		"a.go", "package shop\n"+strings.Replace(selfAssignment, "Keep", "A", 1),
		"b.go", "package shop\n"+strings.Replace(selfAssignment, "Keep", "B", 1),
		"c.go", "package shop\n"+selfAssignment)
	recipe := r.Recipe("A lint migration")

	recipe.Run().Want(1)
	testkit.Equal(t, "the files with findings", r.Git("grep", "-l", "n = n"), "c.go")

	recipe.Run().Want(0)
	r.Sh("go vet ./...")
}

func TestABreakingAPIChange(t *testing.T) {
	r := project(t, `case $RALPH_STEP in
*.go) edit $RALPH_STEP 's/Calc(100)/Calc(100, 20)/' ;;
*) edit tax/tax.go 's/cents int/cents, percent int/; s|/ 5|* percent / 100|' ;;
esac`,
		"go.mod", goMod, "tax/tax.go", tax,
		"cart/cart.go", caller("cart", "tax.Calc(100)"), "bill/bill.go", caller("bill", "tax.Calc(100)"))
	before := r.Git("rev-parse", "main")
	recipe := r.Recipe("A breaking API change")
	r.Write("api.md", recipe.Next("markdown"))

	recipe.Run().Want(0)

	testkit.Equal(t, "the parent of the new commit", r.Git("rev-parse", "main~"), before)
	testkit.Equal(t, "its files", r.Sh("git diff --name-only main~ main | xargs"), "bill/bill.go cart/cart.go tax/tax.go")
	r.Sh("go build ./...")
}

func TestACodemodAndAnAgentForTheRest(t *testing.T) {
	r := project(t, `case $RALPH_STEP in
*.go) edit $RALPH_STEP 's/tax.Calc/func(cents int) int { return tax.Due(cents, 20) }/' ;;
*) edit tax/tax.go '/Calc/d' ;;
esac`,
		"go.mod", goMod, "tax/tax.go", tax+"func Due(cents, percent int) int { return cents * percent / 100 }\n",
		"cart/cart.go", caller("cart", "tax.Calc(100)"), "bill/bill.go", caller("bill", "tax.Calc"))
	recipe := r.Recipe("A codemod, and an agent for the rest")
	r.Write("codemod.md", recipe.Next("markdown"))

	recipe.Run().Want(0)

	testkit.Equal(t, "the agent's steps", called(r), "1.3 bill/bill.go")
	r.Sh("go build ./... && ! git grep Calc")
}

func TestSeveralAgentsLandOnASharedRemote(t *testing.T) {
	r := project(t, "exit 1", "go.mod", goMod, "tax/tax.go", tax)
	addOrigin(r, "main~")
	recipe := r.Recipe("Several agents landing on a shared remote")
	recipe.Run().Want(0)
	worktree := func(name string, files ...string) *testkit.Repo {
		w := *r
		w.Dir = filepath.Join(filepath.Dir(r.Dir), name)
		r.Git("worktree", "add", "--quiet", "-b", name, w.Dir)
		w.Commit("Work on "+name, files...)
		return &w
	}
	rename := worktree("rename", "tax/tax.go", strings.Replace(tax, "Calc", "Due", 1))
	notes := worktree("notes", "NOTES.md", "Notes\n")
	late := worktree("late", "cart/cart.go", caller("cart", "tax.Calc(100)"))
	land := recipe.Next("sh")

	for _, call := range []*testkit.Process{rename.Type(land), notes.Type(land)} {
		call.Wait().Want(0)
	}
	late.Type(land).Wait().Want(1, "undefined: tax.Calc")
	late.Type(recipe.Next("sh")).Wait().Want(0)
	late.Commit("Follow the rename", "cart/cart.go", caller("cart", "tax.Due(100)"))
	late.Type(land).Wait().Want(0)

	r.Sh("git clone -q ../origin.git ../fresh; cd ../fresh; test -e NOTES.md; go build ./cart")
	testkit.Equal(t, "the commits, with the first two", r.Git("-C", "../fresh", "rev-list", "--count", "main"), "5")
}

// publish puts a version of a module with one function in the project's module proxy.
func publish(r *testkit.Repo, name, version, function string) {
	module := "example.com/" + name
	mod := "module " + module + "\n"
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for path, content := range map[string]string{"go.mod": mod, "lib.go": "package " + name + "\n\nfunc " + function + "() {}\n"} {
		file, err := w.Create(module + "@" + version + "/" + path)
		testkit.Equal(r.T, "the error", nil, err)
		fmt.Fprint(file, content)
	}
	testkit.Equal(r.T, "the error", nil, w.Close())
	path := r.Note("proxy/" + module + "/@v/" + version)
	r.Write(path+".zip", archive.String(), path+".mod", mod, path+".info", fmt.Sprintf(`{"Version": %q}`, version))
}

func TestDependencyBumps(t *testing.T) {
	r := project(t, `edit shop.go 's/c.Old/c.New/'
for file in go.mod go.sum; do edit $file '/^[<|=>]\{7\}/d'; done
go mod tidy`,
		"go.mod", goMod, "go.sum", "", "shop.go", "package shop\n")
	for name, function := range map[string]string{"a": "Old", "b": "Old", "c": "New"} {
		publish(r, name, "v1.0.0", "Old")
		publish(r, name, "v1.1.0", function)
	}
	r.Write("shop.go", `package shop

import (
	"example.com/a"
	"example.com/b"
	"example.com/c"
)

var _ = []func(){a.Old, b.Old, c.Old}
`)
	r.Sh("go get example.com/a@v1.0.0 example.com/b@v1.0.0 example.com/c@v1.0.0; git commit -qam 'Use three modules'")
	addOrigin(r, "main")
	r.Sh(`git clone -q ../origin.git ../bot; cd ../bot
for name in a b c; do
	git switch -qc dependabot/go_modules/$name origin/main
	go get example.com/$name@v1.1.0; go mod tidy
	git commit -qam "Bump $name"; git push -q origin HEAD
done`)

	r.Recipe("Dependency bumps").Run().Want(0)

	testkit.Equal(t, "the agent's steps", called(r), "origin/dependabot/go_modules/c")
	bumped := r.Sh("git clone -q ../origin.git ../fresh; cd ../fresh; go build ./...; grep -c v1.1.0 go.mod")
	testkit.Equal(t, "the modules that are bumped", bumped, "3")
}

func TestAMonorepo(t *testing.T) {
	r := project(t, `case $RALPH_STEP in
*.go) edit $RALPH_STEP '/n = n/d' ;;
*) printf 'package %s\n\nconst Version = 1\n' ${RALPH_STEP#*/} >$RALPH_STEP/version.go ;;
esac`,
		"integration.sh", "git rev-parse HEAD >>$SCRATCH/integrated\n",
		"services/api/go.mod", goMod, "services/api/api.go", "package api\n"+selfAssignment,
		"services/billing/go.mod", goMod, "services/billing/billing.go", "package billing\n"+selfAssignment)
	const config = ".ralph/squad.toml"
	testkit.Contains(t, "the config", r.Read(config), "services/api", "services/billing")
	recipe := r.Recipe("A monorepo")
	r.Commit("Add the slow tests", config, recipe.Next("toml")+r.Read(config))

	recipe.Run().Want(0)

	testkit.Equal(t, "the agent's steps", called(r), "services/api services/billing services/billing/billing.go")
	testkit.Equal(t, "the files with findings", r.Git("grep", "-l", "n = n"), "services/api/api.go")
	testkit.Contains(t, "what the slow tests ran on", r.Read(r.Note("integrated")), r.Git("rev-parse", "main"))
}
