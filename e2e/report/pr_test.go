package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// standIn keeps pull requests as folders. Unlike GitHub it would open a second
// one for the same branch. A file in its folder makes it misbehave.
const standIn = `#!/bin/sh
cd "$SCRATCH"
[ "$GH_PROMPT_DISABLED" = 1 ] && [ ! -t 0 ] || exit 99
[ ! -e logged-out ] || exit 4
echo "$*" >>commands
case $* in api*POST*) echo https://github.test/o/r/pull/7; exit ;; esac
[ "$1" != api ] || { cp "$(echo "$*" | sed 's/.*body=@//; s/ --silent//')" "pr${2##*/}/body"; exit; }
verb=$2; shift 2; echo "$verb" >>calls
[ ! -e "$verb-fails" ] || { cat "$verb-fails" >&2; exit 1; }
n=$(basename "$(dirname "$(grep -lxF -- "$1" pr*/url pr*/head 2>/dev/null | tail -n 1)")")
case $verb in
list) echo '[]' ;;
view) [ "$n" != . ] && printf '{"url":"%s","state":"%s"}\n' "$(cat $n/url)" "$(cat $n/state)" ;;
edit) cp "$3" $n/body ;;
create)
	[ ! -e down ] || { echo 'HTTP 502' >&2; exit 1; }
	echo >>opened; n=pr$(($(wc -l <opened))); mkdir $n
	while [ $# -gt 0 ]; do printf '%s\n' "$2" >"$n/${1#--}"; shift 2; done
	cp "$(cat $n/body-file)" $n/body; echo OPEN >$n/state; echo "https://github.test/o/r/pull/${n#pr}" >$n/url
	[ ! -e hang ] || { touch hanging; exec sleep 600; }
	cat $n/url ;;
esac
`

const (
	firstURL = "https://github.test/o/r/pull/1"
	twoSteps = "# Add files\n- Add a. ´run: echo a >a´ ´accept: test -f a´\n- Add b. ´run: echo b >b´ ´accept: test -f b´\n"
	// flaky has a step that fails until there is a note "fixed".
	flaky = "# Add files\n- Add a. ´run: echo a >a´\n- Add b. ´run: echo b >b´ ´accept: test -e $SCRATCH/fixed´\n"
)

// hosted is a repository with a bare remote and stand-ins for gh and glab.
type hosted struct {
	*testkit.Repo
	remote string
}

func host(t *testing.T) hosted {
	t.Parallel()
	r := testkit.New(t)
	h := hosted{r, filepath.Join(t.TempDir(), "remote.git")}
	r.Git("init", "--quiet", "--bare", h.remote)
	r.Git("remote", "add", "origin", h.remote)
	r.Git("push", "--quiet", "origin", "main")
	r.Write(r.Note("bin/gh"), standIn)
	r.Write(r.Note("bin/glab"), glabStandIn)
	r.Env = append(r.Env, "PATH="+r.Note("bin")+":"+os.Getenv("PATH"))
	return h
}

func (h hosted) pr(field string) string { return strings.TrimSpace(h.Read(h.Note(field))) }

// proposes fails the test unless there is one pull request, with these files,
// and main is where it was both here and on the remote.
func (h hosted) proposes(files string) {
	h.T.Helper()
	testkit.Equal(h.T, "pull requests", h.Count("opened"), 1)
	testkit.Equal(h.T, "remote branches", h.Git("-C", h.remote, "for-each-ref", "--format=%(refname:short)"), "main\n"+h.pr("pr1/head"))
	testkit.Equal(h.T, "files proposed", strings.Join(strings.Fields(h.Git("-C", h.remote, "diff", "--name-only", "main", h.pr("pr1/head"))), " "), files)
	testkit.Equal(h.T, "main", h.Git("log", "--format=%s", "main", "origin/main"), "Start")
}

func TestOpensOnePullRequestWithTheReport(t *testing.T) {
	h := host(t)
	h.Write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
	plan := h.Plan(twoSteps)
	run := h.Ralph("run", plan, "--pr", "--json").Want(0).JSON().Outcomes("ready ready")
	h.proposes("a b")
	testkit.Equal(t, "url", run.PullRequest, firstURL)
	testkit.Equal(t, "head", h.pr("pr1/head"), run.Branch)
	testkit.Equal(t, "base", h.pr("pr1/base"), "main")
	testkit.Equal(t, "title", h.pr("pr1/title"), "Add files")
	testkit.Equal(t, "body", h.Read(h.Note("pr1/body")), h.Ralph("report").Want(0).Stdout)
	lacks(t, "status", h.Ralph("status").Want(0, firstURL).Stdout, "squad land")

	h.Ralph("run", plan, "--pr").Want(0, "Nothing to do", firstURL)
	h.Ralph("resume").Want(0, firstURL)
	h.proposes("a b")
	lacks(t, "calls", h.pr("calls"), "edit")
}

func TestASectionIsProposedAsOneCommit(t *testing.T) {
	h := host(t)
	h.Ralph("run", h.Plan(twoSteps), "--together", "--pr", "--json").Want(0).JSON().Outcomes("ready ready ready")
	h.proposes("a b")
	testkit.Equal(t, "commits", h.Git("-C", h.remote, "log", "--format=%s", "main.."+h.pr("pr1/head")), "Add files")
}

func TestRefusedBeforeAnythingRuns(t *testing.T) {
	for phrase, spoil := range map[string]func(hosted){
		"has no remote":    func(h hosted) { h.Git("remote", "remove", "origin") },
		"gh auth login":    func(h hosted) { h.Write(h.Note("logged-out"), "") },
		"HEAD is detached": func(h hosted) { h.Git("checkout", "--quiet", "--detach") },
		"has expired":      func(h hosted) { h.Write(h.Note("list-fails"), "HTTP 401: Bad credentials") },
		"cannot push":      func(h hosted) { h.Git("config", "remote.origin.receivepack", "echo denied >&2; false") },
		"other than GitHub": func(h hosted) {
			h.at("https://gitea.test/o/r.git")
			h.Write(h.Note("list-fails"), "HTTP 404: Not Found (https://gitea.test/api/graphql)")
		},
		"pushDefault": func(h hosted) { h.Sh("git remote rename origin one; git remote add two .") },
		"is not on PATH": func(h hosted) {
			git, _ := exec.LookPath("git")
			h.Sh(`cd "$SCRATCH/bin"; rm gh; ln -s ` + git)
			h.Env = append(h.Env, "PATH="+h.Note("bin"))
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			h := host(t)
			spoil(h)
			h.Ralph("run", h.Plan(twoSteps), "--pr").Want(2, "--pr", phrase)
			h.Ralph("list").Want(0, "no runs yet")
		})
	}
}

func TestAnswerFinishesThePullRequest(t *testing.T) {
	h := host(t)
	h.Agent("asker", `case $PROMPT in *teal*) echo teal >b; echo done ;; *) echo 'RALPH_QUESTION: Which?' ;; esac`)
	waiting := h.Ralph("run", h.Plan("- Add a. ´run: echo a >a´\n- Paint.\n"), "--pr").Want(3, "yet to be opened")
	lacks(t, "summary", waiting.Stdout, "squad land")
	testkit.Equal(t, "pull requests", h.Count("opened"), 0)
	h.Ralph("answer", "1.2", "teal").Want(0, firstURL)
	h.proposes("a b")
}

func TestResumeAfterAFailure(t *testing.T) {
	for name, c := range map[string]struct{ spoil, mend, phrase string }{
		"of gh":       {`touch "$SCRATCH/down"`, `rm "$SCRATCH/down"`, "HTTP 502"},
		"of the push": {"git -C $(git remote get-url origin) config receive.hideRefs refs/heads/ralph", "git -C $(git remote get-url origin) config --unset receive.hideRefs", "git push exited"},
	} {
		t.Run(name, func(t *testing.T) {
			h := host(t)
			h.Sh(c.spoil)
			h.Ralph("run", h.Plan(twoSteps), "--pr").Want(1, c.phrase, "ralph squad resume")
			h.Sh(c.mend)
			h.Ralph("resume").Want(0, firstURL)
			h.proposes("a b")
		})
	}
}

func TestStoppedBeforeGhAnswers(t *testing.T) {
	for signal, exit := range map[os.Signal]int{os.Kill: -1, os.Interrupt: 130} {
		t.Run(signal.String(), func(t *testing.T) {
			h := host(t)
			h.Write(h.Note("hang"), "")
			p := h.Start("run", h.Plan(twoSteps), "--pr")
			h.AwaitNote("hanging")
			if err := p.Cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			p.Wait().Want(exit)
			h.Ralph("resume").Want(0, firstURL)
			h.proposes("a b")
		})
	}
}

func TestMendingAFailedRunUpdatesItsPullRequest(t *testing.T) {
	for name, again := range map[string]func(hosted) []string{
		"retry": func(hosted) []string { return []string{"retry", "1.2"} },
		"rerun": func(h hosted) []string { return []string{"run", h.Plan(flaky), "--pr"} },
		"edited plan": func(h hosted) []string {
			return []string{"run", h.Plan(strings.Replace(flaky, "-e $SCRATCH/fixed", "-f b", 1)), "--pr"}
		},
		"again": func(h hosted) []string { return []string{"run", h.Plan(flaky), "--pr", "--again"} },
	} {
		t.Run(name, func(t *testing.T) {
			h := host(t)
			h.Ralph("run", h.Plan(flaky), "--pr", "--attempts", "1").Want(1, firstURL)
			h.proposes("a")
			testkit.Contains(t, "body", h.pr("pr1/body"), "Not complete")
			h.Write(h.Note("fixed"), "")
			h.Ralph(again(h)...).Want(0, firstURL)
			h.proposes("a b")
			lacks(t, "body", h.pr("pr1/body"), "Not complete")
		})
	}
}

func TestARerunKeepsWhatOthersPushed(t *testing.T) {
	h := host(t)
	plan := h.Plan(twoSteps)
	run := h.Ralph("run", plan, "--pr", "--json").Want(0).JSON()
	theirs := h.Git("commit-tree", "-m", "Review", "-p", run.Commit, run.Commit+"^{tree}")
	h.Git("push", "--quiet", "origin", theirs+":refs/heads/"+run.Branch)
	h.Ralph("run", plan, "--pr", "--again").Want(1, "someone else has pushed")
	testkit.Equal(t, "remote branch", h.Git("-C", h.remote, "rev-parse", run.Branch), theirs)
}

func TestOtherWorkGetsAPullRequestOfItsOwn(t *testing.T) {
	for name, next := range map[string]func(hosted) []string{
		"another job in the same file": func(h hosted) []string { return []string{h.Plan("# More\n- Add c. ´run: echo c >c´\n")} },
		"the first was closed": func(h hosted) []string {
			h.Write(h.Note("pr1/state"), "CLOSED\n")
			return []string{h.Plan(twoSteps), "--again"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := host(t)
			first := h.Ralph("run", h.Plan(twoSteps), "--pr", "--json").Want(0).JSON()
			h.Ralph(slices.Concat([]string{"run", "--pr"}, next(h))...).Want(0, "pull/2")
			testkit.Equal(t, "the first branch", h.Git("-C", h.remote, "rev-parse", first.Branch), first.Commit)
		})
	}
}

func TestNothingToPropose(t *testing.T) {
	h := host(t)
	h.Ralph("run", h.Plan("- Idle. ´run: true´\n"), "--pr").Want(0, "no pull request")
	h.Ralph("run", h.Plan("- Fail. ´run: false´\n"), "--pr", "--attempts", "1").Want(1, "no pull request")
	testkit.Equal(t, "pull requests", h.Count("opened"), 0)
}

func TestTargetOnTheRemote(t *testing.T) {
	h := host(t)
	h.Git("checkout", "--quiet", "--detach")
	h.Ralph("run", h.Plan(twoSteps), "--pr", "--into", "origin/main").Want(0, firstURL)
	testkit.Equal(t, "base", h.pr("pr1/base"), "main")
	h.proposes("a b")
}

func TestWarnsOfUnpushedCommits(t *testing.T) {
	h := host(t)
	h.Commit("Mine", "mine", "")
	h.Ralph("run", h.Plan(twoSteps), "--pr").Want(0, "main has commits that origin/main lacks")
}

func TestFromAFork(t *testing.T) {
	h := host(t)
	h.Git("remote", "rename", "origin", "upstream")
	h.Git("remote", "add", "origin", "git@github.test:me/r.git")
	h.Git("config", "remote.origin.pushurl", h.remote)
	run := h.Ralph("run", h.Plan(twoSteps), "--pr", "--json").Want(0).JSON()
	testkit.Equal(t, "head", h.pr("pr1/head"), "me:"+run.Branch)
}

func TestFromAForkThatAnOrganisationOwns(t *testing.T) {
	h := host(t)
	h.Sh("git remote add upstream https://github.test/o/r.git")
	h.at("https://github.test/org/r.git")
	h.Write(h.Note("create-fails"), "GraphQL: Head sha can't be blank (createPullRequest)")
	run := h.Ralph("run", h.Plan(twoSteps), "--pr", "--json").Want(0, "pull/7").JSON()
	testkit.Contains(t, "the calls of gh", h.pr("commands"), "api repos/o/r/pulls", "head=org:"+run.Branch, "head_repo=org/r")
}
