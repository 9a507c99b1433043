package report

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// glabStandIn keeps one merge request, in the same form as the stand-in for gh.
const glabStandIn = `#!/bin/sh
cd "$SCRATCH"
[ "$1" = mr ] && [ ! -t 0 ] || exit 99
verb=$2; shift 2
[ ! -e "$verb-fails" ] || { cat "$verb-fails" >&2; exit 1; }
show() { printf '{"web_url":"%s","state":"%s"}' "$(cat pr1/url)" "$(cat pr1/state)"; }
case $verb in
list) echo "[$([ ! -e pr1 ] || show)]" ;;
view) [ "$1" = 1 ] && show ;;
update) [ "$1" = 1 ] && printf %s "$3" >pr1/body ;;
create)
	echo >>opened; mkdir -p pr1
	while [ $# -gt 0 ]; do
		case $1 in --yes) shift ;; *) printf %s "$2" >"pr1/${1#--}"; shift 2 ;; esac
	done
	mv pr1/head pr1/project; mv pr1/source-branch pr1/head; mv pr1/description pr1/body
	echo opened >pr1/state; echo "$(cat pr1/repo)/-/merge_requests/1" | tee pr1/url
	[ ! -e lose-the-answer ] ;;
esac
`

// at gives origin a forge's URL. Pushes still go to the bare repository.
func (h hosted) at(url string) {
	h.Git("config", "remote.origin.url", url)
	h.Git("config", "remote.origin.pushurl", h.remote)
}

func TestEveryCallNamesTheRepository(t *testing.T) {
	h := host(t)
	h.at("https://me:secret@github.test/o/r.git")
	h.Sh("git remote add github https://github.test/other/r; git config branch.main.remote origin; git config branch.main.merge refs/heads/trunk")
	h.Ralph("run", h.Plan(flaky), "--pr", "--attempts", "1").Want(1, firstURL)
	testkit.Equal(t, "base", h.pr("pr1/base"), "trunk")

	// While GitHub does not say whether the pull request is open, nothing is pushed.
	h.Write(h.Note("fixed"), "")
	h.Write(h.Note("view-fails"), "HTTP 502: Bad Gateway")
	h.Ralph("retry", "1.2").Want(1, "nothing was pushed", "HTTP 502")
	h.proposes("a")

	// An old gh cannot edit a pull request, but can call the REST API.
	h.Sh(`rm "$SCRATCH/view-fails"`)
	h.Write(h.Note("edit-fails"), "GraphQL: Projects (classic) is being deprecated (repository.pullRequest.projectCards)")
	h.Ralph("resume").Want(0, firstURL)
	h.proposes("a b")
	lacks(t, "body", h.pr("pr1/body"), "Not complete")
	for command := range strings.Lines(h.pr("commands")) {
		if strings.HasPrefix(command, "pr ") {
			testkit.Contains(t, "a call of gh", command, "--repo github.test/o/r")
		} else {
			testkit.Contains(t, "a call of gh", command, "api repos/o/r/pulls/1 --hostname github.test --method PATCH")
		}
	}
}

func TestAMergeRequestOnGitLab(t *testing.T) {
	const url = "https://gitlab.test/group/sub/r/-/merge_requests/1"
	h := host(t)
	h.at("https://gitlab.test/group/sub/r.git")
	plan := h.Plan(strings.Replace(flaky, "test -e", "echo /merge; test -e", 1))
	h.Write(h.Note("list-fails"), "GET https://gitlab.test/api/v4/projects: 401 {message: 401 Unauthorized}")
	h.Ralph("run", plan, "--pr").Want(2, "glab auth login")

	// The merge request is opened, but glab fails to say so. It is found again by its branch.
	h.Sh(`cd "$SCRATCH"; mv list-fails lose-the-answer`)
	h.Ralph("run", plan, "--pr", "--attempts", "1").Want(1, "glab mr create exited 1")
	h.Ralph("resume").Want(1, url)
	h.proposes("a")
	testkit.Equal(t, "base and title", h.pr("pr1/target-branch")+" "+h.pr("pr1/title"), "main Add files")
	testkit.Contains(t, "a check's output", h.pr("pr1/body"), "\n /merge")

	h.Write(h.Note("fixed"), "")
	h.Write(h.Note("view-fails"), "502 Bad Gateway")
	h.Ralph("retry", "1.2").Want(1, "nothing was pushed")
	h.proposes("a")
	h.Sh(`rm "$SCRATCH/view-fails"`)
	h.Ralph("resume").Want(0, url)
	h.proposes("a b")
	testkit.Equal(t, "body", h.Read(h.Note("pr1/body")), h.Ralph("report").Want(0).Stdout)
	testkit.Equal(t, "calls of gh", h.Count("calls"), 0)
}
