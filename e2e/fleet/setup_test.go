//go:build fleet

package fleet

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const oneStep = "- One ´id: a´ ´run: touch a´ ´accept: test -e a´"

func TestSettingUp(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t).Start()
	for name, test := range map[string]func(*testing.T, *testkit.Repo){
		"no remote is set": func(_ *testing.T, r *testkit.Repo) {
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(2, "set fleet.remote")
		},
		"no server": func(t *testing.T, r *testkit.Repo) {
			absent := testkit.NewServer(t)
			r.Fleet(absent)
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(3, "Temporal server at "+absent.Address)
		},
		"a server without standalone activities": func(t *testing.T, r *testkit.Repo) {
			unfit := testkit.NewServer(t)
			unfit.Args = []string{"--dynamic-config-value=activity.enableStandalone=false"}
			r.Fleet(unfit.Start())
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(3, "activity.enableStandalone")
			r.Ralph("doctor", "--fleet").Want(2, "activity.enableStandalone")
		},
		"no access to the remote": func(t *testing.T, r *testkit.Repo) {
			if err := os.RemoveAll(r.Fleet(server).Remote); err != nil {
				t.Fatal(err)
			}
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(3, "git remote cannot be used")
			r.Ralph("doctor", "--fleet").Want(2, "takes jobs", "git remote cannot be used")
		},
		"no worker, until there is one": func(_ *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server)
			r.Ralph("doctor", "--fleet").Want(2, "can be pushed", "no worker takes agents jobs")
			driver := r.Start("run", r.Plan(oneStep), "--fleet", "--attempts=1")
			awaitOutput(r, driver, "waiting: no worker takes agents jobs")
			fleet.Worker("one")
			driver.Wait().Want(0, "(on one)")
			r.Ralph("doctor", "--fleet").Want(0, "agents jobs in the last five minutes: one")
		},
		"a worker of another remote takes nothing": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server, `wait = "1s"`)
			testkit.New(t).Fleet(server).Worker("stranger")
			r.Ralph("run", r.Plan(oneStep), "--fleet", "--attempts=1").Want(3, "no worker takes")
			fleet.Worker("one")
			var resumed testkit.Result
			r.Await("a worker to be quick enough for so short a wait", func() bool {
				resumed = r.Ralph("resume")
				return resumed.Exit != 3
			})
			resumed.Want(0, "(on one)")
		},
		"clean leaves nothing, and the workers go on": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server)
			// The worker spells the remote its own way, so the driver gives that another id after the clean.
			r.Sh(`ln -s ../fleet.git "$SCRATCH/alias.git"`)
			fleet.Serve(fleet.Machine("one").Command("worker", "--name=one", "--remote", r.Note("alias.git")))
			r.Ralph("run", r.Plan(oneStep), "--fleet", "--gate=false").Want(2)
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(0)
			r.Ralph("clean").Want(0)
			testkit.Equal(t, "the refs that are left", r.Git("ls-remote", fleet.Remote), "")
			r.Ralph("run", r.Plan("- Two ´run: touch b´"), "--fleet").Want(0, "(on one)")
		},
		"a worker serves each of its remotes": func(t *testing.T, r *testkit.Repo) {
			other := testkit.New(t)
			r.Fleet(server).Worker("one", "--jobs=1", "--remote", other.Fleet(server).Remote)
			first := r.Start("run", r.Plan(oneStep), "--fleet")
			other.Ralph("run", other.Plan(oneStep), "--fleet").Want(0, "(on one)")
			first.Wait().Want(0, "(on one)")
		},
		"the web page resumes a run, and names its worker": func(t *testing.T, r *testkit.Repo) {
			r.Fleet(server).Worker("distant")
			run := r.Ralph("run", r.Plan(oneStep+" [approval]"), "--fleet", "--json").Want(3).JSON().Run
			web := r.LaunchFamily(r.Command("web"))
			awaitOutput(r, web, "\n")
			address, _, _ := strings.Cut(web.Output(), "\n")
			root, token, _ := strings.Cut(address, "?")
			page := root + "runs/" + run
			readPage(t, http.MethodPost, page+"/start?id=a&"+token)
			r.Await("the step to land", func() bool { return r.Exists("a") })
			testkit.Contains(t, "the page", readPage(t, http.MethodGet, page+"?"+token), "on distant")
		},
		"what cannot travel": func(_ *testing.T, r *testkit.Repo) {
			r.Fleet(server)
			r.Ralph("run", r.Plan(oneStep), "--fleet", "--fanout=native").Want(2, "runs on one machine")
			r.Commit("Use LFS", "art/.gitattributes", "*.psd filter=lfs\n")
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(2, "uses Git LFS")
			r.Sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm Submodule")
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(2, "lib is a submodule")
			r.Sh("git rev-parse HEAD > .git/shallow")
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(2, "git fetch --unshallow")
		},
		"the hand-over keeps -C and stdin": func(_ *testing.T, r *testkit.Repo) {
			r.Fleet(server).Worker("one")
			cmd := r.Command("-C", "repo", "run", "-", "--fleet")
			cmd.Dir = r.Path("..")
			cmd.Stdin = strings.NewReader("- One `id: a` `run: touch a` [approval]")
			r.Launch(cmd).Wait().Want(3)
			cmd = r.Command("-C", "repo", "approve", "a")
			cmd.Dir = r.Path("..")
			r.Launch(cmd).Wait().Want(0, "runs on one")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, testkit.New(t))
		})
	}
}

func readPage(t *testing.T, method, address string) string {
	t.Helper()
	request, err := http.NewRequest(method, address, nil)
	testkit.Equal(t, "the error of a request", err, nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	testkit.Equal(t, "the error of "+address, err, nil)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusBadRequest {
		t.Fatalf("%s: status %d: %v\n%s", address, response.StatusCode, err, body)
	}
	return string(body)
}
