package squad_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
)

// greeter is an agent of our own. It knows one trick, and claims any success.
type greeter struct{}

func (greeter) Capabilities() provider.Capabilities { return provider.Capabilities{Name: "greeter"} }

func (greeter) Work(_ context.Context, req provider.Request) (provider.Result, error) {
	var err error
	if strings.Contains(req.Prompt, "greeting") {
		err = os.WriteFile(filepath.Join(req.Dir, "hello.txt"), []byte("Hello\n"), 0o644)
	}
	return provider.Result{Output: "Done."}, err
}

// This runs a plan with a provider written in Go. Only the step whose check
// passes lands, whatever the provider says.
func Example() {
	dir := scratchRepository()
	defer os.RemoveAll(dir)

	steps, err := plan.Parse("plan.md", []byte(
		"- Write a greeting. `accept: grep Hello hello.txt`\n"+
			"- Write a farewell. `accept-file: bye.txt`\n"), plan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	sq, err := squad.Open(squad.Options{
		Dir:       filepath.Join(dir, "repo"),
		Home:      filepath.Join(dir, "state"),
		Providers: map[string]provider.Provider{"greeter": greeter{}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer sq.Close()

	config := squad.DefaultConfig()
	config.Provider = []string{"greeter"}
	status, err := sq.Run(context.Background(), squad.Job{Plan: steps, Config: config})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range status.Steps {
		fmt.Printf("%s %s %q\n", step.ID, step.Outcome, step.Reason)
	}
	// Output:
	// 1.1 landed ""
	// 1.2 failed "the file bye.txt does not exist; its worker has handed back the same work again"
}

// scratchRepository returns a new folder with a repository named repo in it.
func scratchRepository() string {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	setup := exec.Command("sh", "-ec", `unset $(git rev-parse --local-env-vars); git init repo; cd repo
		git config user.name Example; git config user.email example@example.com; git config commit.gpgSign false
		git commit --allow-empty --no-verify --message Start`)
	setup.Dir = dir
	if out, err := setup.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return dir
}
