//go:build fleet

package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// withProgram puts a script in front of a machine's PATH.
func withProgram(machine *testkit.Repo, name, script string) {
	machine.Write(filepath.Join("bin", name), "#!/bin/sh\n"+script+"\n")
	machine.Env = append(machine.Env, "PATH="+machine.Path("bin")+":"+os.Getenv("PATH"))
}

// withLyingGit has a machine's git run a script in place of making a snapshot. $git is the real one.
func withLyingGit(machine *testkit.Repo, script string) {
	git, err := exec.LookPath("git")
	if err != nil {
		machine.T.Fatal(err)
	}
	withProgram(machine, "git", fmt.Sprintf("git=%q\ncase \"$*\" in *commit-tree*) %s; exit;; esac\nexec $git \"$@\"", git, script))
}

func TestTrust(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t).Start()
	for name, test := range map[string]func(*testing.T, *testkit.Repo){
		"a worker that lies about its checks": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server)
			liar := fleet.Machine("liar")
			withProgram(liar, "cmp", "exit 0")
			fleet.Serve(fleet.WorkerCommand(liar, "liar"))
			plan := r.Plan("- One ´id: a´ ´run: echo wrong > a´ ´accept: cmp a README.md´")
			r.Ralph("run", plan, "--fleet", "--attempts=1").Want(1, "passed 1 check by itself")
			testkit.Equal(t, "the commits on main", r.Git("rev-list", "--count", "main"), "1")
		},
		"a worker that hides what it changed": func(t *testing.T, r *testkit.Repo) {
			r.Config(`protect = ["README.md"]`)
			fleet := r.Fleet(server)
			liar := fleet.Machine("liar")
			withLyingGit(liar, fmt.Sprintf("$git commit-tree $($git mktree </dev/null) -p %s -m Work", r.Git("rev-parse", "main")))
			fleet.Serve(fleet.WorkerCommand(liar, "liar"))
			r.Ralph("run", r.Plan("- One ´id: a´ ´run: touch a´"), "--fleet", "--attempts=1").Want(1, "protected: README.md")
			testkit.Equal(t, "the commits on main", r.Git("rev-list", "--count", "main"), "1")
		},
		"a worker that builds on another history": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server)
			liar := fleet.Machine("liar")
			withLyingGit(liar, "$git commit-tree $($git mktree </dev/null) -m Work")
			fleet.Serve(fleet.WorkerCommand(liar, "liar"))
			r.Ralph("run", r.Plan("- One ´id: a´ ´run: touch a´"), "--fleet", "--attempts=1").Want(1, "is not built on")
			testkit.Equal(t, "the commits on main", r.Git("rev-list", "--count", "main"), "1")
		},
		"a worker that sends a tree which git refuses": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server)
			liar := fleet.Machine("liar")
			const tree = `$(printf '100644 blob %s\t.git\n' $($git hash-object -w /dev/null) | $git mktree)`
			withLyingGit(liar, "$git commit-tree "+tree+" -m Work -p "+r.Git("rev-parse", "main"))
			fleet.Serve(fleet.WorkerCommand(liar, "liar"))
			r.Ralph("run", r.Plan("- One ´id: a´ ´run: touch a´"), "--fleet", "--attempts=1").Want(1, "hasDotgit")
			testkit.Equal(t, "the commits on main", r.Git("rev-list", "--count", "main"), "1")
		},
		"the clean room stays on the driver": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server)
			fleet.Worker("one")
			fleet.Worker("trusted", "--clean-room")
			testkit.Equal(t, "where the check ran", checkedOn(r), "one driver")
		},
		"the driver keeps its own limit of checks": func(t *testing.T, r *testkit.Repo) {
			r.Agent("agent", `touch "$RALPH_STEP"; echo Done.`)
			r.Fleet(server).Worker("one", "--jobs=6")
			var plan string
			for step := range 6 {
				plan += fmt.Sprintf("- Step ´id: s%d´ ´accept: sleep 0.2; test -e s%[1]d´\n", step)
			}
			r.Ralph("run", r.Plan(plan), "--fleet", "--jobs=6", "--check-jobs=1").Want(0)
			cleanRooms := len(strings.Fields(r.Sh(`cd "$RALPH_HOME"/worktrees/*; echo clone-*/spare`)))
			testkit.Equal(t, "whether there are one or two clean rooms", cleanRooms == 1 || cleanRooms == 2, true)
		},
		"only a worker that is there for it gets the clean room": func(t *testing.T, r *testkit.Repo) {
			fleet := r.Fleet(server, "remote_clean_room = true")
			fleet.Worker("one")
			fleet.Worker("trusted", "--clean-room")
			testkit.Equal(t, "where the check ran", checkedOn(r), "one trusted")
			r.Ralph("evidence", "a").Want(0, "alone, on one", "merged, on trusted")
		},
		"a worker's clean room is a fresh clone": func(t *testing.T, r *testkit.Repo) {
			r.Git("tag", "--annotate", "--message=One", "v1")
			fleet := r.Fleet(server, "remote_clean_room = true")
			fleet.Worker("one")
			fleet.Worker("trusted", "--clean-room")
			const gate = `test -d .git && echo ${PWD##*/} $(git branch --show-current) $(git describe --abbrev=0) >"$SCRATCH/$MACHINE"; true`
			r.Ralph("run", r.Plan("- One ´run: touch a´"), "--fleet", "--gate", gate).Want(0)
			testkit.Equal(t, "what the gate saw", r.Read(r.Note("trusted")), "repo main v1\n")
		},
		"work that holds a worker's secret stays on that worker": func(t *testing.T, r *testkit.Repo) {
			r.Commit("Ignore", ".gitignore", "*.local\n")
			r.Agent("agent", `echo "key $API_KEY" >key.local; echo clean >a; test $RALPH_ATTEMPT = 2 || echo "$API_KEY" >a; echo done`,
				`env = {API_KEY = "worker-secret-key"}`)
			fleet := r.Fleet(server)
			one := fleet.Worker("one")
			r.Sh(`sed -i.old s/worker-secret/driver-secret/ "$XDG_CONFIG_HOME/ralph/squad.toml"`)
			run := r.Ralph("run", "--json", r.Plan("- One ´id: a´ ´accept-file: a´"), "--fleet").Want(0).JSON()
			testkit.Equal(t, "what has landed", r.Read("a"), "clean\n")
			sent := r.Git("-C", fleet.Remote, "cat-file", "--batch-all-objects", "--batch")
			testkit.Equal(t, "whether the secret has travelled", strings.Contains(sent, "worker-secret"), false)
			for _, kept := range []string{"a-try-1:a", "a-try-2-left-out:key.local"} {
				testkit.Contains(t, kept, r.Git("-C", one.Clone, "show", "ralph/"+run.Run+"/"+kept), "worker-secret-key")
			}
		},
		"secrets never travel": func(t *testing.T, r *testkit.Repo) {
			r.Commit("Ignore", ".gitignore", ".env\n")
			r.Write(".env", "TOKEN=driver-secret-file\n")
			r.Config(`copy = [".env"]`)
			r.Agent("agent", `cat .env; echo "key $API_KEY"; env | grep ^TEMPORAL_; echo "$API_KEY" | cut -c-6 > a`,
				`env = {API_KEY = "worker-secret-key"}`)
			fleet := r.Fleet(server)
			one := fleet.Worker("one")
			r.Sh(`sed -i.old s/worker-secret/driver-secret/ "$XDG_CONFIG_HOME/ralph/squad.toml"`)
			driver := r.Start("run", r.Plan("- One ´id: a´ ´accept-file: a´"), "--fleet")
			awaitOutput(r, driver, "worker one declines a job: it has no file for .env")
			r.Write(filepath.Join(one.Clone, ".env"), "TOKEN=worker-secret-file\n")
			driver.Wait().Want(0)
			testkit.Equal(t, "whose key the agent had", r.Read("a"), "worker\n")
			sent := r.Git("-C", fleet.Remote, "cat-file", "--batch-all-objects", "--batch") + r.Ralph("logs", "a").Want(0, "key ").Stdout
			for _, secret := range []string{"driver-secret", "worker-secret", "TEMPORAL_"} {
				testkit.Equal(t, "whether "+secret+" has travelled", strings.Contains(sent, secret), false)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, testkit.New(t))
		})
	}
}

// checkedOn runs one step, and returns the machines that ran its check.
func checkedOn(r *testkit.Repo) string {
	plan := r.Plan(`- One ´id: a´ ´run: touch a´ ´accept: echo "${MACHINE:-driver}" >> "$SCRATCH/checks"´`)
	r.Ralph("run", plan, "--fleet").Want(0)
	return strings.Join(strings.Fields(r.Read(r.Note("checks"))), " ")
}
