//go:build fleet

package fleet

import (
	"os"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const oneStep = "- One ´id: a´ ´run: touch a´ ´accept: test -e a´"

func TestWhatIsMissingIsNamed(t *testing.T) {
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
		"no access to the remote": func(t *testing.T, r *testkit.Repo) {
			if err := os.RemoveAll(r.Fleet(server).Remote); err != nil {
				t.Fatal(err)
			}
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(3, "git remote cannot be used")
			r.Ralph("doctor", "--fleet").Want(2, "takes jobs", "git remote cannot be used")
		},
		"no worker, until there is one": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server, `wait = "8s"`)
			r.Ralph("doctor", "--fleet").Want(2, "can be pushed", "no worker takes agents jobs")
			r.Ralph("run", r.Plan(oneStep), "--fleet", "--attempts=1").Want(3, "waiting: no worker takes agents jobs")
			fleet.Worker("one")
			r.Ralph("resume").Want(0, "(on one)")
			r.Ralph("doctor", "--fleet").Want(0, "agents jobs in the last five minutes: one")
			r.Ralph("clean").Want(0)
			testkit.Equal(t, "the refs that are left", r.Git("-C", fleet.Remote, "for-each-ref", "--format=%(refname)"), "refs/ralph/_id")
		},
		"a worker of another remote takes nothing": func(t *testing.T, r *testkit.Repo) {
			r.Fleet(server, `wait = "1s"`)
			testkit.New(t).Fleet(server).Worker("stranger")
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(3, "no worker takes")
		},
		"what cannot travel": func(_ *testing.T, r *testkit.Repo) {
			r.Fleet(server)
			r.Ralph("run", r.Plan(oneStep), "--fleet", "--fanout=native").Want(2, "runs on one machine")
			r.Commit("Use LFS", "art/.gitattributes", "*.psd filter=lfs\n")
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(2, "uses Git LFS")
			r.Sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm Submodule")
			r.Ralph("run", r.Plan(oneStep), "--fleet").Want(2, "lib is a submodule")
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
