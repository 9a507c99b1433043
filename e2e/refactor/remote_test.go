package refactor

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// server is a bare repository, reached by its path or over HTTP.
type server struct {
	r        *testkit.Repo
	dir, url string
	// status, if set, is the answer to every request.
	status atomic.Int32
}

// serve gives a repository an origin, which logs where its main has been.
func serve(r *testkit.Repo, overHTTP bool) *server {
	s := &server{r: r, dir: filepath.Join(filepath.Dir(r.Dir), "origin.git")}
	s.url = s.dir
	r.Git("clone", "--quiet", "--bare", "-c", "core.logAllRefUpdates=true", "-c", "http.receivepack=true", ".", s.dir)
	// Of two pushes at once, the second waits for the first, and is then told that main has moved.
	r.Git("-C", s.dir, "config", "core.filesRefLockTimeout", "60000")
	if overHTTP {
		backend := &cgi.Handler{
			Path: filepath.Join(r.Git("--exec-path"), "git-http-backend"),
			Env:  append([]string{"GIT_PROJECT_ROOT=" + filepath.Dir(s.dir), "GIT_HTTP_EXPORT_ALL=1"}, r.Env...),
		}
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if status := s.status.Load(); status != 0 {
				w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
				w.WriteHeader(int(status))
				return
			}
			backend.ServeHTTP(w, request)
		}))
		r.T.Cleanup(web.Close)
		s.url = web.URL + "/origin.git"
	}
	r.Sh("git remote add origin " + s.url + "; git fetch -q origin; git branch -qu origin/main")
	return s
}

// machine returns another clone, with a state folder of its own.
func (s *server) machine(name string) *testkit.Repo {
	m := *s.r
	m.Dir = filepath.Join(filepath.Dir(s.dir), name)
	m.Env = append(m.Env[:len(m.Env):len(m.Env)], "RALPH_HOME="+m.Dir+"-state")
	s.r.Git("clone", "--quiet", s.url, m.Dir)
	return &m
}

func (s *server) goAway() (comeBack func()) {
	s.status.Store(http.StatusBadGateway)
	s.r.Sh("mv " + s.dir + " " + s.dir + ".away")
	return func() {
		s.r.Sh("mv " + s.dir + ".away " + s.dir)
		s.status.Store(0)
	}
}

// has fails the test unless main has these files, and every commit that it has pointed to passes.
func (s *server) has(files string) {
	s.r.T.Helper()
	got := s.r.Sh(`rm -rf ../fresh; git clone -q ` + s.dir + ` ../fresh; cd ../fresh; ls | xargs
		for commit in $(git -C ` + s.dir + ` log -g --format=%H main); do
			git checkout -q $commit; SCRATCH=$PWD/.git sh suite
		done`)
	testkit.Equal(s.r.T, "the remote's files", got, files)
}

func overBoth(t *testing.T, test func(*testing.T, *testkit.Repo, *server)) {
	t.Parallel()
	for name, overHTTP := range map[string]bool{"path": false, "http": true} {
		t.Run(name, func(t *testing.T) {
			r := team(t, `into = "origin/main"`)
			test(t, r, serve(r, overHTTP))
		})
	}
}

func TestOthersPushDuringTheCheck(t *testing.T) {
	overBoth(t, func(t *testing.T, r *testkit.Repo, s *server) {
		w, other := agent(r, "feat", "touch left"), s.machine("other")
		release := stopChecks(r)
		caller := w.Start("gate")
		r.AwaitNote("stopped")
		commit(other, "By a teammate", "touch right")
		other.Git("push", "--quiet")
		release()
		caller.Wait().Want(1, "`git merge origin/main`")

		// Two machines' queues: each has checked its work on the same commit before either pushes.
		commit(w, "Mend", "git mv left mine")
		commit(other, "Theirs", "touch theirs")
		release = stopChecks(r)
		before := r.Count("suites")
		here, there := w.Start("gate"), other.Start("gate")
		r.Await("both checks", func() bool { return r.Count("suites") == before+2 })
		release()
		here.Wait().Want(0)
		there.Wait().Want(0)
		s.has("README.md mine right shared suite theirs")
		testkit.Equal(t, "the main checkout has followed", r.Exists("mine"), true)
	})
}

func TestARemoteRefusesAndGoesAway(t *testing.T) {
	overBoth(t, func(t *testing.T, r *testkit.Repo, s *server) {
		w := agent(r, "feat", "touch one")
		hook := filepath.Join(s.dir, "hooks", "pre-receive")
		r.Write(hook, "#!/bin/sh\necho >>\"$SCRATCH/pushes\"; echo 'GH006: Protected branch update failed'; exit 1\n")
		refused := w.Ralph("gate", "--json").Want(3, "GH006: Protected branch update failed", "--pr").JSON()
		testkit.Equal(t, "pushes and suite runs", [2]int{r.Count("pushes"), r.Count("suites")}, [2]int{1, 1})
		r.Sh("rm " + hook)
		testkit.Equal(t, "the run that lands", w.Ralph("gate", "--json").Want(0).JSON().Outcomes("landed").Run, refused.Run)

		commit(w, "Two", "touch two")
		r.Commit("Unpushed", "unpushed", "")
		release := stopChecks(r)
		caller := w.Start("gate")
		r.AwaitNote("stopped")
		comeBack := s.goAway()
		release()
		caller.Wait().Want(3, "cannot reach origin")
		comeBack()
		w.Ralph("resume").Want(0, "your own main stays")
		testkit.Equal(t, "suite runs", r.Count("suites"), 2)
		s.has("README.md one shared suite two")
	})
}

func TestARemoteGoesAwayDuringThePush(t *testing.T) {
	r := team(t, `into = "origin/main"`, "squash = true")
	s := serve(r, false)
	hook := filepath.Join(s.dir, "hooks", "reference-transaction")
	r.Write(hook, "#!/bin/sh\n[ $1 = committed ] || exit 0\nrm "+hook+"; mv "+s.dir+" "+s.dir+".away; kill -9 $PPID\n")
	w := agent(r, "feat", "touch one")
	w.Ralph("gate").Want(3, "may have arrived")
	w.Ralph("gate").Want(3, "cannot reach origin")
	r.Sh("mv " + s.dir + ".away " + s.dir)
	w.Ralph("gate", "--json").Want(0).JSON().Outcomes("landed")
	testkit.Equal(t, "the history", r.Git("-C", s.dir, "log", "--format=%s", "main"), "feat\nStart")
	testkit.Equal(t, "the main checkout has followed", r.Exists("one"), true)
	testkit.Equal(t, "suite runs", r.Count("suites"), 1)
}

func TestNothingWaitsForAPassword(t *testing.T) {
	r := team(t)
	s := serve(r, true)
	s.status.Store(http.StatusUnauthorized)
	r.Write(r.Note("ask"), "#!/bin/sh\n"+testkit.Until("never"))
	r.Env = append(r.Env, "GIT_ASKPASS="+r.Note("ask"))
	agent(r, "feat", "touch one").Ralph("gate", "--into=origin/main").Want(2, "credential helper")
}

func TestPlansLandOnTheRemote(t *testing.T) {
	r := team(t)
	s := serve(r, false)
	r.Write(".git/hooks/pre-push", prePushHook(t))
	other := s.machine("other")
	commit(other, "By a teammate", "echo a >a.txt")
	other.Git("push", "--quiet")

	each := []string{"each", "*.txt", "--run", "mv {} {}.md", "--paths", "*.md", "--into=origin/main"}
	r.Ralph(each...).Want(0, "origin/main moved")
	plan := r.Plan("- Add b. ´run: touch b´ ´accept: test -f b´")
	r.Ralph("run", plan, "--into=origin/main").Want(0)
	r.Ralph("run", plan, "--into=origin/main").Want(0, "Nothing to do")
	s.has("README.md a.txt.md b shared suite")
	r.Ralph("undo", "1.1").Want(0)
	s.has("README.md a.txt.md shared suite")

	r.Git("reset", "--quiet", "--hard", "HEAD~")
	w := agent(r, "feat", "touch one")
	w.Ralph("gate").Want(0, "main is behind origin/main", "--into origin/main")
	w.Ralph("gate", "--into=origin/nope").Want(2, `origin has no branch "nope"`)
	r.Git("branch", "origin/main")
	w.Ralph("gate", "--into=origin/main").Want(2, "hides the remote's")
	testkit.Equal(t, "what was pushed", strings.Contains(r.Git("-C", s.dir, "ls-tree", "main"), "one"), false)
}
